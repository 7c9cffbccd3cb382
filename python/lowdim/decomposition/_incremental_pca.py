"""PCA of rows that arrive in batches."""

from typing import Any, ClassVar

import numpy as np
import sklearn.decomposition
from sklearn.exceptions import NotFittedError

from .._estimator import dask, dask_summary
from .._estimator.input import as_samples, as_vector, float_type, is_dask
from .._estimator.lazy import Lazy
from .._estimator.rules import FLAG, N_JOBS, NONE, Rule, whole
from .._estimator.types import Array, Context, Fields, Matrix, MatrixLike
from .._runtime.dispatch import core
from .._runtime.progress import ONE_THREAD
from ._linear_model import LinearModel, attributes_of

#: `batch_size_` is this many times the columns by default, as in scikit-learn.
_ROWS_PER_COLUMN = 5


def _solved(name: str) -> Any:
    return Lazy(lambda self: self._solution()[name])


def _checksum(value: Any) -> int:
    return core.checksum(np.atleast_2d(value), ONE_THREAD)


class IncrementalPCA(LinearModel, sklearn.decomposition.IncrementalPCA):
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
        With None, `batch_size_` is 5 times the columns, and `fit` takes what is fastest.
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

    _twin = sklearn.decomposition.IncrementalPCA
    _called_by_twin = frozenset({"fit", "transform"})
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
    _precise_mean = _solved("_precise_mean")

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
        earlier = self._summary_so_far()
        with self._draft() as (draft, context):
            if is_dask(X) and dask.is_array(X):
                raise TypeError("Pass a Dask array to fit, which summarises it on the workers.")
            X = as_samples(draft, X, reset=earlier is None)
            summary = earlier or core.Summary()
            if summary.n_components != self.n_components:
                summary = summary.replace(n_components=self.n_components)
            precision = X if earlier is None else getattr(self, "_precision", X)
            draft._adopt(summary.with_rows(X, context), precision)
        return self

    def _summary_so_far(self) -> core.Summary | None:
        """A model that was restored from its arrays goes on from those."""
        if "_summary" in vars(self):
            return self._summary
        if "n_samples_seen_" not in vars(self):
            return None
        vectors = (
            as_vector(getattr(self, name), name) for name in ("mean_", "var_", "singular_values_")
        )
        mean, variances, singular_values = vectors
        return core.summary_from_axes(
            int(self.n_samples_seen_), mean, variances, singular_values, self._components()
        )

    def _empty_summary(self, cols: int, context: Context) -> core.Summary:
        self.batch_size_ = self.batch_size or _ROWS_PER_COLUMN * cols
        return core.Summary(n_components=self.n_components).settled(cols, context)

    def _fit(self, X: Matrix, context: Context) -> None:
        summary = self._empty_summary(X.shape[1], context)
        size = self.batch_size or summary.batch_rows(X.shape[0])
        for start in range(0, X.shape[0], size):
            summary = summary.with_rows(X[start : start + size], context)
        self._adopt(summary, X)

    def _fit_distributed(self, X: Any, context: Context) -> None:
        empty = self._empty_summary(X.shape[1], context)
        if empty.form == "low_rank":
            return self._adopt(dask_summary.summarize(X, empty), X)
        summary = dask_summary.scatter_summary(X)
        if not summary.resolves(self.n_components, context):
            summary = dask_summary.factor_summary(X, context)
        return self._adopt(summary.replace(adapts=True), X)

    def _adopt(self, summary: core.Summary, X: Matrix) -> None:
        self.n_features_in_ = cols = len(summary.mean)
        if (self.n_components or 0) > cols:
            raise ValueError(f"n_components={self.n_components} invalid for n_features={cols}")
        self._summary: core.Summary = summary
        self._precision: Array = np.empty(0, float_type(X))
        self.is_exact_ = summary.form != "low_rank"
        self.n_samples_seen_ = np.int64(summary.count)
        self.var_ = summary.column_variances()
        self.n_components_ = self.n_components or summary.default_components()

    @property
    def _n_features_out(self) -> int:
        return len(self.components_) if "components_" in vars(self) else self.n_components_

    def _solution(self) -> Fields:
        if "_summary" not in vars(self):
            raise NotFittedError(f"This {type(self).__name__} instance is not fitted yet.")
        if "solution" not in self._derived():
            options = core.PcaOptions(n_components=self.n_components_)
            with self._running() as context:
                model = core.pca_from_summary(self._summary, options, context)
            solution = attributes_of(model, self._precision)
            checksums = {
                name: _checksum(value) for name, value in solution.items() if name.endswith("_")
            }
            self._derived().setdefault("solution", (solution, checksums))
        return self._derived()["solution"][0]

    def _edited_lazy_attributes(self) -> Fields:
        solution, checksums = self._made("solution") or ({}, {})
        return {
            name: solution[name]
            for name, made in checksums.items()
            if _checksum(solution[name]) != made
        }
