"""t-SNE runs that pause and go on."""

import pickle

import lowdim
import numpy as np
import pytest
from helpers import assert_close, blobs
from lowdim import TSNE
from lowdim.manifold import tsne_affinities
from sklearn.base import clone
from sklearn.datasets import make_blobs
from tsne_reference import affinities, divergence

X, LABELS = blobs(150)


def always(*step):
    return True


def assert_same_run(model, expected):
    assert np.array_equal(model.embedding_, expected.embedding_)
    assert (model.n_iter_, model.kl_divergence_) == (expected.n_iter_, expected.kl_divergence_)


@pytest.mark.parametrize(
    ("n", "options"),
    [
        (150, {}),
        (150, {"max_iter": 250}),
        (150, {"learning_rate": 100, "max_iter": 420}),
        (150, {"method": "exact", "dof": 0.7, "max_iter": 450}),
        (150, {"n_components": 3, "exaggeration": 2, "init": "spectral"}),
        (150, {"init": "random", "random_state": 0, "perplexity": [5, 30]}),
        (4100, {"max_iter": 520}),
        (4100, {"max_iter": 320, "angle": 0.39}),
    ],
    ids=str,
)
def test_a_run_that_pauses_at_every_chance_gives_the_bits_of_an_unbroken_one(n, options):
    rows = blobs(n)[0]
    unbroken = TSNE(**{"perplexity": 5} | options).fit(rows)
    model = clone(unbroken).set_params(callback=always, warm_start=True).fit(rows)
    for pauses in range(1, 30):
        if model.stop_reason_ != "callback":
            break
        assert model.n_iter_ == 50 * pauses - 1
        # One from a pickle has to find its affinities again.
        model = (pickle.loads(pickle.dumps(model)) if pauses % 2 else model).fit(rows)
    assert_same_run(model, unbroken)
    assert model.stop_reason_ == unbroken.stop_reason_


def test_so_does_one_whose_rate_has_been_halved(rng):
    rows = rng.normal(size=(2200, 50))
    halvings = []
    model = TSNE(perplexity=80, callback=always, warm_start=True)
    while model.fit(rows)._model.pause:
        halvings.append(model._model.pause.halvings)
    assert max(halvings) > 0
    assert_same_run(model, TSNE(perplexity=80).fit(rows))


@pytest.mark.parametrize(("clusters", "swings"), [(1, False), (100, True)])
def test_and_one_whose_tight_clumps_have_ended_the_reuse_of_repulsion(clusters, swings):
    rows = make_blobs(4100, 10, centers=clusters, random_state=0)[0]
    model = TSNE(callback=lambda step, *_: step == 450, warm_start=True).fit(rows)
    model = pickle.loads(pickle.dumps(model.set_params(callback=None)))
    assert model._model.pause.may_reuse_repulsion != swings
    assert_same_run(model.fit(rows), TSNE().fit(rows))


def test_a_later_run_can_pause_too():
    first = TSNE(exaggeration=3, max_iter=333).fit(X)
    unbroken, model = (
        pickle.loads(pickle.dumps(first)).set_params(warm_start=True, exaggeration=1) for _ in "ab"
    )
    model.set_params(callback=lambda step, *_: step == 400).fit(X)
    assert_same_run(model.set_params(callback=None).fit(X), unbroken.fit(X))


def test_a_finished_run_goes_on_without_an_early_phase():
    model = TSNE(max_iter=300, learning_rate=20).fit(X)
    before, seen = model.kl_divergence_, []
    model.set_params(warm_start=True, callback=lambda step, kl, _: seen.append((step, kl))).fit(X)
    assert [step for step, _ in seen] == list(range(350, 650, 50)) and model.n_iter_ == 599
    assert max(kl for _, kl in seen) < before


@pytest.mark.parametrize("paused_at", [None, 100, 450])
def test_with_another_exaggeration_it_gives_that_map(paused_at):
    rows, labels = blobs(600)

    def spread(model):
        return model.embedding_[labels == 0].std(0).mean()

    model = TSNE(callback=lambda step, *_: step == paused_at).fit(rows)
    model.set_params(warm_start=True, exaggeration=2, callback=None).fit(rows)
    assert_close(spread(model), spread(TSNE(exaggeration=2).fit(rows)), 0.2)
    model.set_params(exaggeration=1).fit(rows)
    assert model.kl_divergence_ < 1.03 * TSNE().fit(rows).kl_divergence_


def test_a_wide_map_does_not_tear_under_a_higher_exaggeration(rng):
    rows = rng.random((3000, 4))
    model = TSNE(perplexity=10, warm_start=True).fit(rows).set_params(exaggeration=4).fit(rows)
    fresh = TSNE(perplexity=10, exaggeration=4).fit(rows)
    assert model.embedding_.std() < 1.5 * fresh.embedding_.std()
    assert model.kl_divergence_ < 1.1 * fresh.kl_divergence_


def test_a_settled_map_keeps_its_size():
    model = TSNE(learning_rate=50).fit(X)
    before = model.embedding_
    model.set_params(warm_start=True, learning_rate=1e-6)
    assert_close(model.fit_transform(X), before, 1e-4)


@pytest.mark.parametrize(
    ("changes", "rows", "searches"),
    [
        ({"dof": 0.7}, X.copy(), False),
        ({"perplexity": 10}, X, True),
        ({"metric": "cityblock"}, X, True),
        ({}, X * [1, 1, 1, 1, 5], True),
    ],
)
def test_it_searches_again_only_for_other_affinities(changes, rows, searches):
    model = TSNE(warm_start=True, max_iter=300).fit(X).set_params(**changes)
    with lowdim.profile() as phases:
        model.fit(rows)
    assert ("neighbors" in phases) == searches
    P = affinities(rows, model.perplexity, metric=model.metric)
    assert_close(model.kl_divergence_, divergence(P, model.embedding_, model.dof), 1e-4)
    assert np.array_equal(model.transform(rows[:3]), model.embedding_[:3])


def test_it_goes_on_from_an_edited_map():
    model = TSNE(warm_start=True, callback=lambda step, *_: step == 450).fit(X)
    model.embedding_ *= -1
    mirrored = model.embedding_.copy()
    assert np.corrcoef(model.fit_transform(X).ravel(), mirrored.ravel())[0, 1] > 0.9


def test_given_affinities_must_be_given_again():
    P = tsne_affinities(X, 10)
    model = TSNE(warm_start=True, callback=always).fit(None, affinities=P)
    with pytest.raises(ValueError, match="pass them again"):
        model.fit(X)
    model.set_params(callback=None).fit(None, affinities=P)
    assert_same_run(model, TSNE().fit(None, affinities=P))


def test_without_a_warm_start_a_fit_begins_anew():
    model = TSNE(callback=always).fit(X)
    assert_same_run(model.set_params(callback=None).fit(X), TSNE().fit(X))


@pytest.mark.parametrize(("rows", "dims"), [(X[:100], 2), (X, 3)])
def test_a_map_of_another_shape_is_refused_and_stays(rows, dims):
    model = TSNE(warm_start=True, max_iter=250).fit(X)
    before = model.embedding_.copy()
    with pytest.raises(ValueError, match="cannot go on from a map of 150 x 2"):
        model.set_params(n_components=dims).fit(rows)
    assert np.array_equal(model.embedding_, before)
