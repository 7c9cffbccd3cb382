import numpy as np
import pytest
import scipy.sparse as sp
from helpers import assert_close, assert_orthonormal, orthogonal, with_singular_values
from hypothesis import given
from hypothesis import strategies as st
from lowdim.linalg import eig, eigh, krylov_eigh, randomized_svd, svd
from scipy.sparse.linalg import aslinearoperator
from sklearn.utils.extmath import randomized_svd as their_randomized_svd

EPS = np.finfo(float).eps
SPECTRA = {
    "spread": lambda n: np.linspace(-3, 2, n),
    "clustered": lambda n: 1 + 1e-13 * np.arange(n) + np.arange(n) % 3,
    "repeated": lambda n: np.arange(n) % 4 - 1.0,
    "graded": lambda n: np.logspace(0, -30, n),
    "rank one": lambda n: np.eye(n)[0],
    "zero": np.zeros,
}


def with_spectrum(values, rng):
    Q = orthogonal(len(values), rng)
    A = Q * values @ Q.T
    return (A + A.T) / 2


def assert_eigenpairs(A, values, vectors):
    n, k = vectors.shape
    bound = 4 * (n + 4) * EPS
    exact = np.linalg.eigvalsh(A)[::-1]
    norm = np.abs(exact).max()
    assert np.abs(values - exact[:k]).max() <= bound * norm
    assert np.abs(A @ vectors - vectors * values).max() <= bound * norm
    assert_orthonormal(vectors, bound)


@pytest.mark.parametrize("n", [1, 2, 32, 33, 97, 700])
@pytest.mark.parametrize("spectrum", SPECTRA)
def test_eigh_is_backward_stable(spectrum, n, rng):
    A = with_spectrum(SPECTRA[spectrum](n), rng)
    assert_eigenpairs(A, *eigh(A))
    values, vectors = eigh(A, k=(n + 2) // 3)
    assert len(values) == (n + 2) // 3
    assert_eigenpairs(A, values, vectors)


def test_eigh_on_structured_matrices():
    def tridiagonal(diagonal, off):
        return np.diag(diagonal) + np.diag(off, 1) + np.diag(off, -1)

    wilkinson = np.abs(np.arange(-10.0, 11))
    glued = tridiagonal(np.tile(wilkinson, 10), np.tile(np.r_[np.ones(20), 1e-9], 10)[:-1])
    grades = np.logspace(0, -200, 150)
    for A in (
        glued,
        tridiagonal(np.full(300, 2.0), -np.ones(299)),
        tridiagonal(np.zeros(201), np.ones(200)),
        tridiagonal(grades, grades[1:]),
        np.diag(np.arange(100.0)),
        np.ones((130, 130)),
    ):
        assert_eigenpairs(A, *eigh(A))


@given(st.integers(1, 120), st.integers(0, 999), st.sampled_from([1e-290, 1e-18, 1, 1e18, 1e290]))
def test_eigh_at_any_scale(n, seed, scale):
    A = np.random.default_rng(seed).normal(size=(n, n))
    values, vectors = eigh((A + A.T) * scale)
    assert_eigenpairs(A + A.T, values / scale, vectors)
    assert (vectors[np.abs(vectors).argmax(0), np.arange(n)] > 0).all()


@pytest.mark.parametrize(
    ("A", "k", "cause"),
    [
        ([[1, 2], [3, 4]], None, r"symmetric, but A\[0, 1\] is 2 and A\[1, 0\] is 3"),
        ([[1, 2, 3]], None, "square"),
        ([[1, np.nan], [np.nan, 1]], None, "NaN"),
        (np.eye(2), 3, "k must be between 1 and 2"),
    ],
)
def test_eigh_refuses(A, k, cause):
    with pytest.raises(ValueError, match=cause):
        eigh(A, k)


@pytest.mark.parametrize("block_size", [None, 1, 2, 3])
@pytest.mark.parametrize(
    "top",
    [
        [9, 8, 7, 6],
        [5] * 11 + [4],
        [7, 7, 7, 5, 5, 5, 5, 5, 5, 3],
        [2 + 1e-12 * i for i in range(9)] + [1.5],
    ],
)
def test_krylov_finds_every_repeat(top, block_size, rng):
    # The large negative values would win if pairs were ranked by magnitude.
    A = with_spectrum(np.r_[top, rng.uniform(-20, 1, 400)], rng)
    assert_eigenpairs(A, *krylov_eigh(A, len(top), block_size=block_size))


@pytest.mark.parametrize("diagonal", [np.zeros(300), np.ones(300), np.r_[3, 2, np.zeros(298)]])
def test_krylov_survives_rank_deficiency(diagonal, rng):
    for A in (np.diag(diagonal), with_spectrum(diagonal, rng)):
        assert_eigenpairs(A, *krylov_eigh(A, 6))


def test_krylov_takes_operators_and_never_returns_unconverged():
    n = 600
    A = sp.diags_array([-np.ones(n - 1), np.full(n, 2.0), -np.ones(n - 1)], offsets=[-1, 0, 1])
    exact = 2 - 2 * np.cos(np.pi * np.arange(n, n - 3, -1) / (n + 1))
    assert_close(krylov_eigh(aslinearoperator(A), 3)[0], exact, 1e-13)
    with pytest.raises(RuntimeError, match="did not converge"):
        krylov_eigh(A, 3, max_iter=1)
    with pytest.raises(ValueError, match="symmetric"):
        krylov_eigh(sp.triu(A), 3)


@pytest.mark.parametrize("full", [False, True])
@pytest.mark.parametrize("shape", [(1, 1), (1, 7), (7, 1), (60, 60), (300, 90), (50, 170)])
@pytest.mark.parametrize("spectrum", ["spread", "repeated", "graded", "rank one", "zero"])
def test_svd_is_backward_stable(spectrum, shape, full, rng):
    k = min(shape)
    A = with_singular_values(SPECTRA[spectrum](k), *shape, rng)
    U, s, Vt = svd(A, full_matrices=full)
    expected = np.linalg.svd(A, full_matrices=full)
    assert (U.shape, Vt.shape) == (expected[0].shape, expected[2].shape)
    assert_close(s, expected[1], 1e-14)
    assert_close(U[:, :k] * s @ Vt[:k], A, 1e-13)
    assert_orthonormal(U)
    assert_orthonormal(Vt.T)


@pytest.mark.parametrize("form", [np.asarray, np.asfortranarray, sp.csr_array, np.float32])
@pytest.mark.parametrize("shape", [(900, 150), (150, 900)])
def test_randomized_svd_is_as_accurate_as_scikit_learns(shape, form, rng):
    exact = 1 / np.arange(1, 151)
    A = with_singular_values(exact, *shape, rng)
    U, s, Vt = randomized_svd(form(A), 20, n_iter=3)
    theirs = their_randomized_svd(A, 20, n_iter=3, random_state=0)[1]
    assert np.abs(s - exact[:20]).sum() < 3 * np.abs(theirs - exact[:20]).sum()
    assert_close(U.T @ A @ Vt.T, np.diag(s), 1e-5)
    assert_orthonormal(U, 1e-5)
    assert_orthonormal(Vt.T, 1e-5)


def test_randomized_svd_resolves_steep_and_deficient_spectra(rng):
    exact = np.logspace(0, -12, 13)
    U, s, _ = randomized_svd(with_singular_values(exact, 200, 80, rng), 16)
    assert_close(s, np.r_[exact, 0, 0, 0], 1e-14)
    assert_orthonormal(U)


def test_eig(rng):
    values, vectors = eig([[2, 0, -2], [1, 1, -2], [0, 0, 1]])
    assert_close(values, [2, 1, 1])
    assert_close(np.abs(vectors[:, 0]), np.array([1, 1, 0]) / np.sqrt(2))
    A = rng.normal(size=(60, 60))
    values, vectors = eig(A)
    np.testing.assert_allclose(A @ vectors, vectors * values, atol=1e-12)
    np.testing.assert_allclose(values, np.sort(np.linalg.eigvals(A))[::-1], atol=1e-11)
