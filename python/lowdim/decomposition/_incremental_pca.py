"""PCA of rows that arrive in batches."""

import math
import warnings
from typing import Any, ClassVar

import numpy as np
from sklearn.utils.validation import check_is_fitted

from .._estimator import dask, dask_summary
from .._estimator.base import Lazy
from .._estimator.input import as_samples, float_type, is_dask
from .._estimator.rules import FLAG, N_JOBS, NONE, Rule, whole
from .._estimator.types import Array, Context, Fields, Matrix, MatrixLike
from .._runtime.dispatch import core
from ._linear_model import LinearModel, attributes_of

#: Rows that `fit` takes at a time into a low-rank summary.
_LOW_RANK_BATCH = 2000


def _solved(name: str) -> Any:
    return Lazy(lambda self: self._solution()[name])


class IncrementalPCA(LinearModel):
    """PCA from a running summary, so that batches of any size, in any order, give batch PCA.

    Past 4,096 columns the summary keeps only its leading directions, with a warning. The
    components are computed when first read, so `partial_fit` pays for no eigensolver.

    Parameters
    ----------
    n_components : int or None, default=None
        How many components to keep. None keeps min(rows seen, columns).
    whiten : bool, default=False
        Scale the coordinates to unit variance.
    copy : bool, default=True
        Has no effect, since the input is never written to.
    batch_size : int or None, default=None
        The rows that `fit` takes at a time. It changes only a low-rank summary's result.
    n_jobs : int or None, default=None
        The most threads to use; None uses all that the process may.

    Attributes
    ----------
    components_, explained_variance_, explained_variance_ratio_, singular_values_ : ndarray
    mean_, noise_variance_
        As in `PCA`.
    var_ : ndarray of shape (n_features,)
        Each column's variance, over n.
    is_exact_ : bool
        False if the summary is of low rank.
    n_components_, n_samples_seen_, batch_size_, n_features_in_ : int
    feature_names_in_ : ndarray of str
    """

    _rules: ClassVar[dict[str, Rule]] = {
        "n_components": whole(1) | NONE,
        "whiten": FLAG,
        "copy": FLAG,
        "batch_size": whole(1) | NONE,
        "n_jobs": N_JOBS,
    }

    components_ = _solved("components_")
    explained_variance_ = _solved("explained_variance_")
    explained_variance_ratio_ = _solved("explained_variance_ratio_")
    singular_values_ = _solved("singular_values_")
    mean_ = _solved("mean_")
    noise_variance_ = _solved("noise_variance_")
    _mean_remainder = _solved("_mean_remainder")

    def __init__(
        self,
        n_components: int | None = None,
        *,
        whiten: bool = False,
        copy: bool = True,
        batch_size: int | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.n_components = n_components
        self.whiten = whiten
        self.copy = copy
        self.batch_size = batch_size
        self.n_jobs = n_jobs

    def partial_fit(
        self, X: MatrixLike, y: object = None, check_input: bool = True
    ) -> "IncrementalPCA":
        """Add the rows of `X`, which may be fewer than `n_components`. They are always checked."""
        first = not hasattr(self, "n_samples_seen_")
        with self._draft(afresh=first) as (draft, context):
            if is_dask(X) and dask.is_array(X):
                raise TypeError("Pass a Dask array to fit, which summarises it on the workers.")
            X = as_samples(draft, X, reset=first)
            summary = draft._empty_summary(X.shape[1]) if first else draft._summary
            summary = summary | {"n_components": self.n_components}
            draft._adopt(core.with_rows(summary, X, context), X if first else draft._precision)
        return self

    def _empty_summary(self, cols: int) -> Fields:
        if cols <= core.widest_scatter:
            return {"form": "auto"}
        rank = 2 * (self.n_components or 200) + 100
        warnings.warn(
            f"With {cols} columns, IncrementalPCA keeps only the {rank} leading directions, so its "
            "result is approximate. PCA is exact, on memory-mapped files and Dask arrays too.",
            stacklevel=3,
        )
        return {"form": "low_rank", "rank": rank}

    def _fit(self, X: Matrix, context: Context) -> None:
        summary = self._empty_summary(X.shape[1]) | {"n_components": self.n_components}
        self.batch_size_ = size = self.batch_size or (
            _LOW_RANK_BATCH if summary["form"] == "low_rank" else X.shape[0]
        )
        for start in range(0, X.shape[0], size):
            summary = core.with_rows(summary, X[start : start + size], context)
        self._adopt(summary, X)

    def _fit_distributed(self, X: Any, context: Context) -> None:
        empty = self._empty_summary(X.shape[1])
        if empty["form"] == "low_rank":
            summary = dask_summary.summarize(X, empty)
        else:
            summary = dask_summary.scatter_summary(X)
            if not core.resolves(summary, self.n_components, context):
                summary = dask_summary.factor_summary(X, context)
            summary |= {"adapts": True}
        # A data frame does not know the sizes of its blocks.
        known = not math.isnan(X.chunksize[0])
        self.batch_size_ = X.chunksize[0] if known else math.ceil(summary["count"] / X.numblocks[0])
        self._adopt(summary, X)

    def _adopt(self, summary: Fields, X: Matrix) -> None:
        rows, cols = summary["count"], len(summary["mean"])
        if (self.n_components or 0) > cols:
            raise ValueError(f"n_components={self.n_components} invalid for n_features={cols}")
        self._summary = summary
        self._made_when_read: Fields = {}
        self._precision: Array = np.empty(0, float_type(X))
        self.is_exact_ = summary["form"] != "low_rank"
        self.n_samples_seen_, self.var_ = rows, summary["squares"] / rows
        self.n_components_ = self.n_components or min(rows, cols if self.is_exact_ else 200)

    @property
    def _n_features_out(self) -> int:
        return self.n_components_

    def _solution(self) -> Fields:
        check_is_fitted(self)
        if not self._made_when_read:
            options = {"n_components": self.n_components_}
            with self._running() as context:
                fit = core.pca_from_summary(self._summary, options, context)
            self._made_when_read.update(attributes_of(fit, self._precision))
        return self._made_when_read
