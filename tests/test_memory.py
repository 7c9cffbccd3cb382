"""Work that cannot fit in memory is refused, with its size."""

import sys

import lowdim
import numpy as np
import pytest
import scipy.sparse as sp
from helpers import run_python


@pytest.mark.parametrize(
    "model",
    [
        lowdim.Isomap(),
        lowdim.MDS(),
        lowdim.ClassicalMDS(metric="cosine"),
        lowdim.KernelPCA(kernel="rbf"),
        lowdim.KernelPCA(2, kernel="rbf", fit_inverse_transform=True),
        lowdim.TSNE(method="exact"),
        lowdim.LLE(eigen_solver="dense"),
    ],
)
def test_work_beyond_the_memory_is_refused_before_it_starts(model, rng):
    with (
        lowdim.profile() as seconds,
        pytest.raises(MemoryError, match=r"needs \d+\.\d GB.*landmark"),
    ):
        model.fit(rng.random((3_000_000, 2)))
    assert list(seconds) == ["input"]


def sparse_eye(n, d):
    return sp.csr_array((np.arange(1.0, n + 1), np.arange(n), np.arange(n + 1)), (n, d))


@pytest.mark.parametrize(
    "work",
    [
        lambda: lowdim.PCA().fit(sparse_eye(20_000, 3_000_000)),
        lambda: lowdim.PCA(1).fit(sparse_eye(3, 10**6)).inverse_transform(np.ones((10**6, 1))),
        lambda: lowdim.ClassicalMDS(10**6).fit(sparse_eye(10**6, 10**6)),
        lambda: lowdim.TSNE(perplexity=10**5, neighbors="exact").fit(np.arange(1e6)[:, None]),
        lambda: lowdim.UMAP(10**5).fit(np.arange(1e6)[:, None]),
        lambda: lowdim.UMAP(n_components=10**6).fit(np.arange(1e6)[:, None]),
        lambda: lowdim.linalg.eig(sparse_eye(10**6, 10**6)),
        lambda: lowdim.linalg.randomized_svd(sparse_eye(10**6, 10**6), 10**5),
    ],
)
def test_other_large_arrays_are_refused_with_their_size(work):
    with pytest.raises(MemoryError, match=r"needs \d+\.\d GB"):
        work()


@pytest.mark.skipif(sys.platform != "linux", reason="needs a limit on the address space")
def test_a_radius_graph_is_refused_as_it_outgrows_the_memory():
    code = """
        import re, resource, numpy as np, lowdim
        X = np.random.default_rng(0).random((30_000, 2))
        lowdim.graph.neighbor_graph(X, 5)
        used = 1024 * int(re.search(r"VmSize:\\s*(\\d+)", open("/proc/self/status").read())[1])
        resource.setrlimit(resource.RLIMIT_AS, [used + 10**9] * 2)
        try:
            lowdim.graph.neighbor_graph(X, radius=2, n_jobs=2)
        except MemoryError as error:
            print(error)
    """
    assert "smaller radius" in run_python(code=code).stdout
