"""t-SNE's definitions in NumPy, and a way into the core for runs that Python would refuse."""

import numpy as np
from helpers import nearest
from lowdim._runtime.dispatch import core
from lowdim._runtime.progress import running
from scipy.optimize import brentq
from scipy.spatial.distance import cdist
from scipy.special import softmax, xlogy


def conditionals(distances, perplexity):
    squared = (distances / distances.mean()) ** 2

    def row(log_beta):
        return softmax(-np.exp(log_beta) * squared)

    return row(brentq(lambda b: xlogy(row(b), row(b)).sum() + np.log(perplexity), -30, 30))


def affinities(X, perplexity, exact=False, metric="euclidean"):
    if np.ndim(perplexity):
        return np.mean([affinities(X, one, exact, metric) for one in perplexity], axis=0)
    n = len(X)
    distances, indices = nearest(X, n - 1 if exact else min(n - 1, int(3 * perplexity + 1)), metric)
    P = np.zeros((n, n))
    for i, row in enumerate(distances):
        P[i, indices[i]] = conditionals(row, perplexity)
    return (P + P.T) / (2 * n)


def similarities(A, B, dof=None):
    student = max(A.shape[1] - 1, 1)
    scale, power = (dof, dof) if dof else (student, (student + 1) / 2)
    return (1 + cdist(A, B, "sqeuclidean") / scale) ** -power


def divergence(P, Y, dof=None):
    Q = similarities(Y, Y, dof)
    np.fill_diagonal(Q, 0)
    return xlogy(P, P).sum() - xlogy(P, Q / Q.sum()).sum()


def core_fit(X, steps, rate=None, exaggeration=1, **options):
    schedule = core.TsneSchedule(
        max_iter=steps, learning_rate=rate, early_exaggeration=exaggeration
    )
    with running("tsne", None) as context:
        return core.tsne(X, core.TsneOptions(schedule=schedule, **options), context)
