"""A race's results as a table and as a picture."""

from pathlib import Path
from typing import Any

from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter

Result = dict[str, Any]


def table_row(result: Result | None) -> str:
    """One line of the table; its heading for None."""
    line = "{:22}{:10}{:>10}  {:20}{:>9}{:>9}  {}"
    if result is None:
        return line.format("case", "data", "rows", "contender", "seconds", "peak MB", "quality")
    start = (result["case"], result["data"], f"{result['rows']:,}", result["contender"])
    if "error" in result:
        return line.format(*start, "-", "-", result["error"])
    figures = ", ".join(f"{name} {value:.4g}" for name, value in result["quality"].items())
    return line.format(*start, f"{result['seconds']:.3f}", f"{result['memory_mb']:.0f}", figures)


def plot(results: list[Result], path: Path) -> None:
    """A column per case: bars for one size, and growth curves for several."""
    cases = list(dict.fromkeys(result["case"] for result in results))
    colours = {
        label: f"C{i}" for i, label in enumerate(dict.fromkeys(r["contender"] for r in results))
    }
    figure = Figure(figsize=(3.6 * len(cases), 6), layout="constrained")
    for case, column in zip(cases, figure.subplots(2, len(cases), squeeze=False).T, strict=True):
        finished = [r for r in results if r["case"] == case and "error" not in r]
        sizes = sorted({r["rows"] for r in finished})
        for ax, key, unit in zip(
            column, ("seconds", "memory_mb"), ("seconds", "peak MB"), strict=True
        ):
            for label in dict.fromkeys(r["contender"] for r in finished):
                rows, values = zip(
                    *((r["rows"], r[key]) for r in finished if r["contender"] == label), strict=True
                )
                if len(sizes) == 1:
                    ax.bar_label(ax.bar(label, values[0], color=colours[label]), fmt="%.3g")
                    ax.set_xlabel(f"{sizes[0]:,} rows")
                else:
                    ax.loglog(rows, values, "o-", color=colours[label], label=label)
                    ax.set_xticks(sizes, [f"{size:,}" for size in sizes])
                    ax.xaxis.set_minor_formatter(NullFormatter())
                    ax.set_xlabel("rows")
                    ax.legend()
            ax.set_ylabel(unit)
        column[0].set_title(case)
    figure.savefig(path, dpi=100)
