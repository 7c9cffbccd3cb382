"""The truncated singular value decomposition."""

from typing import Any, ClassVar

import numpy as np
import sklearn.decomposition

from .._estimator import dask_summary
from .._estimator.input import as_vector, like
from .._estimator.rules import N_JOBS, SEED, Rule, at_least, draw_seed, one_of, whole
from .._estimator.types import Context, Fields, Matrix, Seed
from .._runtime.dispatch import core
from ._projection import SPECTRUM, Projection


class TruncatedSVD(Projection, sklearn.decomposition.TruncatedSVD):
    """The leading singular vectors of rows that are not centred: latent semantic analysis.

    Dense and sparse input are read in place, and a Dask array is summarised on its workers.

    Parameters
    ----------
    n_components : int, default=2
        How many components to keep: at most the number of columns. Fewer rows give fewer.
    algorithm : {"auto", "arpack", "randomized"}, default="auto"
        "arpack" is lowdim's Krylov solver. "auto" takes that or the Gram matrix, whichever is
        cheaper. Only "randomized" is approximate.
    n_iter : int, default=5
        Power iterations of the randomized solver.
    n_oversamples : int, default=10
        Extra directions in the randomized solver's sketch.
    power_iteration_normalizer : {"auto", "QR", "LU", "none"}, default="auto"
        Has no effect: the sketch is always orthonormalised.
    random_state : int, RandomState or None, default=None
        Seeds the randomized solver. The others are repeatable without it.
    tol : float, default=0.0
        The relative residual at which the Krylov solver stops; 0 means machine precision.
    n_jobs : int or None, default=None
        The most threads to use; None uses all that the process may.

    Attributes
    ----------
    components_ : ndarray of shape (n_components, n_features)
        Orthonormal rows, by falling singular value. The largest entry of each is positive.
    singular_values_ : ndarray of shape (n_components,)
    explained_variance_, explained_variance_ratio_ : ndarray of shape (n_components,)
        The variance of each coordinate (over n), and its share of the total. They need not fall,
        since the first component follows the mean.
    n_features_in_ : int
    feature_names_in_ : ndarray of str
    """

    _twin = sklearn.decomposition.TruncatedSVD
    _rules: ClassVar[dict[str, Rule]] = {
        "n_components": whole(1),
        "algorithm": one_of("auto", "arpack", "randomized"),
        "n_iter": whole(0),
        "n_oversamples": whole(1),
        "power_iteration_normalizer": one_of("auto", "QR", "LU", "none"),
        "random_state": SEED,
        "tol": at_least(0),
        "n_jobs": N_JOBS,
    }

    def __init__(
        self,
        n_components: int = 2,
        *,
        algorithm: str = "auto",
        n_iter: int = 5,
        n_oversamples: int = 10,
        power_iteration_normalizer: str = "auto",
        random_state: Seed = None,
        tol: float = 0.0,
        n_jobs: int | None = None,
    ) -> None:
        self.n_components = n_components
        self.algorithm = algorithm
        self.n_iter = n_iter
        self.n_oversamples = n_oversamples
        self.power_iteration_normalizer = power_iteration_normalizer
        self.random_state = random_state
        self.tol = tol
        self.n_jobs = n_jobs

    def _options(self) -> core.TruncatedSvdOptions:
        options = core.TruncatedSvdOptions(
            n_components=self.n_components, solver=self.algorithm, tolerance=self.tol
        )
        if self.algorithm != "randomized":
            return options
        randomized = core.RandomizedOptions(
            n_oversamples=self.n_oversamples, n_iter=self.n_iter, seed=draw_seed(self.random_state)
        )
        return options.replace(randomized=randomized)

    def _fit(self, X: Matrix, context: Context) -> None:
        self._adopt(core.fit_truncated_svd(X, self._options(), context), X)

    def _fit_distributed(self, X: Any, context: Context) -> None:
        self._adopt(dask_summary.truncated_svd_of_blocks(X, self._options(), context), X)

    def _adopt(self, model: core.TruncatedSvdModel, X: Matrix) -> None:
        self.__dict__.update({f"{name}_": like(X, getattr(model, name)) for name in SPECTRUM})

    def _linear_map(self) -> Fields:
        components = self._components()
        # They only tell whether float32 products keep enough digits.
        values = as_vector(getattr(self, "singular_values_", ()), "singular_values_")
        return {
            "mean": np.zeros(components.shape[1]),
            "components": components,
            "explained_variance": values**2,
            "whiten": False,
        }

    def _complete_twin(self, twin: Any) -> None:
        if twin.algorithm == "auto":
            twin.algorithm = "arpack"
