import inspect
import pickle

import dask.array as da
import lowdim
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
import sklearn.manifold
import sklearn.neighbors
from helpers import assert_close, assert_close_up_to_signs, sheet
from lowdim import KNeighborsTransformer
from scipy.spatial.distance import cdist, cityblock
from sklearn.pipeline import make_pipeline
from test_inputs import BAD, SAME_BITS, SPARSE

X, NEW = sheet(90)[0], sheet(7, seed=1)[0]


def assert_same_graph(ours, theirs, tolerance=1e-7):
    assert type(ours) is type(theirs) and ours.shape == theirs.shape
    assert np.array_equal(ours.indptr, theirs.indptr)
    assert np.array_equal(ours.indices, theirs.indices)
    assert_close(ours.data, theirs.data, tolerance)


@pytest.mark.parametrize("mode", ["distance", "connectivity"])
@pytest.mark.parametrize(
    "params",
    [{}, {"p": 1}, {"p": 3}, {"metric": "cosine"}, {"metric": cityblock}, {"n_neighbors": 1}],
)
def test_agrees_with_scikit_learn(mode, params):
    ours = KNeighborsTransformer(mode=mode, **params)
    theirs = sklearn.neighbors.KNeighborsTransformer(mode=mode, **params)
    assert_same_graph(ours.fit_transform(X), theirs.fit_transform(X))
    assert_same_graph(ours.transform(NEW), theirs.transform(NEW))
    assert_same_graph(ours.kneighbors_graph(), theirs.kneighbors_graph())
    assert_close(np.array(ours.kneighbors(NEW, 3)), theirs.kneighbors(NEW, 3), 1e-7)
    assert (ours.effective_metric_, ours.n_samples_fit_) == (theirs.effective_metric_, 90)
    assert ours.neighbor_recall_ == 1


def test_it_is_its_twin_but_has_none_of_its_methods():
    model = KNeighborsTransformer()
    assert isinstance(model, sklearn.neighbors.KNeighborsTransformer)
    homes = {value.__module__ for _, value in inspect.getmembers(model, inspect.ismethod)}
    assert not [home for home in homes if home.startswith("sklearn.neighbors")]


@pytest.mark.parametrize("neighbors", ["exact", "approximate"])
def test_a_row_comes_first_in_its_own_list_even_among_copies(neighbors):
    rows = np.repeat(sheet(10)[0], 9, axis=0)
    model = KNeighborsTransformer(metric="cosine", neighbors=neighbors)
    graph = model.fit_transform(rows)
    assert np.array_equal(graph.indices[::6], np.arange(90)) and graph.nnz == 6 * 90
    assert_same_graph(model.transform(rows), graph)


def test_it_feeds_precomputed_estimators():
    graph = KNeighborsTransformer(n_neighbors=31)
    for kind in (lowdim.Isomap, sklearn.manifold.Isomap):
        chained = make_pipeline(graph, kind(n_neighbors=9, metric="precomputed")).fit(X)
        direct = kind(n_neighbors=9).fit(X)
        assert_close_up_to_signs(chained.transform(NEW), direct.transform(NEW), 1e-7)
    tsne = {"perplexity": 10, "init": "random", "random_state": 0, "max_iter": 250}
    chained = make_pipeline(graph, lowdim.TSNE(metric="precomputed", **tsne))
    assert np.array_equal(chained.fit_transform(X), lowdim.TSNE(**tsne).fit_transform(X))
    chained = make_pipeline(graph, lowdim.DiffusionMap(n_neighbors=9, metric="precomputed"))
    assert_close(
        chained.fit(X).transform(NEW), lowdim.DiffusionMap(n_neighbors=9).fit(X).transform(NEW)
    )


def test_precomputed_distances():
    model = KNeighborsTransformer(metric="precomputed").fit(cdist(X, X))
    assert_same_graph(model.transform(cdist(NEW, X)), KNeighborsTransformer().fit(X).transform(NEW))
    with pytest.raises(ValueError, match="square"):
        model.fit(cdist(NEW, X))


@pytest.mark.parametrize("form", [*SAME_BITS.values(), *SPARSE.values()], ids=[*SAME_BITS, *SPARSE])
def test_any_form_of_input_gives_the_same_graph(form, rng):
    rows = rng.integers(0, 12, (70, 11)).astype(float)
    model, expected = KNeighborsTransformer(), KNeighborsTransformer()
    assert_same_graph(model.fit_transform(form(rows)), expected.fit_transform(rows), 0)
    assert_same_graph(model.transform(form(rows[:9] + 1)), expected.transform(rows[:9] + 1), 0)


@pytest.mark.parametrize("cause", BAD)
def test_bad_input_is_named_and_leaves_the_model_as_it_was(cause):
    model = KNeighborsTransformer().fit(X)
    before = pickle.dumps(model)
    for call in (model.fit, model.transform, model.kneighbors):
        with pytest.raises(ValueError, match=cause):
            call(BAD[cause](X))
    assert pickle.dumps(model) == before


def test_every_parameter_is_checked():
    for parameter in KNeighborsTransformer().get_params():
        for value in (object(), "nonsense", np.nan):
            with pytest.raises(ValueError, match=f"'{parameter}' parameter"):
                KNeighborsTransformer(**{parameter: value}).fit(X)
    with pytest.raises(ValueError, match="n_neighbors <= n_samples"):
        KNeighborsTransformer(n_neighbors=90).fit_transform(X)


@pytest.mark.parametrize("form", [np.float32, lambda A: sp.csr_array(np.float32(A))])
def test_it_owns_its_rows_and_keeps_float32(form):
    rows = form(X)
    model = KNeighborsTransformer().fit(rows)
    expected = model.transform(form(NEW))
    (rows.data if sp.issparse(rows) else rows)[...] = np.nan
    assert expected.dtype == np.float32
    for same in (model, pickle.loads(pickle.dumps(model))):
        assert_same_graph(same.transform(form(NEW)), expected, 0)


def test_feature_names_and_dask():
    model = KNeighborsTransformer().fit(pd.DataFrame(X, columns=list("xyz")))
    with pytest.raises(ValueError, match="feature names"):
        model.kneighbors(pd.DataFrame(X, columns=list("zyx")))
    lazy = model.fit(X).transform(da.from_array(NEW, ((3, 0, 4), -1)))
    assert_same_graph(lazy.compute(), model.transform(NEW), 0)
    with pytest.raises(TypeError, match="on a sample"):
        model.fit(da.from_array(X))
