"""How well an embedding keeps neighbourhoods."""

from ._dispatch import core
from ._input import as_matrix
from ._measures import describe_metric, with_function
from ._progress import running
from ._rules import whole
from ._types import MatrixLike, Measure


def trustworthiness(
    X: MatrixLike,
    X_embedded: MatrixLike,
    *,
    n_neighbors: int = 5,
    metric: Measure = "euclidean",
    n_jobs: int | None = None,
) -> float:
    """Return a score up to 1 for how near in `X` each row's neighbours in `X_embedded` are.

    `metric` applies to `X`, and may be "precomputed". Memory is linear in the number of rows.
    """
    whole(1).check("n_neighbors", n_neighbors)
    X, X_embedded = as_matrix(X), as_matrix(X_embedded, "X_embedded")
    with running("trustworthiness", n_jobs) as context:
        return core.trustworthiness(
            X, X_embedded, n_neighbors, with_function(describe_metric(X, metric)), context
        )
