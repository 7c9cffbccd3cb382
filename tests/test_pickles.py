import gzip
import io
import pickle

import joblib
import lowdim
import numpy as np
import pytest
from helpers import assert_close, sheet
from lowdim._estimator.stored import FORMAT_VERSION
from sklearn.base import clone
from store_pickles import FOLDER, MODELS, observe


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_stored_models_open_whole(version):
    with gzip.open(FOLDER / f"format-{version}.pkl.gz") as file:
        stored = pickle.load(file)
    for model, then in stored.values():
        now = observe(model)
        for name, value in then.items():
            if isinstance(value, np.ndarray):
                assert_close(now[name], value, 1e-3 if value.dtype == np.float32 else 1e-8)
            else:
                assert now[name] == pytest.approx(value)


@pytest.mark.parametrize("version", range(2, FORMAT_VERSION + 1))
def test_so_do_those_fitted_on_other_input(version):
    with gzip.open(FOLDER / f"format-{version}-inputs.pkl.gz") as file:
        models, (search, neighbors) = pickle.load(file)
    for model, rows, then in models:
        for now in (model.transform(rows), pickle.loads(pickle.dumps(model)).transform(rows)):
            assert now.dtype == then.dtype
            assert_close(now, then, 1e-3 if isinstance(model, lowdim.TSNE | lowdim.UMAP) else 1e-6)
        assert clone(model).get_params().keys() == type(model)().get_params().keys()
    assert_close(np.array(search.kneighbors()), neighbors)


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_a_stored_tsne_can_go_on(version):
    with gzip.open(FOLDER / f"format-{version}.pkl.gz") as file:
        model = pickle.load(file)["tsne"][0]
    steps, divergence = model.n_iter_, model.kl_divergence_
    model.set_params(warm_start=True).fit(sheet(30)[0])
    assert model.n_iter_ > steps and model.kl_divergence_ < 1.01 * divergence


@pytest.mark.parametrize("version", range(7, FORMAT_VERSION + 1))
def test_a_stored_pause_goes_on(version):
    with gzip.open(FOLDER / f"format-{version}-inputs.pkl.gz") as file:
        model = pickle.load(file)[0][-1][0]
    assert model.stop_reason_ == "callback" and model._model.pause.may_reuse_repulsion
    divergence = model.kl_divergence_
    assert model.fit(sheet(30)[0]).kl_divergence_ < divergence


def test_the_current_format_is_the_stored_one():
    """If this fails, raise FORMAT_VERSION, add a migration and run store_pickles.py."""

    def layout(value):
        return (
            {key: layout(item) for key, item in value.items()} if isinstance(value, dict) else None
        )

    with gzip.open(FOLDER / f"format-{FORMAT_VERSION}.pkl.gz") as file:
        stored = pickle.load(file)
    assert stored.keys() == MODELS.keys()
    for name, (model, _) in stored.items():
        fresh = clone(model) if name == "unfitted" else clone(model).fit(sheet(30)[0])
        assert layout(fresh.__getstate__()) == layout(model.__getstate__())


@pytest.mark.parametrize("name", sorted(MODELS.keys() - {"unfitted"}))
def test_a_pickle_holds_only_plain_data(name, tmp_path):
    class Plain(pickle.Unpickler):
        def find_class(self, module, member):
            assert module.startswith("numpy") or member == type(model).__name__
            return super().find_class(module, member)

    X = sheet(30)[0]
    model = clone(MODELS[name]).fit(X)
    size = len(pickle.dumps(model))
    observe(model)
    assert len(pickle.dumps(model)) == size
    joblib.dump(model, tmp_path / "model")
    for copy in (
        Plain(io.BytesIO(pickle.dumps(model))).load(),
        joblib.load(tmp_path / "model", mmap_mode="r"),
    ):
        np.testing.assert_equal(observe(copy), observe(model))


def test_a_newer_format_is_refused():
    state = lowdim.PCA().__getstate__() | {"_lowdim_format": FORMAT_VERSION + 1}
    with pytest.raises(ValueError, match="Upgrade lowdim"):
        lowdim.PCA().__setstate__(state)
