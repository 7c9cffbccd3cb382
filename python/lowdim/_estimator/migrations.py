"""The steps from each stored format to the next. They work on plain data, and never change."""

from typing import Any

import numpy as np

from .records import KIND
from .types import Fields, Matrix

_SPECTRUM = ("eigenvalues", "eigenvectors", "kernel_means", "offsets", "embedding", "landmarks")


def to_format_2(state: Fields) -> Fields:
    if "eigenvalues" in state.get("_model", ()):
        # A landmark fit's centring is within its kernel means.
        state["_model"] = state["_model"] | {"offsets": np.empty(0)}
    if summary := state.get("_summary"):
        state["_summary"] = summary | {
            "n_components": state["n_components"],
            "adapts": summary["form"] != "low_rank",
            "rounding": float(np.finfo(state["_precision"].dtype).eps / 2),
            "mean_remainder": np.zeros(len(summary["mean"])),
        }
    return state


def to_format_3(state: Fields) -> Fields:
    """Each model's loose dict and its training rows become the fields of one record."""
    state.pop("_made_when_read", None)
    if "perplexity" in state:
        state.setdefault("n_iter", "deprecated")
    if "_model" in state:
        state["_model"] = _model(state["_model"], state.pop("_training"), state)
    if "_summary" in state:
        state["_summary"] = _record("Summary", **state["_summary"])
    if "_mean_remainder" in state:
        remainder = state.pop("_mean_remainder")
        was_rounded = state["mean_"].dtype == np.float32 and state["mean_"].shape == remainder.shape
        state["_precise_mean"] = state["mean_"] + remainder if was_rounded else None
    if "_settings" in state:
        state["_index"] = _index(state["_rows"], state.pop("_settings"))
        del state["_rows"]
    if state.get("_fingerprint", 0) is None:
        del state["_fingerprint"]
    for name in ("noise_variance_", "stress_", "reconstruction_error_", "learning_rate_"):
        if name in state:
            state[name] = np.float64(state[name])
    return state


def to_format_4(state: Fields) -> Fields:
    """Metrics gain their `scales`. One that ran in Python goes on doing so, with the same bits."""
    return _with_fields(state, "Metric", scales=None)


def to_format_5(state: Fields) -> Fields:
    """An index says how it searches. All the earlier ones were exact."""
    return _with_fields(state, "NeighborIndex", search="exact")


def to_format_6(state: Fields) -> Fields:
    """It adds UMAP's records, and changes no other."""
    return state


def to_format_7(state: Fields) -> Fields:
    """t-SNE gains several scales, its kernel, given affinities and runs that go on."""
    if "perplexity" not in state:
        return state
    state = state | {"dof": None, "warm_start": False}
    if state.get("_model", {}).get(KIND) != "TsneModel":
        return state
    options = state["_model"]["options"]
    options = options | {
        "perplexity": np.array([options["perplexity"]], np.float64),
        "affinities": None,
        "keep_affinities": False,
        "dof": None,
        "spectral_init": False,
    }
    # Before format 3 a model did not count its steps, and would go on as if it had taken none.
    added = (
        {"iterations": state.get("n_iter_", 0) + 1} if "iterations" not in state["_model"] else {}
    )
    added |= {"options": options, "pause": None, "had_given_affinities": False}
    return state | {"_model": state["_model"] | added}


def to_format_8(state: Fields) -> Fields:
    """A paused t-SNE run says whether it still reuses its repulsion. All the earlier ones did."""
    return _with_fields(state, "TsnePause", may_reuse_repulsion=True)


def _with_fields(state: Fields, record: str, **fields: Any) -> Fields:
    """Adds the `fields` to each record of this kind, at any depth."""
    migrated = {
        name: _with_fields(value, record, **fields)
        if isinstance(value, dict) and KIND in value
        else value
        for name, value in state.items()
    }
    return migrated | fields if state.get(KIND) == record else migrated


def _record(record: str, **fields: Any) -> Fields:
    return {KIND: record} | fields


def _pick(old: Fields, *names: str) -> Fields:
    return {name: old[name] for name in names if name in old}


def _function(old: Fields) -> Fields | None:
    return _record("PairValues", **_pick(old, "measure", "keywords")) if "measure" in old else None


def _metric(old: Fields) -> Fields:
    named = isinstance(old.get("measure"), str)
    return _record(
        "Metric",
        kind=old["metric"],
        function=_function(old),
        takes_nan=named and old["measure"] == "nan_euclidean",
        whole_blocks=named,
        **_pick(old, "p"),
    )


def _index(rows: Matrix, old: Fields) -> Fields:
    return _record("NeighborIndex", rows=rows, metric=_metric(old))


def _model(old: Fields, rows: Matrix, state: Fields) -> Fields:
    if "kernel" in old:
        return _kernel_pca(old, rows)
    index = _index(rows, old)
    if "graph" in old:
        return _isomap(old, index)
    if "knots" in old:
        disparities = _record("MonotoneMap", knots=old["knots"], values=old["disparities"])
        names: tuple[str, ...] = (
            "embedding",
            "stress",
            "normalized_stress",
            "iterations",
            "converged",
            "landmarks",
        )
        return _record("MdsModel", index=index, disparities=disparities, **_pick(old, *names))
    if "islands" in old:
        options = _record("LleOptions", metric=_metric(old), **_pick(old, "n_neighbors", "reg"))
        names = ("embedding", "reconstruction_error", "islands")
        return _record("LleModel", index=index, options=options, **_pick(old, *names))
    if "perplexity" in old:
        exact = old["method"] == "exact"
        options = _record(
            "TsneOptions", metric=_metric(old), exact=exact, **_pick(old, "perplexity", "angle")
        )
        return _record(
            "TsneModel",
            index=index,
            options=options,
            embedding=old["embedding"],
            kl_divergence=state["kl_divergence_"],
        )
    return _record("ClassicalMdsModel", index=index, **_pick(old, *_SPECTRUM))


def _kernel_pca(old: Fields, rows: Matrix) -> Fields:
    kernel = _record(
        "Kernel",
        kind=old["kernel"],
        function=_function(old),
        **_pick(old, "gamma", "degree", "coef0"),
    )
    fields = _pick(old, *_SPECTRUM, "mean", "anchors")
    if "coefficients" in old:
        fields["dual_coef"] = old["coefficients"]
    if not len(old.get("landmarks", ())):
        fields.pop("embedding", None)
    return _record("KernelPcaModel", kernel=kernel, training=rows, **fields)


def _isomap(old: Fields, index: Fields) -> Fields:
    values, indices, starts = old["graph"]
    return _record(
        "IsomapModel",
        index=index,
        options=_record(
            "IsomapOptions",
            metric=_metric(old),
            **_pick(old, "n_neighbors", "radius", "path_method"),
        ),
        graph=_record(
            "Sparse", cols=len(starts) - 1, starts=starts, indices=indices, values=values
        ),
        landmark_unit=old["unit"],
        **_pick(old, *_SPECTRUM, "graph_components", "reconstruction_error", "landmark_lengths"),
    )
