"""Placing a few rows at a time, through what a model keeps between calls."""

import pickle
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import lowdim
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from helpers import ESTIMATORS, assert_close, sheet
from lowdim._runtime.dispatch import core
from lowdim._runtime.progress import ONE_THREAD
from lowdim.neighbors import NeighborIndex
from scipy.spatial.distance import cdist
from sklearn.base import clone


def wide_sheet(n, seed=0):
    return sheet(n, seed)[0] @ np.random.default_rng(9).normal(size=(3, 20)) / 4


@pytest.mark.parametrize("make", [lambda n, seed=0: sheet(n, seed)[0], wide_sheet])
@pytest.mark.parametrize("name", ESTIMATORS)
def test_many_threads_place_rows_on_one_model(name, make):
    model, new = clone(ESTIMATORS[name]).fit(make(200)), make(24, 1)
    # An opened model has built nothing yet, so the first calls race to do that.
    shared, start = pickle.loads(pickle.dumps(model)), Barrier(6)

    def one_by_one(_):
        start.wait()
        return np.vstack([shared.transform(row[None]) for row in new])

    with ThreadPoolExecutor(6) as pool:
        results = list(pool.map(one_by_one, range(6)))
    assert all(np.array_equal(result, results[0]) for result in results)
    assert_close(results[0], model.transform(new), 1e-12)


@pytest.mark.parametrize("form", [np.array, np.float32, sp.csr_array])
@pytest.mark.parametrize("cols", [5, 1024, 1025, 2500])
@pytest.mark.parametrize("rows", [1, 6, 7, 16, 17, 96, 97])
def test_pca_of_few_rows_and_of_more(rows, cols, form, rng, use_threads):
    X = rng.normal(size=(100, cols)) + 3
    model, new = lowdim.PCA(min(cols, 41), whiten=True).fit(form(X)), form(X[:rows])
    centred = np.float64(new.toarray() if sp.issparse(new) else new) - X.mean(0)
    expected = centred @ model.components_.T / np.sqrt(model.explained_variance_)
    use_threads(1)
    places = model.transform(new)
    assert_close(places, expected, 1e-5 if form is np.float32 else 1e-11)
    use_threads(3)
    assert np.array_equal(model.transform(new), places)
    model.components_[-1, -1] = np.nan
    with pytest.raises(ValueError, match="finite"):
        model.transform(new)


@pytest.mark.parametrize("density", [1, 0.01])
@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "chebyshev", "cosine"])
@pytest.mark.parametrize("rows", [1, 8, 9])
def test_few_rows_get_the_distances_that_they_get_among_many(rows, metric, density):
    X = sp.random(700, 300, density, "csr", random_state=0)
    X = X if density < 1 else X.toarray()
    among_many = lowdim.pairwise.distance_matrix(X[:40], X, metric)
    assert np.array_equal(lowdim.pairwise.distance_matrix(X[:rows], X, metric), among_many[:rows])


@pytest.mark.parametrize("cols", [300, 3_999_999, 4_000_000])
def test_a_full_or_dense_row_against_sparse_ones(cols, rng):
    """At the last width, the row is too long to spread out."""
    block = sp.random(40, 300, 0.02, "csr", random_state=0)
    X, row = (
        sp.csr_array((block.data, block.indices, block.indptr), (40, cols)),
        np.zeros((1, cols)),
    )
    row[0, :300] = rng.normal(size=300)
    for query in (row, sp.csr_array(row)):
        assert_close(
            lowdim.pairwise.distance_matrix(query, X), cdist(row[:, :300], block.toarray())
        )
        assert_close(lowdim.pairwise.kernel_matrix(query, X), row[:, :300] @ block.T)


@pytest.mark.parametrize("rows", [1, 64, 65])
@pytest.mark.parametrize("kind", [float, np.float32, int, bool, "Float64"])
def test_short_and_long_frames(kind, rows):
    X = np.round(3 * sheet(70)[0])
    frame = pd.DataFrame(X, columns=list("abc")).astype({"c": kind})
    model = lowdim.PCA(2).fit(frame)
    assert_close(model.transform(frame[:rows]), model.transform(frame)[:rows])
    with pytest.raises(ValueError, match="same order"):
        model.transform(frame[:rows][list("bac")])


@pytest.mark.parametrize("training", [40, 3000])
def test_a_lone_strip_of_kernel_values_in_one_task_or_several(training, rng):
    X = rng.normal(size=(training, 90))
    model = lowdim.KernelPCA(2, kernel="rbf", tol=1e-3).fit(X)
    assert np.array_equal(
        model.transform(X[:1]), model.transform(X[:200] if training > 200 else X)[:1]
    )


@pytest.mark.parametrize("metric", ["euclidean", "cityblock", "cosine", "correlation", "canberra"])
@pytest.mark.parametrize("cols", [3, 20])
@pytest.mark.parametrize("rows", [63, 64, 500])
def test_an_index_answers_one_query_after_another(rows, cols, metric, rng):
    X = rng.normal(size=(rows, cols))
    given = X.copy()
    index = NeighborIndex(given, 4, metric=metric)
    given[:] = np.nan
    for count in (1, 70, 3):
        queries = rng.normal(size=(count, cols))
        D = cdist(queries, X, metric)
        for search in (index, pickle.loads(pickle.dumps(index))):
            distances, indices = search.kneighbors(queries)
            assert np.array_equal(indices, np.argsort(D, axis=1)[:, :4])
            assert_close(distances, np.sort(D, axis=1)[:, :4])
        radius = np.quantile(D, 0.3) * (1 + 1e-9)
        assert np.array_equal(
            index.radius_neighbors_graph(queries, radius).toarray() > 0, radius >= D
        )


@pytest.mark.parametrize("distance", [1e-30, 1e7, 1e11, 1e30])
def test_queries_at_any_distance_from_an_index_that_is_built(distance, rng):
    """Between the middle two they leave the range of the index's float blocks."""
    X = rng.normal(size=(400, 20))
    index = NeighborIndex(X, 3)
    index.kneighbors()
    queries = distance * rng.normal(size=(5, 20))
    assert_close(index.kneighbors(queries)[0], np.sort(cdist(queries, X), axis=1)[:, :3], 1e-14)


def test_an_index_refuses_bad_rows_at_once():
    with pytest.raises(ValueError, match="NaN in row 1"):
        NeighborIndex([[0.0], [np.nan]])


@pytest.mark.parametrize("form", [np.array, np.asfortranarray, np.float32, sp.csr_array])
def test_the_checksum_sees_the_edits_that_people_make(form, rng):
    X = rng.normal(size=(300, 400))
    swapped, nudged, flipped = X.copy(), X.copy(), X.copy()
    swapped[[0, 299]] = X[[299, 0]]
    nudged[200, 7] *= 1 + 1e-6
    flipped[:2, 0] *= -1
    edits = [X, swapped, nudged, flipped, -X, 2 * X, X[:, ::-1], X.reshape(400, 300), X[:-1]]
    checksums = [core.checksum(form(edit), ONE_THREAD) for edit in edits]
    assert len(set(checksums)) == len(edits)
    assert core.checksum(form(X.copy()), (3, *ONE_THREAD[1:])) == checksums[0]
