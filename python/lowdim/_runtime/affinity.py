"""The processors that the process was given, also after OpenMP has bound its main thread to one."""

import ctypes
import os
from collections.abc import Iterator
from contextlib import contextmanager

from threadpoolctl import ThreadpoolController

_BINDING_VARIABLES = ("OMP_PROC_BIND", "OMP_PLACES", "GOMP_CPU_AFFINITY", "KMP_AFFINITY")
_IS_BOUND = any(map(os.getenv, _BINDING_VARIABLES))


def within_mask(cpus: int) -> int:
    """No more than this thread may run on now. LLVM's runtime counts them only once."""
    if _IS_BOUND or not hasattr(os, "sched_getaffinity"):
        return cpus
    return min(cpus, len(os.sched_getaffinity(0)))


def _cpus_of_places() -> set[int]:
    """The processors that the loaded OpenMP runtimes bind their threads to."""
    cpus: set[int] = set()
    for controller in ThreadpoolController().select(user_api="openmp").lib_controllers:
        runtime = controller.dynlib
        for place in range(getattr(runtime, "omp_get_num_places", int)()):
            ids = (ctypes.c_int * runtime.omp_get_place_num_procs(place))()
            runtime.omp_get_place_proc_ids(place, ids)
            cpus.update(ids)
    return cpus


@contextmanager
def unbound() -> Iterator[None]:
    """Undoes OpenMP's binding of this thread for a while.

    scikit-learn brings a runtime of its own, which binds the thread as it loads. lowdim's runtime
    would then take that one processor for all there are.
    """
    if not (hasattr(os, "sched_setaffinity") and _IS_BOUND):
        yield
        return
    bound = os.sched_getaffinity(0)
    os.sched_setaffinity(0, bound | _cpus_of_places())
    try:
        yield
    finally:
        os.sched_setaffinity(0, bound)
