"""Kernel principal component analysis."""

import math
from typing import Any, ClassVar

import numpy as np
import scipy.sparse as sp
from sklearn.exceptions import NotFittedError
from sklearn.utils import Tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from .._estimator.base import Embedder
from .._estimator.input import as_matrix, like, own_copy
from .._estimator.landmarks import (
    LANDMARK_RULES,
    kept_rows,
    landmark_options,
    landmark_rows_of_dask,
    spectrum_on_dask,
)
from .._estimator.measures import KERNEL_RULES, describe_kernel, with_function
from .._estimator.rules import FLAG, N_JOBS, NONE, Rule, at_least, between, one_of, whole
from .._estimator.types import Array, Context, Fields, Matrix, MatrixLike, Measure, Seed
from .._runtime.dispatch import core


class KernelPCA(Embedder):
    """PCA in the feature space of a kernel.

    Parameters
    ----------
    n_components : int or None, default=None
        How many components to keep, at most one per row. None keeps all with a positive eigenvalue.
    kernel : str or callable, default="linear"
        "linear", "poly", "rbf", "laplacian", "sigmoid", "cosine", "precomputed", or a function of
        two rows. An indefinite kernel yields its positive spectrum, or an error if it has none.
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

    _place = core.kernel_pca_transform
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
        model, X = self._pre_image_model(), as_matrix(X, ensure_min_features=0)
        with self._running() as context:
            return like(X, core.pre_image(model, X, context))

    @available_if(lambda self: self.fit_inverse_transform)
    def score(self, X: MatrixLike, y: object = None) -> float:
        """Return minus the mean squared difference between `X` and its pre-images."""
        model, X = self._pre_image_model(), self._new_rows(X)
        with self._running() as context:
            rebuilt = core.pre_image(model, self._transform(X, context), context)
        return -float(np.square(rebuilt - (X.toarray() if sp.issparse(X) else X)).mean())

    def _pre_image_model(self) -> Fields:
        check_is_fitted(self)
        if "coefficients" not in self._model:
            raise NotFittedError("Pre-images need a fit with fit_inverse_transform=True.")
        return with_function(self._model)

    def _describe_kernel(self, rows: int, cols: int) -> Fields:
        if self.fit_inverse_transform and self.kernel == "precomputed":
            raise ValueError("Cannot fit_inverse_transform with a precomputed kernel.")
        if self.fit_inverse_transform:
            core.require_pre_image_memory(min(rows, self.n_landmarks or rows), cols)
        self.gamma_ = 1 / cols if self.gamma is None else self.gamma
        return describe_kernel(
            self.kernel, self.gamma_, self.degree, self.coef0, self.kernel_params
        )

    def _fit(self, X: Matrix, context: Context) -> None:
        kernel = self._describe_kernel(*X.shape)
        options = self._parameters(
            "n_components", "eigen_solver", "tol", "max_iter", "remove_zero_eig", "max_memory"
        )
        model = kernel | core.fit_kernel_pca(
            X, with_function(kernel) | options | landmark_options(self), context
        )
        self._finish(kept_rows(X, model), model, kept_rows(model["embedding"], model), context)
        if len(model["landmarks"]):
            self.eigenvectors_ = like(X, model["embedding"] * self._unit_scales())

    def _fits_on_workers(self) -> bool:
        return self.n_landmarks is not None

    def _fit_distributed(self, X: Any, context: Context) -> None:
        if self.n_landmarks is None:
            raise TypeError("On a Dask array, KernelPCA needs n_landmarks. Or fit it on a sample.")
        landmarks, rows = landmark_rows_of_dask(self, X)
        kernel = self._describe_kernel(*rows.shape)
        spectrum = spectrum_on_dask(self, X, rows, kernel, core.kernel_pca_basis, context)
        if self.remove_zero_eig or self.n_components is None:
            positive = spectrum["eigenvalues"] > 0
            names = ("eigenvalues", "eigenvectors", "offsets")
            spectrum |= {name: spectrum[name][..., positive] for name in names}
        model = kernel | spectrum | {"landmarks": landmarks}
        self._finish(
            rows,
            model,
            core.kernel_pca_transform(rows, with_function(model), rows, context),
            context,
        )
        self.eigenvectors_ = self._transform_lazily(X) * self._unit_scales()

    def _finish(self, rows: Matrix, model: Fields, places: Array, context: Context) -> None:
        """Keeps the rows that new ones are compared with, whose coordinates are `places`."""
        if self.fit_inverse_transform:
            model |= core.fit_pre_image(rows, places, with_function(model), self.alpha, context)
            model["anchors"] = places
            self.dual_coef_ = like(rows, model["coefficients"])
            self.X_transformed_fit_ = like(rows, places)
        self.landmark_indices_ = model["landmarks"]
        self._adopt(rows, model, context)
        if self.kernel == "precomputed":
            self.X_fit_ = own_copy(rows) if self.copy_X else rows
        else:
            self.X_fit_ = self._training

    def _adopt(self, X: Matrix, model: Fields, context: Context) -> None:
        self.eigenvalues_ = like(X, model["eigenvalues"])
        self.eigenvectors_ = like(X, model["eigenvectors"])
        # A precomputed training kernel plays no part in `transform`.
        rows = np.empty((0, 0)) if model["kernel"] == "precomputed" else X
        self._keep(rows, model, context, borrow=not self.copy_X)

    def _unit_scales(self) -> Array:
        """What turns the training rows' coordinates into eigenvectors."""
        values = self._model["eigenvalues"]
        return np.where(values > 0, values, np.inf) ** -0.5

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self.kernel == "precomputed"
        return tags
