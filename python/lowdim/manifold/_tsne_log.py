"""What a t-SNE fit prints, in scikit-learn's phrases where its tests look for them."""

from functools import partial
from typing import Any

from .._estimator.types import Array
from .._runtime.dispatch import core

PHASE_LOG = {
    "neighbors": "[t-SNE] Computing the nearest neighbors...",
    "layout": "[t-SNE] Computed conditional probabilities; optimising, first with early "
    "exaggeration...",
}
_STOP_LOG = {
    "converged": "the KL divergence has converged",
    "small_gradient": "the gradient is below min_grad_norm",
    "no_progress": "did not make any progress during the last {} episodes",
    "callback": "stopped by the callback",
}


def _log(verbose: int, level: int, text: str) -> None:
    if verbose >= level:
        print(f"[t-SNE] {text}")


def on_step(
    verbose: int, callback: Any, iteration: int, kl: float, gradient_norm: float, embedding: Array
) -> bool:
    """Logs a step and shows it to the user's callback. Returns whether the run goes on."""
    _log(
        verbose, 2, f"Iteration {iteration}: error = {kl:.7f}, gradient norm = {gradient_norm:.7f}"
    )
    return not (callback and callback(iteration, kl, embedding))


def log_result(verbose: int, model: core.TsneModel) -> None:
    log = partial(_log, verbose)
    if reason := _STOP_LOG.get(model.stop):
        reason = reason.format(model.options.schedule.n_iter_without_progress)
        log(2, f"Iteration {model.iterations}: {reason}. Finished.")
    if not model.had_given_affinities:
        log(1, f"Neighbor recall: {model.neighbor_recall:.3f}")
        log(1, f"Mean sigma: {model.mean_sigma:g}")
    log(1, f"KL divergence after {model.iterations} iterations: {model.kl_divergence:f}")
