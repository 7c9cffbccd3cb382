import io

import matplotlib
import numpy as np
import pandas as pd
import pytest
from helpers import assert_close
from lowdim import PCA, Isomap, plot
from matplotlib import pyplot as plt
from scipy.spatial.distance import pdist
from sklearn.datasets import load_digits
from sklearn.manifold import trustworthiness

matplotlib.use("Agg")
X, LABELS = load_digits(return_X_y=True)
MODEL = PCA(40).fit(X)
Y = MODEL.transform(X)[:, :2]


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


def legend_of(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def images_of(axes):
    return np.array([np.ravel(ax.images[0].get_array()) for ax in axes])


def test_classes_get_a_legend_and_values_a_colour_bar():
    given = plt.subplots()[1]
    assert plot.embedding(Y, LABELS, ax=given) is given
    assert legend_of(given) == list("0123456789")
    assert_close(np.asarray(given.collections[0].get_offsets()), Y)
    assert len(np.unique(np.c_[given.collections[0].get_facecolors(), LABELS], axis=0)) == 10
    assert len(plot.embedding(Y, Y[:, 0]).figure.axes) == 2


def dots_of(*arguments, **options):
    return plot.embedding(*arguments, **options).collections[0]


@pytest.mark.parametrize("n", [100, 24_000, 24_001])
def test_sizes_alphas_and_colours_stay_with_their_rows(n):
    values = np.arange(n) / n
    dots = dots_of(np.c_[values, values], values, size=1 + values, alpha=values)
    x = np.asarray(dots.get_offsets())[:, 0]
    assert_close(np.c_[dots.get_sizes() - 1, dots.get_alpha(), dots.get_array()], np.c_[x, x, x])
    assert np.array_equal(np.sort(x), values)
    is_crowded = n > 24_000
    assert (dots.get_rasterized(), np.array_equal(x, values)) == (is_crowded, not is_crowded)


def test_one_size_and_alpha_for_all():
    dots = dots_of(Y, LABELS, size=7, alpha=0.25)
    assert (dots.get_sizes().tolist(), dots.get_alpha()) == ([7], 0.25)
    with pytest.raises(ValueError, match="size must have one entry for each of the 1797 rows"):
        plot.embedding(Y, size=[1, 2])


@pytest.mark.parametrize("n", [100, 10_000, 1_000_000])
def test_a_cloud_is_neither_faint_nor_a_blot(n, rng):
    figure = plot.embedding(rng.normal(size=(n, 2))).figure
    figure.axes[0].axis("off")
    figure.canvas.draw()
    darkness = 1 - np.asarray(figure.canvas.buffer_rgba())[..., 0] / 255
    inked = darkness[darkness > 0.05]
    assert inked.size > 0.005 * darkness.size
    assert inked.max() > 0.8
    # A few dots are solid. Of many, only the densest part may be.
    assert np.sum(inked > 0.95 * inked.max()) < 0.1 * darkness.size


def test_missing_labels_are_grey():
    ax = plot.embedding(Y[:4], pd.Series(["b", None, "a", "None"]))
    assert legend_of(ax) == ["None", "a", "b"]
    assert ax.collections[0].get_facecolors()[1].tolist() == [0.7, 0.7, 0.7, 1]


def test_users_text_stays_text():
    names = ["$\\oops{$", "_hidden", "from $5 to $9"]
    ax = plot.compare({names[0]: PCA(2)}, X[:30], names * 10)[0]
    assert legend_of(ax) == names
    with plt.rc_context({"svg.fonttype": "none"}):
        ax.figure.savefig(drawn := io.StringIO(), format="svg")
    assert [drawn.getvalue().count(f">{name}<") for name in names] == [2, 1, 1]


def test_cumulative_variance():
    ax = plot.cumulative_variance(MODEL, 0.95)
    assert_close(ax.lines[0].get_ydata(), MODEL.explained_variance_ratio_.cumsum())
    assert ax.texts[0].get_text() == f"95% with {PCA(0.95).fit(X).n_components_} components"
    assert not plot.cumulative_variance(MODEL, 0.9999).texts


def test_images():
    assert_close(images_of(plot.components(MODEL, n=2)), [MODEL.mean_, *MODEL.components_[:2]])
    top, bottom = plot.reconstructions(MODEL, X.astype(np.uint8), n=3)
    assert_close(images_of(top), X[:3])
    assert_close(images_of(bottom), MODEL.inverse_transform(MODEL.transform(X[:3])))
    assert bottom[1].get_title() == f"error {MODEL.reconstruction_error(X[:3])[1]:.3g}"
    swept = MODEL.transform(images_of(plot.component_sweep(MODEL, 1, deviations=[-2, 0, 2])))
    assert_close(swept[:, 1] / Y[:, 1].std(ddof=1), [-2, 0, 2])


def test_shepard():
    points = np.asarray(plot.shepard(X[:40], Y[:40]).collections[0].get_offsets())
    assert_close(np.sort(points, axis=0), np.sort([pdist(X[:40]), pdist(Y[:40])]).T)


def test_compare_scores_copies(rng):
    rows, models = rng.normal(size=(200, 4)), [PCA(2), Isomap()]
    axes = plot.compare(models, rows)
    assert [ax.get_title() for ax in axes] == ["PCA", "Isomap"]
    assert not hasattr(models[0], "components_")
    assert (
        axes[0].get_xlabel().endswith(f"{trustworthiness(rows, models[0].fit_transform(rows)):.3f}")
    )


def test_mistakes_are_named():
    with pytest.raises(ValueError, match="one entry for each"):
        plot.embedding(Y, LABELS[:5])
    with pytest.raises(ValueError, match="give their shape"):
        plot.components(PCA(2).fit(X[:, :60]))
    with pytest.raises(ValueError, match="2 x 10 axes"):
        plot.reconstructions(MODEL, X, axes=plt.subplots(3)[1])
