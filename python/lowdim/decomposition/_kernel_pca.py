"""Kernel principal component analysis."""

import math
from typing import Any, ClassVar

import numpy as np
import sklearn.decomposition
from sklearn.exceptions import NotFittedError
from sklearn.utils import Tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from .._estimator import dask
from .._estimator.embedder import Embedder, Served
from .._estimator.input import as_matrix, like, own_copy
from .._estimator.landmarks import (
    LANDMARK_RULES,
    features_on_dask,
    landmark_options,
    landmark_rows_of_dask,
)
from .._estimator.measures import KERNEL_RULES, describe_kernel
from .._estimator.rules import (
    FLAG,
    N_JOBS,
    NONE,
    Rule,
    at_least,
    between,
    one_of,
    whole,
)
from .._estimator.types import Array, Context, Fields, Matrix, MatrixLike, Measure, Seed
from .._runtime.dispatch import core
from .._runtime.progress import ONE_THREAD
from . import _kernel_pca_edits as edits


def spectrum_options(estimator: Any) -> core.SpectrumOptions:
    options = core.SpectrumOptions(solver=estimator.eigen_solver, tolerance=estimator.tol)
    return (
        options if estimator.max_iter is None else options.replace(max_restarts=estimator.max_iter)
    )


def _eigenvector_rows(model: core.KernelPcaModel, block: Matrix, context: Context) -> Array:
    return model.eigenvector_rows(model.transform(block, context))


class KernelPCA(Embedder, sklearn.decomposition.KernelPCA):
    """PCA in the feature space of a kernel.

    Parameters
    ----------
    n_components : int or None, default=None
        How many components to keep, at most one per row. None keeps all with a positive eigenvalue.
    kernel : str or callable, default="linear"
        "linear", "poly", "rbf", "laplacian", "sigmoid", "cosine", "precomputed", a function of two
        rows, or a kernel from ``sklearn.gaussian_process.kernels``. An indefinite kernel yields its
        positive spectrum, or an error if it has none.
    gamma : float or None, default=None
        The scale of "poly", "rbf", "laplacian" and "sigmoid". None means 1 / n_features.
    degree : float, default=3
        The exponent of "poly".
    coef0 : float, default=1
        The constant in "poly" and "sigmoid".
    kernel_params : dict or None, default=None
        Keywords for a callable kernel.
    alpha : float, default=1.0
        The ridge of the map from coordinates back to rows.
    fit_inverse_transform : bool, default=False
        Learn that map, for `inverse_transform` and `score`. It takes n^2 memory and n^3 work.
    eigen_solver : {"auto", "dense", "arpack", "randomized"}, default="auto"
        The last two both mean lowdim's Krylov solver. All are exact.
    tol : float, default=0
        The relative residual at which the Krylov solver stops; 0 means machine precision.
    max_iter : int or None, default=None
        The most restarts of the Krylov solver.
    iterated_power : int or "auto", default="auto"
        Has no effect, since every solver is exact.
    random_state : int, RandomState or None, default=None
        Chooses the landmarks. With None they are the same rows each time.
    remove_zero_eig : bool, default=False
        Drop components whose eigenvalue is zero or negative, instead of giving zero columns.
    copy_X : bool, default=True
        Keep a copy of the training rows in `X_fit_`, and not a reference.
    n_jobs : int or None, default=None
        The most threads to use; None uses all that the process may.
    max_memory : float or None, default=None
        Bytes of the kernel matrix to store. The rest is recomputed in each pass, with the same
        result. None means a quarter of the free memory.
    n_landmarks : int or None, default=None
        Approximate the kernel through this many rows (Nystrom's method), which alone are then
        kept in `X_fit_` and used for pre-images. It is needed to fit on Dask. None is exact.

    Attributes
    ----------
    eigenvalues_ : ndarray of shape (n_components,)
        Of the centred kernel matrix, descending. Negative ones are given as zero.
    eigenvectors_ : ndarray of shape (n_samples, n_components)
    dual_coef_, X_transformed_fit_ : ndarray
        With `fit_inverse_transform`: the ridge coefficients, for rows less their mean, and the
        training rows' coordinates.
    X_fit_ : ndarray or sparse matrix
    gamma_ : float
    landmark_indices_ : ndarray
        The landmark rows; empty after an exact fit.
    n_features_in_ : int
    feature_names_in_ : ndarray of str
    """

    _model: core.KernelPcaModel
    _called_by_twin = frozenset({"fit"})
    _rules: ClassVar[dict[str, Rule]] = (
        LANDMARK_RULES
        | KERNEL_RULES
        | {
            "n_components": whole(1) | NONE,
            "alpha": at_least(0),
            "fit_inverse_transform": FLAG,
            "eigen_solver": one_of("auto", "dense", "arpack", "randomized"),
            "tol": at_least(0),
            "max_iter": whole(1) | NONE,
            "iterated_power": whole(0) | one_of("auto"),
            "remove_zero_eig": FLAG,
            "copy_X": FLAG,
            "n_jobs": N_JOBS,
            "max_memory": between(0, math.inf) | NONE,
        }
    )

    def __init__(
        self,
        n_components: int | None = None,
        *,
        kernel: Measure = "linear",
        gamma: float | None = None,
        degree: float = 3,
        coef0: float = 1,
        kernel_params: Fields | None = None,
        alpha: float = 1.0,
        fit_inverse_transform: bool = False,
        eigen_solver: str = "auto",
        tol: float = 0,
        max_iter: int | None = None,
        iterated_power: int | str = "auto",
        remove_zero_eig: bool = False,
        random_state: Seed = None,
        copy_X: bool = True,
        n_jobs: int | None = None,
        max_memory: float | None = None,
        n_landmarks: int | None = None,
    ) -> None:
        self.n_components = n_components
        self.kernel = kernel
        self.gamma = gamma
        self.degree = degree
        self.coef0 = coef0
        self.kernel_params = kernel_params
        self.alpha = alpha
        self.fit_inverse_transform = fit_inverse_transform
        self.eigen_solver = eigen_solver
        self.tol = tol
        self.max_iter = max_iter
        self.iterated_power = iterated_power
        self.remove_zero_eig = remove_zero_eig
        self.random_state = random_state
        self.copy_X = copy_X
        self.n_jobs = n_jobs
        self.max_memory = max_memory
        self.n_landmarks = n_landmarks

    def inverse_transform(self, X: MatrixLike) -> Array:
        """Return approximate rows (pre-images) for the coordinates `X`."""
        X = as_matrix(X, ensure_min_features=0)
        with self._running() as context:
            return like(X, self._pre_image_model(context).inverse_transform(X, context))

    @available_if(lambda self: self.fit_inverse_transform)
    def score(self, X: MatrixLike, y: object = None) -> float:
        """Return minus the mean squared difference between `X` and its pre-images."""
        X = self._new_rows(X)
        with self._running() as context:
            return -float(self._pre_image_model(context).reconstruction_error(X, context).mean())

    def _pre_image_model(self, context: Context) -> core.KernelPcaModel:
        if not len(self._fitted_model().mean):
            raise NotFittedError("Pre-images need a fit with fit_inverse_transform=True.")
        return edits.with_pre_image_arrays(self, self._served(context).model)

    def _kernel(self, gamma: float | None) -> core.Kernel:
        return describe_kernel(self.kernel, gamma, self.degree, self.coef0, self.kernel_params)

    def _options(self) -> core.KernelPcaOptions:
        return core.KernelPcaOptions(
            n_components=self.n_components,
            kernel=self._kernel(self.gamma),
            remove_zero_eig=bool(self.remove_zero_eig),
            eigen=spectrum_options(self),
            max_memory=self.max_memory,
            fit_inverse_transform=bool(self.fit_inverse_transform),
            alpha=self.alpha,
        )

    def _fit(self, X: Matrix, context: Context) -> None:
        model = core.kernel_pca(
            X, self._options().replace(landmarks=landmark_options(self)), context
        )
        if len(model.landmarks):
            self._adopt(X[model.landmarks], model, context)
            self.eigenvectors_ = like(X, model.eigenvector_rows(model.embedding))
        else:
            self._adopt(X, model, context)

    def _fits_on_workers(self) -> bool:
        return self.n_landmarks is not None

    def _fit_distributed(self, X: Any, context: Context) -> None:
        landmarks, rows = landmark_rows_of_dask(self, X)
        options = self._options()
        basis = core.kernel_pca_basis(rows, options, context)
        model = basis.from_features(features_on_dask(X, basis), options, context)
        self._adopt(rows, model.replace(landmarks=landmarks), context)
        self.eigenvectors_ = dask.map_rows(X, _eigenvector_rows, model, len(model.eigenvalues))

    def _adopt(self, rows: Matrix, model: core.KernelPcaModel, context: Context) -> None:
        """Keeps a model, and the `rows` that it compares new ones with."""
        self._forget("_fingerprint", "dual_coef_", "X_transformed_fit_")
        self.X_fit_ = own_copy(rows) if self.copy_X else rows
        # A precomputed training kernel plays no part in `transform`.
        if self.kernel != "precomputed":
            model = model.replace(training=self.X_fit_)
            if not self.copy_X:
                self._fingerprint = core.fingerprint(rows, context)
        self._show(model, rows)

    def _show(self, model: core.KernelPcaModel, precision: Matrix) -> None:
        """Sets the attributes as copies, which can be compared with the model to find an edit."""
        self._model = model
        self.eigenvalues_ = like(precision, model.eigenvalues.copy(order="K"))
        self.eigenvectors_ = like(precision, model.eigenvectors.copy(order="K"))
        self.landmark_indices_ = model.landmarks.copy()
        self.gamma_ = model.kernel.gamma if self.gamma is None else self.gamma
        if len(model.mean):
            self.dual_coef_ = like(precision, model.dual_coef.copy(order="K"))
            self.X_transformed_fit_ = like(precision, model.anchors.copy(order="K"))

    def _fitted_model(self) -> core.KernelPcaModel:
        """One that was restored from its arrays gets the rest of its model from them."""
        if "_model" in vars(self):
            return self._model
        check_is_fitted(self, ["X_fit_", "eigenvalues_", "eigenvectors_"])
        if "restored" not in self._derived():
            rows = as_matrix(self.X_fit_, "X_fit_")
            kernel = self._kernel(getattr(self, "gamma_", self.gamma)).for_width(rows.shape[1])
            with self._running() as context:
                means = core.kernel_means(rows, kernel, context)
            self._derived()["restored"] = core.KernelPcaModel(
                kernel=kernel, training=rows, kernel_means=means
            )
        return self._derived()["restored"]

    def _training_rows(self) -> Matrix:
        return self._model.training

    def _editable_arrays(self) -> dict[str, Matrix]:
        return edits.editable_arrays(self, self._fitted_model())

    def _follow(self, arrays: dict[str, Matrix], context: Context) -> Served:
        values = np.asarray(self.eigenvalues_)
        return Served(edits.followed(self._fitted_model(), values, arrays, context))

    def _fitted_coordinates(self) -> Array:
        return like(self.eigenvectors_, self._model.coordinates(ONE_THREAD))

    def _training_coordinates(self, X: Matrix, context: Context) -> Array:
        return self._model.coordinates(context)

    @property
    def _n_features_out(self) -> int:
        return len(self.eigenvalues_)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self.kernel == "precomputed"
        return tags
