"""Fits and transforms on a real cluster of worker processes."""

import logging
import os
import pickle
import signal

import dask
import dask.array as da
import dask.dataframe as dd
import lowdim
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
import xarray
from distributed import Client, LocalCluster
from helpers import (
    ESTIMATORS,
    PROJECTIONS,
    assert_close,
    assert_close_up_to_signs,
    sheet,
    with_singular_values,
)
from lowdim._estimator import dask_summary
from lowdim._runtime.dispatch import core
from scipy.spatial.distance import pdist
from sklearn.base import clone

ROWS = (70, 0, 1, 200, 0, 129)


@pytest.fixture(scope="module", autouse=True)
def client():
    options = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": logging.CRITICAL}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster,
        Client(cluster) as client,
    ):
        yield client


def uneven(X):
    return da.from_array(X, chunks=(ROWS, (2, X.shape[1] - 2)))


@pytest.mark.parametrize(
    "model",
    [
        lowdim.PCA(3),
        lowdim.PCA(0.8, whiten=True),
        lowdim.PCA("mle", svd_solver="full"),
        lowdim.PCA(3, svd_solver="arpack"),
        lowdim.IncrementalPCA(3),
    ],
    ids=repr,
)
def test_pca_equals_the_in_memory_fit(model, rng):
    X = rng.normal(size=(400, 9)) * [9, 7, 5, 1, 1, 1, 1, 1, 1] + 1e5
    ours, expected = clone(model), clone(model).fit(X)
    lazy = ours.fit_transform(uneven(X))
    assert lazy.chunks[0] == ROWS
    assert_close(lazy.compute(), expected.transform(X), 1e-9)
    for name in ("explained_variance_ratio_", "noise_variance_", "mean_"):
        assert_close(getattr(ours, name), getattr(expected, name), 1e-9)


def test_small_components_sparse_blocks_and_unknown_sizes(rng):
    X = with_singular_values(np.logspace(0, -10, 6), 400, 8, rng)
    blocks = uneven(X).rechunk({1: -1})
    for form in (blocks, blocks.map_blocks(sp.csr_array), blocks[blocks[:, 0] < np.inf]):
        np.testing.assert_allclose(
            lowdim.PCA(6).fit(form).singular_values_,
            lowdim.PCA(6).fit(X).singular_values_,
            rtol=1e-4,
        )


@pytest.mark.filterwarnings("ignore:Sending large graph")
@pytest.mark.parametrize(("solver", "k"), [("auto", 3), ("auto", 0.9), ("randomized", 3)])
def test_wide_data(solver, k, rng):
    X = with_singular_values(0.6 ** np.arange(40), 400, 4200, rng)
    blocks = uneven(X).persist()
    model = lowdim.PCA(k, svd_solver=solver, random_state=0).fit(blocks)
    assert_close(model.components_, lowdim.PCA(3).fit(X).components_, 1e-9)


@pytest.mark.parametrize("count", [60, 400])
@pytest.mark.parametrize(
    "model",
    [
        lowdim.KernelPCA(2, kernel="rbf", fit_inverse_transform=True),
        lowdim.ClassicalMDS(metric="manhattan"),
        lowdim.ClassicalMDS(metric="seuclidean"),
    ],
    ids=repr,
)
def test_landmark_fits_equal_the_in_memory_ones(model, count):
    X = sheet(400)[0]
    ours, expected = (clone(model).set_params(n_landmarks=count, random_state=3) for _ in "ab")
    Y = ours.fit_transform(uneven(X)).compute()
    assert_close_up_to_signs(Y, expected.fit_transform(X), 1e-8)
    assert_close(ours.transform(X), expected.transform(X), 1e-8)
    assert_close(ours.eigenvalues_, expected.eigenvalues_, 1e-8)


def test_mahalanobis_takes_its_scales_from_all_the_rows():
    # Its axes are tied, so only the distances can be compared.
    X = sheet(400)[0]
    Y = lowdim.ClassicalMDS(3, metric="mahalanobis", n_landmarks=20).fit_transform(uneven(X))
    assert_close(pdist(Y.compute()), pdist(X, "mahalanobis"), 1e-7)


@pytest.mark.parametrize("name", ESTIMATORS)
def test_transform_is_lazy_and_blockwise(name):
    X = sheet(400)[0]
    model = clone(ESTIMATORS[name]).fit(X[:100])
    expected = model.transform(X)
    with dask.config.set(scheduler=lambda *args, **kwargs: pytest.fail("it was computed")):
        lazy = model.transform(uneven(X))
    model.fit(X[100:200])
    assert (lazy.shape, lazy.dtype) == (expected.shape, expected.dtype)
    assert_close(lazy.compute(), expected)


@pytest.mark.parametrize("name", sorted(ESTIMATORS.keys() - PROJECTIONS))
def test_a_method_that_cannot_be_distributed_says_so(name):
    with pytest.raises(TypeError, match="on a sample"):
        clone(ESTIMATORS[name]).fit(uneven(sheet(400)[0]))


def test_bad_blocks_are_named():
    X = sheet(400)[0]
    X[333, 1] = np.nan
    with pytest.raises(ValueError, match="NaN"):
        lowdim.PCA(2).fit(uneven(X))
    with pytest.raises(ValueError, match="0 samples"):
        lowdim.PCA(2).fit(uneven(X)[:0])


def test_tasks_start_no_threads(monkeypatch):
    asked, with_rows = [], core.Summary.with_rows
    monkeypatch.setattr(
        core.Summary, "with_rows", lambda *a: asked.append(a[-1][0]) or with_rows(*a)
    )
    with dask.config.set(scheduler="synchronous"):
        lowdim.PCA(2).fit(uneven(sheet(400)[0]))
    assert asked == [1] * 4


def test_a_worker_killed_in_mid_fit_changes_no_bit(tmp_path, rng):
    X, marker = rng.normal(size=(400, 9)), tmp_path / "killed"

    def die_once(block, block_id=None):
        if block_id[0] == 3 and not marker.exists():
            marker.touch()
            os.kill(os.getpid(), signal.SIGTERM if os.name == "nt" else signal.SIGKILL)
        return block

    blocks = uneven(X).rechunk({1: -1})
    survivor = lowdim.PCA(3).fit(blocks.map_blocks(die_once, meta=X[:0]))
    assert marker.exists()
    assert np.array_equal(survivor.components_, lowdim.PCA(3).fit(blocks).components_)


@pytest.mark.parametrize("form", [sp.coo_array, sp.coo_matrix, sp.csc_array, np.ma.masked_invalid])
@pytest.mark.parametrize(
    "model", [lowdim.PCA(2), lowdim.KernelPCA(2, kernel="rbf", n_landmarks=30)], ids=repr
)
def test_blocks_of_any_kind(model, form):
    X = sheet(400)[0]
    expected = clone(model).fit_transform(X)
    for blocks in (uneven(X), uneven(X).rechunk({1: -1})):
        lazy = clone(model).fit_transform(blocks.map_blocks(form))
        assert_close_up_to_signs(lazy.compute(), expected, 1e-8)


def test_masked_blocks_are_missing_values():
    X = sheet(400)[0]
    with pytest.raises(ValueError, match="masked"):
        lowdim.PCA(2).fit(da.ma.masked_equal(uneven(X), X[333, 1]))


CONTAINERS = {
    "xarray": lambda X: xarray.DataArray(X).chunk({"dim_0": 40, "dim_1": 2}),
    "frame": lambda X: dd.from_pandas(pd.DataFrame(X, columns=list("xyz")), npartitions=3),
    "nullable frame": lambda X: CONTAINERS["frame"](X).astype("Float64"),
}


@pytest.mark.parametrize("container", CONTAINERS)
@pytest.mark.parametrize("name", ESTIMATORS)
def test_chunked_xarrays_and_data_frames(name, container):
    X = sheet(100)[0]
    ours, expected = clone(ESTIMATORS[name]), clone(ESTIMATORS[name])
    assert_close(
        np.asarray(ours.fit_transform(CONTAINERS[container](X))), expected.fit_transform(X)
    )
    assert_close(ours.transform(CONTAINERS[container](X + 1)).compute(), expected.transform(X + 1))
    if "frame" in container:
        assert list(ours.feature_names_in_) == list("xyz")
        with pytest.raises(ValueError, match="feature names"):
            ours.transform(CONTAINERS[container](X)[list("zyx")])


@pytest.mark.parametrize(
    "model",
    [lowdim.KernelPCA(2, kernel="rbf", n_landmarks=20), lowdim.ClassicalMDS(n_landmarks=20)],
    ids=repr,
)
def test_showing_and_pickling_leave_the_graph_and_the_data_alone(model):
    X = sheet(20_000)[0]
    fitted = clone(model).fit(da.from_array(X, chunks=(5000, -1)))
    with dask.config.set(scheduler=lambda *args, **kwargs: pytest.fail("it was computed")):
        assert fitted._repr_mimebundle_()["text/html"]
        stored = pickle.dumps(fitted)
    assert b"dask" not in stored
    assert len(stored) < 10_000
    assert np.array_equal(pickle.loads(stored).transform(X[:9]), fitted.transform(X[:9]))


@pytest.mark.parametrize("steep", [False, True])
@pytest.mark.parametrize(
    "model", [lowdim.PCA(5), lowdim.PCA(0.9), lowdim.PCA(), lowdim.IncrementalPCA(5)], ids=repr
)
def test_no_result_is_larger_than_the_workers_allow(model, steep, monkeypatch, rng):
    X = with_singular_values(np.logspace(0, -10 if steep else -1, 6), 400, 30, rng) + rng.normal(
        scale=0 if steep else 1e-3, size=(400, 30)
    )
    sizes, reduce_blocks = [], dask_summary.reduce_blocks

    def measured(*arguments):
        result = reduce_blocks(*arguments)
        sizes.append(getattr(result, "matrix", result).nbytes)
        return result

    monkeypatch.setattr(dask_summary, "reduce_blocks", measured)
    monkeypatch.setattr(dask_summary, "_largest_result", lambda: 2000)
    np.testing.assert_allclose(
        clone(model).fit(uneven(X)).singular_values_, clone(model).fit(X).singular_values_, 1e-5
    )
    assert 0 < max(sizes) <= 2000


def test_the_route_follows_the_workers_memory(client):
    limit = min(worker["memory_limit"] for worker in client.scheduler_info()["workers"].values())
    assert dask_summary._largest_result() == limit / dask_summary._RESULTS_PER_THREAD
