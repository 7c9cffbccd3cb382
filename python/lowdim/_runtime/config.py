"""The threads that a call may use, and facts about the build."""

from importlib.metadata import version
from pathlib import Path

from .._estimator.rules import N_JOBS
from .affinity import within_mask
from .dispatch import allowed_cpus, core, instruction_set


def thread_count(n_jobs: int | None = None) -> int:
    """All the threads that the process may use; at most `n_jobs`; or, for -k, all but k - 1."""
    N_JOBS.check("n_jobs", n_jobs)
    available = within_mask(min(core.default_threads(), allowed_cpus))
    if n_jobs is None:
        return available
    return int(min(n_jobs, available) if n_jobs > 0 else max(available + 1 + n_jobs, 1))


def get_include() -> str:
    """The folder of the C++ headers, for ``#include <lowdim/lowdim.hpp>``."""
    return str(Path(core.__file__).parent / "include")


def get_cmake_dir() -> str:
    """The folder of the CMake package, for ``-Dlowdim_DIR=``."""
    return str(Path(core.__file__).parent / "share" / "cmake" / "lowdim")


def show_config() -> None:
    """Print the versions, the instruction set in use, whether there is OpenMP, and the threads."""
    print(f"lowdim: {version('lowdim')}")
    print(f"Eigen: {core.eigen_version}")
    print(f"instruction set: {instruction_set} ({core.vector_bits}-bit vectors)")
    print(f"OpenMP: {'yes' if core.has_openmp else 'no'}")
    print(f"threads: {thread_count()}")
