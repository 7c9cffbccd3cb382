"""Race lowdim against the installed peers: time, peak memory and the quality of the answer.

Each contender runs in a process of its own, after a warm-up.
"""

import argparse
import json
import multiprocessing
import os
import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import inputs
import joblib
import psutil
from cases import CASES
from inputs import Array
from memory import Sample, growth, sample, samples_until
from report import plot, table_row

MAIN_CASES = ["pca", "kpca", "mds", "isomap", "lle", "tsne", "umap"]


def contend(case: str, label: str, path: Path, repeats: int) -> tuple[float, list[Sample], Array]:
    """The best time, the memory before and after the first run, and the answer."""
    warnings.simplefilter("ignore")
    X, run = joblib.load(path), CASES[case].contenders[label]
    # These two compile their searches for many rows at first use.
    rows = {"h2pack": 10_500, "umap-learn": 5000}.get(label, CASES[case].warm_up_rows)
    run(X[:rows, :rows] if CASES[case].data == "symmetric" else X[:rows])
    own = psutil.Process()
    ends = [sample(own)]
    times: list[float] = []
    while len(times) < repeats and sum(times) < 5:
        start = time.perf_counter()
        answer = run(X)
        times.append(time.perf_counter() - start)
        ends.append(sample(own))
    return min(times), ends[:2], answer


def race(case: str, data: str, X: Array, args: argparse.Namespace) -> list[dict[str, Any]]:
    results, reference = [], None
    with TemporaryDirectory() as folder:
        joblib.dump(X, path := Path(folder, "X"))
        for label, contender in CASES[case].contenders.items():
            if (args.only and label not in args.only) or not find_spec(
                contender.module.split(".")[0]
            ):
                continue
            result = {"case": case, "data": data, "rows": X.shape[0], "contender": label}
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
                worker = psutil.Process(pool.submit(os.getpid).result())
                outcome = pool.submit(contend, case, label, path, args.repeats)
                samples = samples_until(outcome, worker)
            if failure := outcome.exception():
                result["error"] = f"{type(failure).__name__}: {failure}"
            else:
                seconds, ends, answer = outcome.result()
                memory = growth(samples, *ends)
                reference = answer if reference is None else reference
                figures = CASES[case].judge(X, answer.astype(float), reference.astype(float))
                result |= {"seconds": seconds, "memory_mb": memory, "quality": figures}
            print(table_row(result), flush=True)
            results.append(result)
    return results


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=MAIN_CASES, help=f"from: {', '.join(CASES)}")
    parser.add_argument("--sizes", type=int, nargs="+", help="numbers of rows")
    parser.add_argument("--only", nargs="+", metavar="CONTENDER", help="such as lowdim or h2pack")
    parser.add_argument("--repeats", type=int, default=3, help="the most runs to take the best of")
    parser.add_argument(
        "--out", type=Path, default=Path("bench-results"), help="for race.json and race.png"
    )
    inputs.add_arguments(parser)
    args = parser.parse_args()
    if unknown := set(args.cases) - set(CASES):
        parser.error(f"unknown cases {sorted(unknown)}; choose from {', '.join(CASES)}")
    if min([args.repeats, *(args.sizes or [])]) < 1:
        parser.error("--sizes and --repeats must be at least 1")
    results = []
    print(table_row(None))
    for case in args.cases:
        data = args.data or CASES[case].data
        for size in args.sizes or [CASES[case].size]:
            X = inputs.load(data, size, args.data_dir).astype(CASES[case].dtype, copy=False)
            results += race(case, data, X, args)
    if not results:
        parser.error("none of the chosen contenders is installed, or takes part in these cases")
    args.out.mkdir(parents=True, exist_ok=True)
    (args.out / "race.json").write_text(json.dumps(results, indent=1))
    plot(results, args.out / "race.png")
    print(f"Wrote race.json and race.png to {args.out}")
    raise SystemExit(any("error" in result for result in results))


if __name__ == "__main__":
    main()
