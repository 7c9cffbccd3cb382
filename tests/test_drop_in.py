"""scikit-learn's conventions for estimators."""

import inspect

import lowdim
import pytest
import sklearn.manifold
from helpers import twin_of
from sklearn.base import clone
from sklearn.utils import estimator_checks

pytestmark = pytest.mark.filterwarnings("ignore:.*connected components")

MODELS = [
    lowdim.PCA(),
    lowdim.IncrementalPCA(),
    lowdim.KernelPCA(),
    lowdim.KernelPCA(2, kernel="rbf", fit_inverse_transform=True),
    lowdim.ClassicalMDS(),
    lowdim.MDS(),
    lowdim.Isomap(),
    lowdim.LLE(),
    lowdim.TSNE(perplexity=2, max_iter=300),
    lowdim.UMAP(n_epochs=20),
    lowdim.TruncatedSVD(1),
    lowdim.SpectralEmbedding(),
    lowdim.DiffusionMap(),
    lowdim.KNeighborsTransformer(),
]


BEYOND = [
    lowdim.LocalPCA(),
    lowdim.KernelPCA(2, kernel="rbf", n_landmarks=8),
    lowdim.ClassicalMDS(n_landmarks=8),
    lowdim.MDS(n_landmarks=8),
    lowdim.Isomap(n_landmarks=8),
    lowdim.SpectralEmbedding(affinity="rbf"),
]


@estimator_checks.parametrize_with_checks(MODELS + BEYOND)
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.filterwarnings("ignore:X (has|does not have valid) feature names")
@pytest.mark.parametrize("model", MODELS, ids=repr)
@pytest.mark.parametrize(
    "check",
    [
        "check_dataframe_column_names_consistency",
        "check_get_feature_names_out_error",
        "check_transformer_get_feature_names_out",
        "check_transformer_get_feature_names_out_pandas",
        "check_set_output_transform",
        "check_set_output_transform_pandas",
        "check_global_output_transform_pandas",
        "check_set_output_transform_polars",
        "check_global_set_output_transform_polars",
    ],
)
def test_feature_names_and_set_output(check, model):
    if "global" in check and "MDS" in type(model).__name__:
        pytest.skip("as in scikit-learn, the global setting passes MDS by")
    getattr(estimator_checks, check)(type(model).__name__, clone(model))


@pytest.mark.skipif(not hasattr(sklearn.manifold, "ClassicalMDS"), reason="an older interface")
@pytest.mark.parametrize("model", MODELS, ids=repr)
def test_signatures_extend_scikit_learns(model):
    theirs = twin_of(model)
    ours = inspect.signature(type(model)).parameters
    for parameter in inspect.signature(theirs).parameters.values():
        assert ours[parameter.name].kind == parameter.kind
        # TruncatedSVD is exact by default.
        if parameter.default != "randomized":
            assert parameter.default in (ours[parameter.name].default, "warn")
