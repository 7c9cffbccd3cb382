"""The local dimension of a point cloud."""

from typing import ClassVar

import numpy as np

from .._estimator.base import Estimator
from .._estimator.input import as_matrix, like
from .._estimator.rules import N_JOBS, NONE, POSITIVE, Rule, one_of, whole
from .._estimator.types import Array, Context, Matrix, MatrixLike
from .._runtime.dispatch import core
from .._runtime.progress import running


class LocalPCA(Estimator):
    """Finds where a point cloud is locally a line, a sheet or a solid.

    Each point and its neighbours get a PCA. The point's dimension is the number of axes before the
    largest fall in standard deviation.

    Parameters
    ----------
    radius : float or "auto", default="auto"
        The sphere around each point. "auto" takes each body of the cloud alone, such as a sheet and
        its substrate, and sizes its sphere from `lattice_period` or the spacing of neighbours.
    n_neighbors : int or None, default=None
        Take this many nearest neighbours instead; with a numeric `radius`, those within it.
    cell : array or None, default=None
        A periodic box: its edge vectors as rows, or the lengths of a rectangular one. A zero edge
        is a direction that does not repeat.
    n_components : int or None, default=None
        How many axes to keep per point. None keeps all, up to 16. It does not affect `dimension_`.
    n_jobs : int or None, default=None
        The most threads to use; None uses all that the process may.

    Attributes
    ----------
    dimension_ : ndarray of shape (n_samples,)
        0 for a point with fewer than two neighbours.
    explained_variance_ : ndarray of shape (n_samples, n_components)
    components_ : ndarray of shape (n_samples, n_components, n_features)
        Each point's axes as rows. For a sheet in space, ``components_[:, 2]`` is the normal.
    radius_ : float
        The radius used, or the largest among the bodies; infinity with only `n_neighbors`.
    n_features_in_ : int
    feature_names_in_ : ndarray of str
    """

    _rules: ClassVar[dict[str, Rule]] = {
        "radius": POSITIVE | one_of("auto"),
        "n_neighbors": whole(1) | NONE,
        "cell": Rule("an array of lengths or edge vectors", lambda v: np.ndim(v) in (1, 2)) | NONE,
        "n_components": whole(1) | NONE,
        "n_jobs": N_JOBS,
    }

    def __init__(
        self,
        radius: float | str = "auto",
        n_neighbors: int | None = None,
        cell: MatrixLike | None = None,
        *,
        n_components: int | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.radius = radius
        self.n_neighbors = n_neighbors
        self.cell = cell
        self.n_components = n_components
        self.n_jobs = n_jobs

    def fit_predict(self, X: MatrixLike, y: object = None) -> Array:
        """Return the dimension at each row of `X`."""
        return self.fit(X).dimension_

    def _fit(self, X: Matrix, context: Context) -> None:
        radius = None if isinstance(self.radius, str) else self.radius
        options = core.LocalPcaOptions(
            radius=radius, n_neighbors=self.n_neighbors, n_components=self.n_components
        )
        if self.cell is not None:
            cell: Array = np.ma.filled(np.ma.asarray(self.cell, dtype=float), np.nan)
            options = options.replace(cell=np.diag(cell) if cell.ndim == 1 else cell)
        result = core.local_pca(X, options, context)
        self.dimension_ = result.dimension.copy()
        self.radius_ = result.radius
        self.explained_variance_ = like(X, result.explained_variance)
        self.components_ = like(X, result.components).reshape(X.shape[0], -1, X.shape[1])


def lattice_period(X: MatrixLike, *, n_jobs: int | None = None) -> Array:
    """Return the distance after which the points' density repeats along each axis, or NaN.

    It comes from a Fourier transform of the positions. This is the spacing of the planes of atoms,
    so a face-centred cubic crystal gives half its lattice constant.
    """
    X = as_matrix(X)
    with running("lattice_period", n_jobs) as context:
        return core.lattice_period(X, context)
