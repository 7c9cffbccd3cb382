"""The solvers that the methods are built on. Values descend, and vectors have fixed signs.

Each function takes `n_jobs`, the most threads to use.
"""

from typing import Any

import numpy as np

from ._estimator.input import as_matrix, like
from ._estimator.rules import FLAG, NONE, at_least, draw_seed, one_of, whole
from ._estimator.types import Array, MatrixLike, Seed
from ._runtime.dispatch import core
from ._runtime.progress import running

__all__ = ["eig", "eigh", "krylov_eigh", "randomized_svd", "svd"]


def eigh(A: MatrixLike, k: int | None = None, *, n_jobs: int | None = None) -> tuple[Array, Array]:
    """Return the eigenvalues of a symmetric matrix, descending, and its eigenvectors as columns.

    With `k`, only the k largest by value. An asymmetric matrix is an error.
    """
    (whole(1) | NONE).check("k", k)
    A = as_matrix(A, "A")
    with running("eigh", n_jobs) as context:
        values, vectors = core.eigh(A, k, context)
    return like(A, values), like(A, vectors)


def krylov_eigh(
    A: Any,
    k: int,
    *,
    tol: float = 0.0,
    block_size: int | None = None,
    max_iter: int = 1000,
    n_jobs: int | None = None,
) -> tuple[Array, Array]:
    """Return the `k` largest eigenpairs, by value, of a symmetric operator.

    `A` is anything with a `shape` and ``A @ X``: an array, a sparse matrix or a SciPy
    `LinearOperator`. Repeated eigenvalues are found whatever the `block_size`. If the residuals are
    not below `tol` (0 means machine precision) after `max_iter` restarts, it raises RuntimeError.
    """
    whole(1).check("k", k)
    at_least(0).check("tol", tol)
    (whole(1) | NONE).check("block_size", block_size)
    whole(0).check("max_iter", max_iter)
    if not hasattr(A, "matmat"):
        A = as_matrix(A, "A")
    if A.shape[0] != A.shape[1]:
        raise ValueError(f"A must be square, not {A.shape[0]} x {A.shape[1]}")
    options = core.KrylovOptions(tolerance=tol, block_size=block_size or 0, max_restarts=max_iter)
    with running("krylov_eigh", n_jobs) as context:
        return core.krylov_eigh(lambda X: np.asarray(A @ X), A.shape[0], k, options, context)


def eig(A: MatrixLike) -> tuple[Array, Array]:
    """Return the eigenvalues of a square matrix, by descending real part, and unit eigenvectors.

    Both are real if all the eigenvalues are, and complex otherwise.
    """
    A = as_matrix(A, "A")
    with running("eig", 1) as context:
        values, vectors = core.eig(A, context)
    if values.imag.any():
        return values, vectors
    return like(A, values.real.copy()), like(A, vectors.real.copy())


def svd(
    A: MatrixLike, full_matrices: bool = False, *, n_jobs: int | None = None
) -> tuple[Array, Array, Array]:
    """Return U, s and Vt with ``A = U @ diag(s) @ Vt``; U and Vt are square if `full_matrices`."""
    FLAG.check("full_matrices", full_matrices)
    A = as_matrix(A, "A")
    with running("svd", n_jobs) as context:
        U, s, V = core.svd(A, full_matrices, context)
    return like(A, U), like(A, s), like(A, V.T)


def randomized_svd(
    A: MatrixLike,
    n_components: int,
    *,
    n_oversamples: int = 10,
    n_iter: int | str = "auto",
    random_state: Seed = 0,
    n_jobs: int | None = None,
) -> tuple[Array, Array, Array]:
    """Return approximate leading U, s and Vt of a dense or sparse matrix.

    More `n_oversamples` and power iterations (`n_iter`) make the trailing values more accurate.
    "auto" is 7 iterations when under a tenth of the values are wanted, and 4 otherwise.
    """
    whole(1).check("n_components", n_components)
    whole(0).check("n_oversamples", n_oversamples)
    (whole(0) | one_of("auto")).check("n_iter", n_iter)
    A = as_matrix(A, "A")
    options = core.RandomizedOptions(
        n_oversamples=n_oversamples,
        n_iter=None if isinstance(n_iter, str) else n_iter,
        seed=draw_seed(random_state),
    )
    with running("randomized_svd", n_jobs) as context:
        U, s, V = core.randomized_svd(A, n_components, options, context)
    return like(A, U), like(A, s), like(A, V.T)
