import os
import re
from pathlib import Path

import pytest
import sklearn
from helpers import ROOT, run_python

TOPICS = {
    "decomposition": ["pca", "kernel_pca"],
    "manifold": ["locally_linear", "mds", "classical_mds", "isomap", "t_sne"],
}


@pytest.mark.skipif(
    not sklearn.__version__.startswith("1.9."), reason="the list is for 1.9's tests"
)
def test_scikit_learns_own_tests_pass_apart_from_the_listed_ones(tmp_path):
    home = Path(sklearn.__file__).parent
    files = [
        home / package / "tests" / f"test_{topic}.py"
        for package in TOPICS
        for topic in TOPICS[package]
    ]
    options = f"-q -p sklearn_suite -p no:cacheprovider -W ignore -c {os.devnull}".split()
    env = os.environ | {"PYTHONPATH": str(ROOT / "tests"), "SKLEARN_RUN_FLOAT32_TESTS": "1"}
    summary = run_python("-m", "pytest", *options, *files, env=env, cwd=tmp_path).stdout
    passed, failed = (
        int(re.search(rf"(\d+) {word}", summary)[1]) for word in ("passed", "xfailed")
    )
    assert passed >= 0.95 * (passed + failed)
