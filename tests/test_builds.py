"""The builds of the core: for each instruction set, without OpenMP, and without the GIL."""

import os
import pickle
import runpy
import sysconfig

import numpy as np
import pytest
from helpers import ESTIMATORS, assert_close, run_python, sheet
from lowdim._runtime import dispatch
from lowdim._runtime.dispatch import core, usable_levels
from scipy.spatial.distance import pdist
from sklearn.base import clone

NOISE = 0.01 * np.random.default_rng(0).normal(size=(650, 20))
X = np.pad(sheet(650)[0], [(0, 0), (0, 17)]) + NOISE


@pytest.mark.parametrize("level", usable_levels())
def test_every_instruction_set_gives_the_same_answers(level, tmp_path):
    (tmp_path / "in").write_bytes(pickle.dumps((ESTIMATORS, X[:600])))
    code = """
        import pickle, pathlib, lowdim
        lowdim.show_config()
        models, X = pickle.loads(pathlib.Path("in").read_bytes())
        pathlib.Path("out").write_bytes(pickle.dumps({k: m.fit(X) for k, m in models.items()}))
    """
    assert (
        f"instruction set: {level}"
        in run_python(code=code, cwd=tmp_path, env=os.environ | {"LOWDIM_ISA": level}).stdout
    )
    for name, theirs in pickle.loads((tmp_path / "out").read_bytes()).items():
        ours = clone(theirs).fit(X[:600])
        if name == "tsne":
            assert_close(theirs.kl_divergence_, ours.kl_divergence_, 0.1)
        elif name == "umap":
            assert_close(theirs.graph_.toarray(), ours.graph_.toarray(), 1e-6)
            assert_close(pdist(theirs.embedding_), pdist(ours.embedding_), 0.2)
        else:
            assert_close(theirs.transform(X[600:]), ours.transform(X[600:]), 1e-6)


@pytest.mark.parametrize(("has_openmp", "cpus"), [(True, 2), (False, 1), (False, 2)])
def test_a_build_without_openmp_says_so_where_it_matters(has_openmp, cpus, monkeypatch, recwarn):
    monkeypatch.setattr(core, "has_openmp", has_openmp)
    monkeypatch.setattr("joblib.cpu_count", lambda: cpus)
    monkeypatch.delattr(os, "register_at_fork", raising=False)
    runpy.run_path(dispatch.__file__, {"__package__": dispatch.__package__}, dispatch.__name__)
    told = any("brew install libomp" in str(warning.message) for warning in recwarn)
    assert told == (not has_openmp and cpus > 1)


@pytest.mark.skipif(not sysconfig.get_config_var("Py_GIL_DISABLED"), reason="needs free threading")
def test_the_gil_stays_off():
    code = "import sys, lowdim; lowdim.PCA(1).fit([[0], [1]]); print(sys._is_gil_enabled())"
    assert run_python(code=code).stdout == "False\n"


def test_an_unknown_instruction_set_is_refused():
    with pytest.raises(AssertionError, match="LOWDIM_ISA is 'mmx'"):
        run_python(code="import lowdim", env=os.environ | {"LOWDIM_ISA": "mmx"})
