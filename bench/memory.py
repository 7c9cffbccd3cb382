"""The peak memory of another process, on any system. Only Linux could reset the kernel's peak."""

import time
from concurrent.futures import Future, wait
from typing import Any

import psutil

#: More often would take time from the process. Pages fault in at a few MB in this long.
SECONDS_PER_SAMPLE = 0.005

#: A time that all processes share, and the resident megabytes then.
Sample = tuple[float, float]


def sample(process: psutil.Process) -> Sample:
    megabytes = process.memory_info().rss / 2**20
    return time.time(), megabytes


def samples_until(done: Future[Any], process: psutil.Process) -> list[Sample]:
    samples = []
    while not wait([done], SECONDS_PER_SAMPLE).done:
        try:
            samples.append(sample(process))
        except psutil.NoSuchProcess:
            break  # it has crashed, which `done` will report
    return samples


def growth(samples: list[Sample], first: Sample, last: Sample) -> float:
    """The peak from `first` to `last`, above the first."""
    between = [size for when, size in samples if first[0] <= when <= last[0]]
    return max(first[1], *between, last[1]) - first[1]
