"""New rows on a fitted UMAP."""

import numpy as np
import pytest
from lowdim import UMAP, KNeighborsTransformer
from scipy.spatial.distance import cdist
from sklearn.datasets import load_digits
from sklearn.neighbors import KNeighborsClassifier

X, LABELS = load_digits(return_X_y=True)
ORDER = np.random.default_rng(0).permutation(len(X))
OLD, NEW = ORDER[:1300], ORDER[1300:]


@pytest.mark.parametrize(
    "params", [{}, {"n_components": 5, "metric": "cosine"}, {"min_dist": 0.8}], ids=str
)
@pytest.mark.parametrize("is_supervised", [False, True])
def test_new_digits_land_among_their_class(params, is_supervised):
    model = UMAP(**params).fit(X[OLD], LABELS[OLD] if is_supervised else None)
    placed = model.transform(X[NEW])
    judge = KNeighborsClassifier(10).fit(model.embedding_, LABELS[OLD])
    assert judge.score(placed, LABELS[NEW]) > (judge.predict(None) == LABELS[OLD]).mean() - 0.03
    # Neither on a ring around the clusters, nor on top of fitted points.
    new_gap, old_gap = (np.median(judge.kneighbors(Y, 3)[0]) for Y in (placed, None))
    assert 0.5 < new_gap / old_gap < 1.5


@pytest.mark.parametrize("dims", [1, 2, 3, 5, 7])
def test_a_place_does_not_depend_on_the_other_rows(dims):
    model = UMAP(n_components=dims).fit(X[OLD])
    rows = np.r_[X[NEW][:150], X[OLD][:3]]
    together = model.transform(rows)
    assert np.array_equal(together[150:], model.embedding_[:3])
    assert np.array_equal(model.transform(rows[::-1]), together[::-1])
    assert np.array_equal(np.vstack([model.transform(row[None]) for row in rows]), together)


def test_approximate_neighbours_give_one_map_on_any_threads(rng, use_threads):
    rows = np.tanh(rng.normal(size=(20_050, 10)) @ rng.normal(size=(10, 100)) / 3)
    maps = []
    for threads in (1, 3):
        use_threads(threads)
        model = UMAP(n_epochs=10).fit(rows[50:])
        maps.append(np.r_[model.embedding_, model.transform(rows[:50])])
    assert np.array_equal(*maps)
    assert np.array_equal(model.transform(rows[7:8])[0], maps[0][-43])
    exact = UMAP(n_epochs=0, neighbors="exact").fit(rows[50:]).graph_
    assert 0.98 < exact.sign().multiply(model.graph_.sign()).sum() / exact.nnz < 1


def test_new_rows_by_given_distances():
    search = KNeighborsTransformer(n_neighbors=15).fit(X[OLD])
    for distances in (lambda rows: cdist(rows, X[OLD]), search.transform):
        model = UMAP(metric="precomputed").fit(distances(X[OLD]))
        judge = KNeighborsClassifier().fit(model.embedding_, LABELS[OLD])
        assert judge.score(model.transform(distances(X[NEW])), LABELS[NEW]) > 0.96
