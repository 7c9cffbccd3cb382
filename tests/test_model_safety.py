"""A model owns what it reads, and answers damage with an error."""

import pickle

import lowdim
import numpy as np
import pytest
import scipy.sparse as sp
from helpers import ESTIMATORS, run_python, sheet
from lowdim._estimator.base import Estimator
from scipy.spatial.distance import cdist
from sklearn.base import clone
from sklearn.pipeline import make_pipeline
from store_pickles import MODELS, paused_tsne


@pytest.mark.parametrize("name", ESTIMATORS)
@pytest.mark.parametrize("form", [np.array, np.asfortranarray, sp.csr_array])
def test_the_training_array_is_the_callers_to_change(form, name):
    X, new = form(np.maximum(sheet(90)[0], 0)), sheet(70, seed=1)[0]
    model = clone(ESTIMATORS[name]).fit(X)
    expected = model.transform(new)
    (X.data if sp.issparse(X) else X)[...] = np.nan
    assert np.array_equal(model.transform(new), expected)


def test_so_are_precomputed_distances_and_a_metrics_scales():
    X, scales = sheet(40)[0], np.array([1.0, 2, 3])
    D = cdist(X, X)
    given = lowdim.ClassicalMDS(metric="precomputed").fit(D)
    scaled = lowdim.ClassicalMDS(metric="seuclidean", metric_params={"V": scales}).fit(X)
    expected = scaled.transform(X + 1)
    D *= 2
    scales *= 2
    assert np.array_equal(given.dissimilarity_matrix_, cdist(X, X))
    assert np.array_equal(scaled.transform(X + 1), expected)


@pytest.mark.parametrize(("value", "cause"), [(1, "changed in place"), (np.nan, "NaN")])
def test_borrowed_rows_are_watched(value, cause):
    X = np.maximum(sheet(90)[0], 0)
    model = lowdim.KernelPCA(2, kernel="rbf", copy_X=False).fit(X)
    assert model.X_fit_ is X
    X[X == 0] = value
    with pytest.raises(ValueError, match=cause):
        model.transform(sheet(70)[0])


@pytest.mark.parametrize("value", [np.nan, np.inf])
@pytest.mark.parametrize(
    ("name", "attribute"),
    [
        ("tsne", "embedding_"),
        ("umap", "embedding_"),
        ("lle", "embedding_"),
        ("pca", "components_"),
        ("pca", "mean_"),
        ("kernel_pca", "eigenvectors_"),
        ("kernel_pca", "X_fit_"),
    ],
)
def test_an_attribute_edited_out_of_range_is_an_error(name, attribute, value):
    X = sheet(90)[0]
    model = clone(ESTIMATORS[name]).fit(X)
    getattr(model, attribute)[::7] = value
    with pytest.raises(ValueError, match=r"finite|NaN|infinity"):
        model.transform(X + 0.01)


DAMAGE_EVERYTHING = """
    import copy, pickle, sys, warnings
    import numpy as np, scipy.sparse as sp
    warnings.simplefilter("ignore")
    models, new = pickle.load(sys.stdin.buffer)

    def filled(value):
        return lambda a: np.full_like(a, value if a.dtype.kind == "f" else 2**30)

    ARRAYS = [
        lambda a: a[:-1], lambda a: a[:0], lambda a: a[..., :-1], lambda a: a.T, np.ravel,
        lambda a: np.concatenate([a, a]), lambda a: a[::-1], np.negative, np.zeros_like,
        filled(np.nan), filled(np.inf), filled(1e30), lambda a: a.astype(np.int64) + 2**32,
    ]
    NUMBERS = [lambda v, by=by: type(v)(by) for by in (0, -1, 10**6)] + [lambda v: np.nan]

    def damaged(value):
        if isinstance(value, np.ndarray):
            yield from (damage(value) for damage in ARRAYS)
        elif type(value) in (int, float):
            yield from (damage(value) for damage in NUMBERS)
        elif isinstance(value, tuple):
            for i, item in enumerate(value):
                yield from (value[:i] + (bad,) + value[i + 1 :] for bad in damaged(item))
        elif isinstance(value, dict):
            for key, item in value.items():
                yield from (value | {key: bad} for bad in damaged(item))
        elif sp.issparse(value):
            for part in ("data", "indices", "indptr"):
                for bad in damaged(getattr(value, part)):
                    matrix = copy.copy(value)
                    setattr(matrix, part, bad)
                    yield matrix

    USES = [
        lambda m: m.transform(new), lambda m: m.inverse_transform(new[:, :2]),
        lambda m: m.score(new), lambda m: m.get_precision(), lambda m: m.partial_fit(new),
        lambda m: m.dist_matrix_, lambda m: m.dissimilarity_matrix_, lambda m: m.nbrs_.kneighbors(),
        lambda m: m.affinity_matrix_, lambda m: m._model.pause and m.fit(m._model.index.rows),
    ]
    refused = 0
    for model in models:
        for state in damaged(model.__getstate__()):
            for use in USES:
                try:
                    opened = object.__new__(type(model))
                    opened.__setstate__(state)
                    use(opened)
                except AttributeError:
                    pass
                except Exception:
                    refused += 1
    print(refused)
"""


def test_no_damage_to_a_stored_model_crashes(tmp_path):
    X, new = sheet(70)[0], sheet(66, seed=1)[0]
    models = [clone(model).fit(X) for name, model in MODELS.items() if name != "unfitted"]
    models += [lowdim.ClassicalMDS().fit(X), clone(MODELS["isomap"]).fit(sp.csr_array(X))]
    models.append(paused_tsne(X).set_params(max_iter=301))
    (tmp_path / "models").write_bytes(pickle.dumps((models, new)))
    with (tmp_path / "models").open("rb") as stored:
        assert int(run_python(code=DAMAGE_EVERYTHING, stdin=stored).stdout.split()[-1]) > 1000


@pytest.mark.parametrize("form", [sp.csr_array, sp.csc_array, sp.coo_array])
@pytest.mark.parametrize("index", [2**32 + 1, -1, 5])
def test_a_sparse_index_outside_the_shape_does_not_wrap(index, form):
    X = form(np.eye(5))
    indices = np.array([0, index, 2, 3, 4])
    if form is sp.coo_array:
        X.coords = (X.row.astype(np.int64), indices)
    else:
        X.indices = indices
    for call in (lowdim.PCA(2).fit, lowdim.graph.shortest_paths):
        with pytest.raises(ValueError, match="outside its shape"):
            call(X)


def test_more_sparse_columns_than_an_index_holds():
    X = sp.csr_array(([1.0, 2], [1, 2**32 + 1], [0, 1, 2]), (2, 2**33))
    with pytest.raises(ValueError, match=r"fewer than 2\^31"):
        lowdim.neighbors.knn(X, 1)


@pytest.mark.parametrize("name", ESTIMATORS)
def test_showing_a_model_computes_nothing(name, monkeypatch):
    X = sheet(60)[0]
    model = clone(ESTIMATORS[name])
    getattr(model, "partial_fit", model.fit)(X)
    monkeypatch.setattr(Estimator, "_running", lambda self: pytest.fail("it ran the core"))
    for shown in (model, make_pipeline(model)):
        assert type(model).__name__ in shown._repr_mimebundle_()["text/html"]
    assert "transform" in dir(model)


def test_dir_lists_lazy_attributes_once_there_is_a_fit():
    model = lowdim.Isomap()
    assert "dist_matrix_" not in dir(model)
    assert {"dist_matrix_", "embedding_"} <= set(dir(model.fit(sheet(60)[0])))
    assert "score" not in dir(lowdim.KernelPCA())
