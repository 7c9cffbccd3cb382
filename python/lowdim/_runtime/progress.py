"""What follows a call into the core: the progress bar, the profiler and warnings."""

import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from time import perf_counter
from typing import Any

from tqdm.std import TqdmDefaultWriteLock, tqdm  # type: ignore[attr-defined]

from .._estimator.types import Context
from .config import thread_count

BAR_DELAY_SECONDS = 2.0
#: For a short call, or one in a task of Dask's, which runs one on each of its threads already.
ONE_THREAD: Context = (1, lambda phase, fraction: None, lambda sentence: None)

_profile: ContextVar[dict[str, float] | None] = ContextVar("profile", default=None)


@contextmanager
def profile() -> Iterator[dict[str, float]]:
    """Collect the seconds that lowdim spends in each phase, in this thread.

    Examples
    --------
    >>> with profile() as seconds:  # doctest: +SKIP
    ...     Isomap().fit(X)
    >>> list(seconds)  # doctest: +SKIP
    ['input', 'neighbors', 'geodesics', 'eigenvectors', 'error']
    """
    seconds: dict[str, float] = {}
    token = _profile.set(seconds)
    try:
        yield seconds
    finally:
        _profile.reset(token)


def _is_watched() -> bool:
    """Whether standard error is a terminal or a notebook's cell."""
    stream = sys.stderr
    # Programs put all sorts of objects there, or None.
    return type(stream).__module__.startswith("ipykernel") or getattr(stream, "isatty", bool)()


class _Bar(tqdm):  # type: ignore[type-arg]
    # tqdm's default lock comes from multiprocessing, and making one fixes the start method.
    _lock = TqdmDefaultWriteLock.th_lock
    # Its monitor is a thread that would outlive the bar, and make a later fork unsafe.
    monitor_interval = 0


class _Listener:
    def __init__(self, title: str) -> None:
        self.title = title
        self.phase = "input"
        self.started = self.phase_started = perf_counter()
        self.bar: Any = None

    def __call__(self, phase: str, fraction: float) -> None:
        if phase != self.phase:
            self.end_phase()
            self.phase = phase
        elapsed = perf_counter() - self.started
        if self.bar is None and elapsed >= BAR_DELAY_SECONDS and _is_watched():
            self.bar = _Bar(total=1, leave=False, bar_format="{desc}")
        if self.bar is not None:
            self.bar.bar_format = "{desc}" if fraction < 0 else "{desc} {percentage:3.0f}%|{bar}|"
            self.bar.n = max(fraction, 0)
            self.bar.set_description_str(f"{self.title} [{tqdm.format_interval(elapsed)}] {phase}")

    def end_phase(self) -> None:
        now = perf_counter()
        if (seconds := _profile.get()) is not None:
            seconds[self.phase] = seconds.get(self.phase, 0) + now - self.phase_started
        self.phase_started = now


def _warn(sentence: str) -> None:
    """Points at the caller's own line, however deep the call has gone."""
    level = 1
    frame = sys._getframe()
    while frame.f_back and frame.f_globals.get("__name__", "").startswith(("lowdim.", "sklearn.")):
        level += 1
        frame = frame.f_back
    warnings.warn(sentence, stacklevel=level)


def announcing(context: Context, lines: dict[str, str], verbose: int) -> Context:
    """If `verbose`, a context that also prints the line of each phase when that first begins."""
    threads, listener, warn = context
    pending = dict(lines) if verbose else {}

    def listen(phase: str, fraction: float) -> None:
        listener(phase, fraction)
        if phase in pending:
            print(pending.pop(phase))

    return threads, listen, warn


@contextmanager
def running(title: str, n_jobs: int | None) -> Iterator[Context]:
    """The context for one job's calls into the core."""
    listener = _Listener(title)
    try:
        yield thread_count(n_jobs), listener, _warn
    finally:
        listener.end_phase()
        if listener.bar is not None:
            listener.bar.close()
