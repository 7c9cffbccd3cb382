"""A pytest plugin that runs scikit-learn's own test files on lowdim's classes and functions."""

import re

import lowdim
import pytest
import sklearn.manifold._mds

PRIVATE = "uses a private name"
ROUNDING = "pins rounding"
#: Tests that must fail, by a pattern for the start of their names. docs/scikit-learn.md says more.
EXPECTED_FAILURES = {
    "test_pca_svd_solver_auto": PRIVATE,
    "test_normalized_stress_auto": PRIVATE,
    "test_n_iter_without_progress": PRIVATE,
    r"test_tsne_with_different_distance_metrics\[\w+-cosine": f"{ROUNDING}: float32 distances",
    "test_future_warning_init_and_metric": "pins deprecation warnings",
    r"test_pca_score\[": "pins a wrong answer: that whitening changes the likelihood",
    "test_precomputed_kernel_not_psd": "pins a wrong answer: an error for an indefinite kernel",
    "test_singular_matrix": "pins a wrong answer: an error for duplicate rows",
    "test_sparse_pca_solver_error": "pins a wrong answer: an error for valid sparse input",
    r"test_incremental_pca_sparse\[": "pins a refusal: of a sparse batch",
    "test_incremental_pca_validation": "pins a refusal: of a first batch with few rows",
    "test_incremental_pca_set_params": "pins a refusal: of fewer components in mid-stream",
    "test_tsne_with_mahalanobis_distance": "pins a wrong answer: an error for the default scale",
    r"test_too_many_components\[arpack-55": "pins a refusal: of as many components as columns",
    r"test_singular_values_expected\[\d+-randomized": "pins which side the sketch is made on",
    "test_fallback_amg": "pins a warning of a solver that is not used",
    "test_error_pyamg_not_available": "pins a refusal: of a solver whose package is missing",
    "test_spectral_eigen_tol_auto": "pins a call of SciPy's solvers",
}
#: Rounding decides these. One compares a stress of 1e-31 to seven digits, and the other orders two
#: equal scores from unseeded fits.
MAY_FAIL = ("test_returned_stress", "test_pca_score[randomized")


def pytest_configure():
    lowdim.patch_sklearn()
    # Its tests of MDS reach these two through the private module.
    sklearn.manifold._mds.MDS = lowdim.MDS
    sklearn.manifold._mds.smacof = lowdim.manifold.smacof


def pytest_collection_modifyitems(items):
    for item in items:
        if item.name.startswith(MAY_FAIL):
            item.add_marker(pytest.mark.xfail(reason=ROUNDING, strict=False))
            continue
        for pattern, reason in EXPECTED_FAILURES.items():
            if re.match(pattern, item.name):
                item.add_marker(pytest.mark.xfail(reason=reason, strict=True))
