"""Principal component analysis."""

from numbers import Integral
from typing import Any, ClassVar

import numpy as np
import sklearn.decomposition

from .._estimator import dask_summary
from .._estimator.rules import (
    FLAG,
    FRACTION,
    N_JOBS,
    NONE,
    SEED,
    Rule,
    at_least,
    draw_seed,
    one_of,
    whole,
)
from .._estimator.types import Context, Fields, Matrix, Seed
from .._runtime.dispatch import core
from ._linear_model import LinearModel, attributes_of


class PCA(LinearModel, sklearn.decomposition.PCA):
    """Principal component analysis: the orthogonal directions of greatest variance.

    Dense and sparse input are both centred, and neither is made dense or changed. A memory-mapped
    file is read in passes, and a Dask array is summarised on its workers.

    Parameters
    ----------
    n_components : int, float, "mle" or None, default=None
        How many components to keep. A number between 0 and 1 keeps the fewest that explain more
        than that share of the variance. "mle" uses Minka's rule. None keeps min(rows, columns).
    copy : bool, default=True
        Has no effect, since the input is never written to.
    whiten : bool, default=False
        Scale the coordinates to unit variance. A component with no variance gives zeros.
    svd_solver : {"auto", "covariance_eigh", "arpack", "full", "randomized"}, default="auto"
        "covariance_eigh" decomposes the covariance, or the Gram matrix of wide data. "arpack" is
        lowdim's Krylov solver, and "auto" the cheaper of these two. "full" is QR and SVD.
        Only "randomized" is approximate.
    tol : float, default=0.0
        The relative residual at which the Krylov solver stops; 0 means machine precision.
    iterated_power : int or "auto", default="auto"
        Power iterations of the randomized solver.
    n_oversamples : int, default=10
        Extra directions in the randomized solver's sketch.
    power_iteration_normalizer : {"auto", "QR", "LU", "none"}, default="auto"
        Has no effect: the sketch is always orthonormalised.
    random_state : int, RandomState or None, default=None
        Seeds the randomized solver. The others are repeatable without it.
    n_jobs : int or None, default=None
        The most threads to use; None uses all that the process may.

    Attributes
    ----------
    components_ : ndarray of shape (n_components_, n_features)
        Orthonormal rows, by falling variance. The largest entry of each is positive.
    explained_variance_, explained_variance_ratio_, singular_values_ : ndarray
        Per component: its variance (over n - 1), its share of the total, and its singular value.
    mean_ : ndarray of shape (n_features,)
    noise_variance_ : float
        The mean variance of the components left out.
    n_components_, n_samples_, n_features_in_ : int
    feature_names_in_ : ndarray of str
        Set when the input has string column names.
    """

    _twin = sklearn.decomposition.PCA
    _rules: ClassVar[dict[str, Rule]] = {
        "n_components": whole(0) | FRACTION | one_of("mle") | NONE,
        "copy": FLAG,
        "whiten": FLAG,
        "svd_solver": one_of("auto", "covariance_eigh", "arpack", "full", "randomized"),
        "tol": at_least(0),
        "iterated_power": whole(0) | one_of("auto"),
        "n_oversamples": whole(1),
        "power_iteration_normalizer": one_of("auto", "QR", "LU", "none"),
        "random_state": SEED,
        "n_jobs": N_JOBS,
    }

    def __init__(
        self,
        n_components: int | float | str | None = None,
        *,
        copy: bool = True,
        whiten: bool = False,
        svd_solver: str = "auto",
        tol: float = 0.0,
        iterated_power: int | str = "auto",
        n_oversamples: int = 10,
        power_iteration_normalizer: str = "auto",
        random_state: Seed = None,
        n_jobs: int | None = None,
    ) -> None:
        self.n_components = n_components
        self.copy = copy
        self.whiten = whiten
        self.svd_solver = svd_solver
        self.tol = tol
        self.iterated_power = iterated_power
        self.n_oversamples = n_oversamples
        self.power_iteration_normalizer = power_iteration_normalizer
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _count_option(self, most: int) -> Fields:
        """The core's form of `n_components`, within the limits of the named solver."""
        k, solver = self.n_components, self.svd_solver
        truncated = solver in ("arpack", "randomized")
        if k == "mle" and truncated:
            raise ValueError(f"n_components='mle' cannot be a string with svd_solver='{solver}'")
        if k == "mle":
            return {"mle": True}
        if k is None:
            return {"n_components": max(most - (solver == "arpack"), 1)}
        if not isinstance(k, Integral):
            return {"variance_fraction": k}
        solvers = repr(solver) if truncated else "'full', 'covariance_eigh' or 'auto'"
        limit = f"min(n_samples, n_features)={most} with svd_solver={solvers}"
        if not int(truncated) <= int(k) <= most:
            raise ValueError(f"n_components={k} must be between {int(truncated)} and {limit}")
        if k == most and solver == "arpack":
            raise ValueError(f"n_components={k} must be strictly less than {limit}")
        return {"n_components": k}

    def _options(self, rows: int, cols: int) -> core.PcaOptions:
        options = core.PcaOptions(
            solver=self.svd_solver, tolerance=self.tol, **self._count_option(min(rows, cols))
        )
        if self.svd_solver != "randomized":
            return options
        randomized = core.RandomizedOptions(
            n_oversamples=self.n_oversamples,
            n_iter=None if isinstance(self.iterated_power, str) else self.iterated_power,
            seed=draw_seed(self.random_state),
        )
        return options.replace(randomized=randomized)

    def _fit(self, X: Matrix, context: Context) -> None:
        self._adopt(core.fit_pca(X, self._options(*X.shape), context), X, X.shape[0])

    def _fit_distributed(self, X: Any, context: Context) -> None:
        first = dask_summary.first_summary(X, self.svd_solver, context)
        options = self._options(first.count, X.shape[1])
        self._adopt(dask_summary.pca_of_blocks(X, first, options, context), X, first.count)

    def _adopt(self, model: core.PcaModel, X: Matrix, rows: int) -> None:
        self.__dict__.update(attributes_of(model, X))
        count = len(model.components)
        # As in scikit-learn, a count that a rule has chosen is NumPy's.
        was_chosen = not isinstance(self.n_components, Integral | None)
        self.n_components_ = np.int64(count) if was_chosen else count
        self.n_samples_ = rows
