"""Running programs that import scikit-learn, unedited."""

import subprocess
import sys

import joblib
import lowdim
import pytest
import sklearn.decomposition
import sklearn.manifold
import sklearn.neighbors
from helpers import run_python

REPORT = (
    "import sys; from sklearn.decomposition import PCA; from sklearn.manifold import TSNE; "
    "print(PCA.__module__.split('.')[0], TSNE.__module__.split('.')[0], __name__, sys.argv[1:])"
)


@pytest.fixture(autouse=True)
def unpatched_afterwards():
    yield
    lowdim.unpatch_sklearn()


def test_patching_and_unpatching():
    original, backend = sklearn.manifold.TSNE, joblib.parallel.BACKENDS["loky"]
    lowdim.patch_sklearn()
    lowdim.patch_sklearn()
    assert (sklearn.manifold.TSNE, sklearn.decomposition.PCA) == (lowdim.TSNE, lowdim.PCA)
    lowdim.unpatch_sklearn("TSNE")
    assert (original, lowdim.PCA) == (sklearn.manifold.TSNE, sklearn.decomposition.PCA)
    lowdim.unpatch_sklearn()
    assert sklearn.decomposition.PCA is not lowdim.PCA
    assert joblib.parallel.BACKENDS["loky"] is backend


@pytest.mark.parametrize("names", [("PCA", "smacof"), (["PCA", "smacof"],)])
def test_only_the_named_ones_are_patched(names):
    lowdim.patch_sklearn(*names)
    assert sklearn.decomposition.PCA is lowdim.PCA
    assert sklearn.manifold.smacof is lowdim.manifold.smacof
    assert sklearn.manifold.TSNE is not lowdim.TSNE


def test_the_graph_methods_and_truncated_svd_are_patched():
    lowdim.patch_sklearn()
    assert sklearn.neighbors.KNeighborsTransformer is lowdim.KNeighborsTransformer
    assert sklearn.manifold.SpectralEmbedding is lowdim.SpectralEmbedding
    assert sklearn.manifold.spectral_embedding is lowdim.spectral_embedding
    assert sklearn.decomposition.TruncatedSVD is lowdim.TruncatedSVD


def test_an_unknown_name_patches_nothing():
    with pytest.raises(ValueError, match=r"cannot replace 'NMF'.*TSNE"):
        lowdim.patch_sklearn("PCA", "NMF")
    lowdim.patch_sklearn([])
    assert sklearn.decomposition.PCA is not lowdim.PCA


def test_the_patch_reaches_joblibs_workers_and_leaves_them(tmp_path):
    (tmp_path / "task.py").write_text(
        "from sklearn.decomposition import PCA, KernelPCA\n"
        "def owners(): return [cls.__module__.split('.')[0] for cls in (PCA, KernelPCA)]"
    )
    program = """
        import joblib, lowdim, task
        def show(): print(*joblib.Parallel(2)([joblib.delayed(task.owners)()])[0])
        show()
        lowdim.patch_sklearn("PCA")
        show()
        lowdim.unpatch_sklearn()
        show()
    """
    lines = run_python(code=program, cwd=tmp_path).stdout.splitlines()
    assert lines == ["sklearn sklearn", "lowdim sklearn", "sklearn sklearn"]


@pytest.mark.parametrize(
    ("command", "owners"),
    [
        (["folder/script.py"], "lowdim lowdim"),
        (["--only", "TSNE,MDS", "-m", "folder.report"], "sklearn lowdim"),
        (["-c", REPORT], "lowdim lowdim"),
    ],
    ids=["script", "module", "code"],
)
def test_running_an_unedited_program(command, owners, tmp_path):
    (tmp_path / "folder").mkdir()
    (tmp_path / "folder/report.py").write_text(REPORT)
    (tmp_path / "folder/sibling.py").touch()
    (tmp_path / "folder/script.py").write_text(f"import sibling; {REPORT}")
    arguments = ["--", "--help", "-m", "--only", "x"]
    done = run_python("-m", "lowdim", *command, *arguments, cwd=tmp_path)
    assert done.stdout == f"{owners} __main__ {arguments}\n"


def test_a_program_that_is_not_there():
    command = [sys.executable, "-m", "lowdim", "-m", "no_such_module"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 2 and "no module named no_such_module" in done.stderr


@pytest.fixture
def with_umap(tmp_path):
    """A folder with a stand-in for umap-learn, which takes seconds to import."""
    (tmp_path / "umap").mkdir()
    (tmp_path / "umap/__init__.py").write_text("from .umap_ import UMAP")
    (tmp_path / "umap/umap_.py").write_text("class UMAP: pass")
    return tmp_path


@pytest.mark.parametrize(("only", "owner"), [([], "lowdim"), (["--only", "PCA"], "umap")])
def test_an_unedited_program_gets_lowdims_umap_when_it_imports_one(only, owner, with_umap):
    program = (
        "import sys, importlib.util, importlib.resources; importlib.util.find_spec('umap'); "
        "assert 'umap' not in sys.modules; from umap import UMAP; print(UMAP.__module__); "
        "assert importlib.resources.files('umap').joinpath('umap_.py').is_file()"
    )
    done = run_python("-m", "lowdim", *only, "-c", program, cwd=with_umap)
    assert done.stdout.startswith(owner)


def test_umap_is_patched_only_by_name_and_can_be_restored(with_umap):
    program = """
        import joblib, lowdim
        def owner():
            import umap
            return umap.UMAP.__module__.split(".")[0]
        lowdim.patch_sklearn("UMAP")
        lowdim.unpatch_sklearn()
        lowdim.patch_sklearn()
        print(owner())
        lowdim.patch_sklearn("UMAP")
        lowdim.patch_sklearn("UMAP")
        print(owner(), *joblib.Parallel(2)([joblib.delayed(owner)()]))
        lowdim.unpatch_sklearn()
        print(owner())
    """
    assert run_python(code=program, cwd=with_umap).stdout == "umap\nlowdim lowdim\numap\n"
