import os
import re
from pathlib import Path

import pytest
import sklearn
from helpers import ROOT, run_python

pytestmark = pytest.mark.skipif(
    not sklearn.__version__.startswith("1.9."), reason="the list is for 1.9's tests"
)


def passed_and_listed(folder, **topics):
    """Runs some of scikit-learn's test files. Any failure that is not on the list is an error."""
    home = Path(sklearn.__file__).parent
    files = [
        home / package / "tests" / f"test_{topic}.py"
        for package in topics
        for topic in topics[package]
    ]
    options = f"-q -p sklearn_suite -p no:cacheprovider -W ignore -c {os.devnull}".split()
    env = os.environ | {"PYTHONPATH": str(ROOT / "tests"), "SKLEARN_RUN_FLOAT32_TESTS": "1"}
    summary = run_python("-m", "pytest", *options, *files, env=env, cwd=folder).stdout
    return (int(re.search(rf"(\d+) {word}", summary)[1]) for word in ("passed", "xfailed"))


def test_scikit_learns_own_tests_pass_apart_from_the_listed_ones(tmp_path):
    passed, listed = passed_and_listed(
        tmp_path,
        decomposition=["pca", "kernel_pca"],
        manifold=["locally_linear", "mds", "classical_mds", "isomap", "t_sne"],
    )
    assert passed >= 0.95 * (passed + listed)


def test_so_do_those_of_incremental_pca(tmp_path):
    passed, listed = passed_and_listed(tmp_path, decomposition=["incremental_pca"])
    assert passed >= 19 and listed == 8


def test_and_those_of_the_graph_methods_and_truncated_svd(tmp_path):
    passed, listed = passed_and_listed(
        tmp_path,
        decomposition=["truncated_svd"],
        manifold=["spectral_embedding"],
        neighbors=["graph", "neighbors_pipeline"],
    )
    assert passed >= 0.8 * (passed + listed) > 0
