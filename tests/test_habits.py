"""What programs written for scikit-learn take for granted."""

import gc
import inspect
import pickle
import weakref

import lowdim
import numpy as np
import pandas as pd
import pytest
import sklearn
import sklearn.decomposition
from helpers import (
    ESTIMATORS,
    PROJECTIONS,
    assert_close,
    assert_close_up_to_signs,
    blobs,
    sheet,
    twin_of,
)
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.gaussian_process.kernels import RBF, Matern, WhiteKernel
from sklearn.neighbors import NearestNeighbors

X = sheet(70)[0] + 2
NEW = sheet(9, seed=1)[0] + 2


def subclass_of(name, **methods):
    model = ESTIMATORS[name]
    return type("Mine", (type(model),), methods)(**model.get_params())


@pytest.mark.parametrize("name", ESTIMATORS)
def test_an_estimator_is_its_twin_but_has_none_of_its_methods(name):
    model = ESTIMATORS[name]
    assert isinstance(model, twin_of(model))
    homes = {
        getattr(value, "__module__", "") for _, value in inspect.getmembers(model, inspect.ismethod)
    }
    assert not [
        home for home in homes if home.startswith(("sklearn.decomposition", "sklearn.manifold"))
    ]


@pytest.mark.parametrize("name", ESTIMATORS)
def test_fit_transform_honours_a_subclasss_fit_and_transform(name):
    base = type(ESTIMATORS[name])

    def fit(self, X, y=None):
        self.scale_, self.seen_ = X.std(0), y
        return base.fit(self, X / self.scale_)

    def transform(self, X):
        return base.transform(self, X / self.scale_) + 1

    model = subclass_of(name, fit=fit, transform=transform)
    scaled = X / X.std(0)
    expected = clone(ESTIMATORS[name]).fit(scaled).transform(scaled) + 1
    assert np.array_equal(model.fit_transform(X, "labels"), expected)
    assert model.seen_ == "labels"


@pytest.mark.parametrize("name", sorted(ESTIMATORS.keys() - PROJECTIONS))
def test_a_subclass_with_only_its_own_fit(name):
    base = type(ESTIMATORS[name])
    logged = subclass_of(name, fit=lambda self, X: base.fit(self, np.log(X)))
    assert np.array_equal(logged.fit_transform(X), clone(ESTIMATORS[name]).fit_transform(np.log(X)))
    sampled = subclass_of(name, fit=lambda self, X: base.fit(self, X[:50]))
    assert np.array_equal(sampled.fit_transform(X), sampled.transform(X))


@pytest.mark.parametrize("method", ["fit", "transform"])
def test_a_subclass_may_call_fit_transform_back(method):
    calls = {
        "fit": lambda self, X: (self.fit_transform(X), self)[1],
        "transform": lambda self, X: self.fit_transform(X),
    }
    model = subclass_of("mds", **{method: calls[method]})
    assert np.array_equal(model.fit_transform(X), clone(ESTIMATORS["mds"]).fit_transform(X))


@pytest.mark.parametrize("name", ["PCA", "KernelPCA", "IncrementalPCA"])
def test_a_subclass_with_its_own_fit_transform_runs_as_in_scikit_learn(name):
    def calls_in(base):
        class Mine(base):
            def fit(self, X, y=None):
                calls.append("fit")
                return super().fit(X)

            def transform(self, X):
                calls.append("transform")
                return super().transform(X)

            def fit_transform(self, X, y=None):
                return super().fit_transform(X)

        calls = []
        Mine(2).fit_transform(X)
        return calls

    assert calls_in(getattr(lowdim, name)) == calls_in(getattr(sklearn.decomposition, name))


def test_attributes_set_during_a_fit_stay_and_those_of_an_earlier_fit_go():
    model = lowdim.TSNE(perplexity=5, max_iter=250)
    model.callback = lambda iteration, kl, embedding: setattr(model, "last_", iteration)
    assert model.fit(X).last_ == 250
    model = lowdim.KernelPCA(2, fit_inverse_transform=True).fit(
        pd.DataFrame(X, columns=list("abc"))
    )
    model.set_params(fit_inverse_transform=False).fit(X)
    assert not {"dual_coef_", "X_transformed_fit_", "feature_names_in_"} & set(dir(model))


@pytest.mark.parametrize(
    ("model", "change"),
    [
        (lowdim.KernelPCA(2, kernel="poly"), {"degree": 2}),
        (lowdim.LLE(n_neighbors=12), {"n_neighbors": 9, "reg": 1}),
    ],
    ids=["kernel_pca", "lle"],
)
def test_a_parameter_that_is_set_after_a_fit_waits_for_the_next(model, change):
    model = clone(model).fit(X)
    before = model.transform(NEW)
    assert np.array_equal(model.set_params(**change).transform(NEW), before)
    assert not np.allclose(model.fit(X).transform(NEW), before)


def test_a_model_that_calls_its_owners_method_is_collected():
    class Owner:
        def distance(self, a, b):
            return abs(a - b).sum()

    owner = Owner()
    owner.model = lowdim.Isomap(n_neighbors=12, metric=owner.distance).fit(X)
    owner.other = lowdim.KernelPCA(
        2, kernel=lambda a, b, own=owner: np.exp(-own.distance(a, b))
    ).fit(X)
    owner.other.transform(NEW)
    search = owner.model.nbrs_
    gone = weakref.ref(owner)
    del owner
    gc.collect()
    assert search.kneighbors(X[:1], 1)[1].item() == 0
    del search
    gc.collect()
    assert gone() is None


@pytest.mark.filterwarnings("ignore::FutureWarning")
@pytest.mark.parametrize(
    "model",
    [
        lowdim.PCA(2),
        lowdim.PCA(0.9),
        lowdim.PCA(),
        lowdim.KernelPCA(2),
        lowdim.MDS(),
        lowdim.LLE(n_neighbors=12),
        lowdim.TSNE(perplexity=5, max_iter=250),
    ],
    ids=repr,
)
@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_fitted_numbers_have_scikit_learns_types(model, dtype):
    twin = twin_of(model)()
    shared = {"n_components", "n_neighbors", "perplexity", "max_iter"} & twin.get_params().keys()
    twin.set_params(**{name: getattr(model, name) for name in shared}).fit(X.astype(dtype))
    model = clone(model).fit(X.astype(dtype))
    numbers = [name for name, value in vars(twin).items() if name[-1] == "_" and np.isscalar(value)]
    assert not [
        name for name in numbers if not isinstance(getattr(model, name), type(vars(twin)[name]))
    ]


@pytest.mark.parametrize("ordinal", [False, True])
def test_n_init_adds_random_starts_to_the_classical_one(ordinal, capsys):
    rows = np.random.default_rng(0).normal(size=(12, 6))
    model = lowdim.MDS(metric_mds=not ordinal, random_state=0, verbose=2)
    one = clone(model).fit(rows).stress_
    random = clone(model).set_params(init="random", n_init=19).fit(rows).stress_
    capsys.readouterr()
    assert model.set_params(n_init=20).fit(rows).stress_ == min(random, one)
    assert random != one
    assert capsys.readouterr().out.count("Iteration 0,") == 20
    assert lowdim.MDS(n_init=2, random_state=0).fit(X).stress_ <= lowdim.MDS().fit(X).stress_ * (
        1 + 1e-9
    )


@pytest.mark.parametrize("kernel", [Matern(2.0), 3 * RBF([1, 2, 3]) + WhiteKernel(0.5)], ids=str)
def test_gaussian_process_kernels(kernel):
    assert_close(lowdim.pairwise.kernel_matrix(X, kernel=kernel), kernel(X, X))
    ours = lowdim.KernelPCA(3, kernel=clone(kernel)).fit(X)
    theirs = sklearn.decomposition.KernelPCA(3, kernel=kernel).fit(X)
    ours.kernel.theta = ours.kernel.theta + 1
    for model in (ours, pickle.loads(pickle.dumps(ours))):
        assert_close_up_to_signs(model.transform(NEW), theirs.transform(NEW), 1e-8)


@pytest.mark.parametrize("metric", [{}, {"metric": "manhattan"}, {"metric": "minkowski", "p": 3}])
def test_lle_takes_a_fitted_search(metric):
    embed = lowdim.manifold.locally_linear_embedding
    keywords = {"p": metric["p"]} if "p" in metric else None
    expected = embed(
        X, n_neighbors=9, n_components=2, metric=metric.get("metric", "l2"), metric_params=keywords
    )
    for search in (NearestNeighbors(**metric).fit(X), lowdim.neighbors.NeighborIndex(X, **metric)):
        np.testing.assert_equal(embed(search, n_neighbors=9, n_components=2), expected)
    with pytest.raises(NotFittedError):
        embed(NearestNeighbors(), n_neighbors=9, n_components=2)


@pytest.mark.parametrize("name", ESTIMATORS)
def test_global_pandas_output_goes_where_it_does_in_scikit_learn(name):
    model = clone(ESTIMATORS[name])
    with sklearn.config_context(transform_output="pandas"):
        assert isinstance(model.fit_transform(X), np.ndarray if "mds" in name else pd.DataFrame)
        assert isinstance(getattr(model, "embedding_", X), np.ndarray)
    assert isinstance(clone(model.set_output(transform="pandas")).fit_transform(X), pd.DataFrame)
    assert isinstance(clone(ESTIMATORS[name]).fit_transform(X), np.ndarray)


@pytest.mark.parametrize("size", [None, 20])
def test_batch_size(size):
    theirs = sklearn.decomposition.IncrementalPCA(2, batch_size=size).fit(X)
    assert lowdim.IncrementalPCA(2, batch_size=size).fit(X).batch_size_ == theirs.batch_size_


def test_tsne_takes_n_iter_for_max_iter():
    expected = lowdim.TSNE(perplexity=5, max_iter=260).fit_transform(X)
    for spelling in ({"n_iter": 260}, {"n_iter": 260, "max_iter": None}):
        assert np.array_equal(lowdim.TSNE(perplexity=5, **spelling).fit_transform(X), expected)
    with pytest.raises(ValueError, match="Both 'n_iter' and 'max_iter'"):
        lowdim.TSNE(perplexity=5, n_iter=260, max_iter=300).fit(X)


@pytest.mark.parametrize("whiten", [False, True])
@pytest.mark.parametrize("kind", [lowdim.PCA, lowdim.IncrementalPCA])
def test_to_sklearn(kind, whiten):
    rows = blobs(60)[0]
    frame = pd.DataFrame(np.c_[rows, rows[:, 0]], columns=list("abcdef"))
    model = kind(6, whiten=whiten).fit(frame)
    twin = model.to_sklearn()
    assert type(twin) is twin_of(model) and b"lowdim" not in pickle.dumps(twin)
    assert_close(twin.transform(frame + 1), model.transform(frame + 1), 1e-9)
    assert_close(twin.inverse_transform(np.eye(6)), model.inverse_transform(np.eye(6)))
    twin.components_ *= 2
    assert_close(model.components_ @ model.components_.T, np.eye(6))
    with pytest.raises(NotFittedError):
        kind().to_sklearn()


def test_the_twin_of_an_incremental_pca_goes_on_learning():
    twin = lowdim.IncrementalPCA().partial_fit(X[:40]).to_sklearn().partial_fit(X[40:])
    assert_close(twin.explained_variance_, lowdim.PCA().fit(X).explained_variance_)


def test_a_warning_points_at_the_callers_line():
    with pytest.warns(UserWarning, match="connected components") as heard:
        lowdim.Isomap(n_neighbors=9).fit_transform(np.r_[X, X + 100])
    assert heard[0].filename == __file__
