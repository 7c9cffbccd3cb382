"""The core as a C++ library. These tests compile for a few minutes."""

import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import distribution
from pathlib import Path

import lowdim
import numpy as np
import pytest
from helpers import ROOT, assert_close
from lowdim._runtime.dispatch import instruction_set

EIGEN = os.environ.get("Eigen3_ROOT") or distribution("cmeel-eigen").locate_file("cmeel.prefix")  # noqa: SIM112
LEVEL_FLAGS = {
    "baseline": "",
    "avx2": "-march=x86-64-v3",
    # GCC 12's own AVX-512 header raises these, and Clang knows only one of them.
    "avx512": "-march=x86-64-v4 -Wno-uninitialized -Wno-unknown-warning-option "
    "-Wno-maybe-uninitialized",
}
FLAGS = f"-O1 -Wall -Wextra {LEVEL_FLAGS[instruction_set]}"
CMAKE = [sys.executable, "-m", "cmake"]


def run(*command, **options):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    done = subprocess.run(
        list(map(str, command)),
        capture_output=True,
        text=True,
        env=os.environ | {"PATH": path},
        **options,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def configure(source, folder, *options):
    run(*CMAKE, "-S", source, "-B", folder, "-GNinja", f"-DEigen3_ROOT={EIGEN}", *options)


def build(source, folder, *options):
    configure(source, folder, *options)
    run(*CMAKE, "--build", folder, "-j1")
    return folder


def build_against_a_moved_installation(folder):
    configure(ROOT, folder / "core")
    run(*CMAKE, "--install", folder / "core", "--prefix", folder / "installed")
    (folder / "installed").rename(folder / "moved")
    return build(
        ROOT / "docs/examples/embed",
        folder / "embed",
        f"-DCMAKE_PREFIX_PATH={folder / 'moved'}",
        f"-DCMAKE_CXX_FLAGS={FLAGS}",
    )


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """Futures of the build folders, compiling two at a time."""
    folder = tmp_path_factory.mktemp("cpp")
    test_flags = f"-DCMAKE_CXX_FLAGS={FLAGS} {os.environ.get('LOWDIM_TEST_CXXFLAGS', '')}"
    with ThreadPoolExecutor(2) as pool:
        yield {
            "tests": pool.submit(build, ROOT / "tests/cpp", folder / "tests", test_flags),
            "embed": pool.submit(build_against_a_moved_installation, folder),
            "bench": pool.submit(build, ROOT / "bench/native", folder / "bench"),
        }


def test_the_example_agrees_with_python(built):
    lines = (line.split() for line in run(built["embed"].result() / "embed").splitlines())
    printed = {name: np.array(numbers, float) for name, *numbers in lines}
    i = np.arange(301)
    angle = 3 * ((0.7548776662 * i + np.sin(i) / 9 + 1) % 1)
    X, new = np.split(np.c_[np.cos(angle), np.sin(angle), 1.5 * (0.5698402910 * i % 1)], [300])
    models = {
        "pca": lowdim.PCA(2),
        "kernel_pca": lowdim.KernelPCA(2, kernel="rbf"),
        "classical_mds": lowdim.ClassicalMDS(metric="manhattan"),
        "mds": lowdim.MDS(),
        "lle": lowdim.LLE(n_neighbors=10),
        "isomap": lowdim.Isomap(n_neighbors=10),
    }
    for name, model in models.items():
        assert_close(printed[name], np.r_[model.fit_transform(X)[0], model.transform(new)[0]], 1e-6)
    assert_close(printed["tsne"], [lowdim.TSNE(perplexity=20).fit(X).kl_divergence_], 0.15)
    assert printed["polls"] > 0


def test_the_native_benchmark(built):
    table = run(built["bench"].result() / "kernels", "--quick")
    rates = re.findall(r"^(\S+) .* (\d+)% of the limit", table, re.MULTILINE)
    assert {"product", "eigensolver", "kernel-matrix", "knn", "geodesics", "tsne-forces"} <= dict(
        rates
    ).keys()


@pytest.mark.parametrize(
    ("lines", "openmp"),
    [
        ("find_package(lowdim REQUIRED)", True),
        ("find_package(lowdim REQUIRED)", False),
        (f'add_subdirectory("{ROOT.as_posix()}" lowdim)', False),
        (
            "include(FetchContent)\n"
            f'FetchContent_Declare(lowdim SOURCE_DIR "{ROOT.as_posix()}")\n'
            "FetchContent_MakeAvailable(lowdim)",
            True,
        ),
    ],
    ids=["wheel", "wheel without OpenMP", "add_subdirectory without OpenMP", "FetchContent"],
)
def test_ways_to_get_the_target(lines, openmp, tmp_path):
    (tmp_path / "CMakeLists.txt").write_text(
        f"cmake_minimum_required(VERSION 3.25)\nproject(user CXX)\n{lines}\n"
        "add_executable(user user.cpp)\ntarget_link_libraries(user lowdim::lowdim)\n"
        "add_executable(other other.cpp)\n"
    )
    (tmp_path / "other.cpp").write_text(
        "#ifdef _OPENMP\n#error a flag leaked\n#endif\nint main() {}"
    )
    (tmp_path / "user.cpp").write_text(f"""
        #include <lowdim/support/parallel.hpp>
        #if defined(_OPENMP) != {int(openmp)}
        #error OpenMP
        #endif
        int main() {{
            auto size = [](lowdim::Range range) {{ return double(range.size()); }};
            return lowdim::parallel_sum({{.threads = 2}}, 100, 7, size) != 100;
        }}
    """)
    options = (
        f"-Dlowdim_DIR={lowdim.get_cmake_dir()}",
        f"-DCMAKE_DISABLE_FIND_PACKAGE_OpenMP={not openmp}",
    )
    run(build(tmp_path, tmp_path / "build", *options) / "user")


def test_the_wheel_carries_every_header():
    def headers(folder):
        return {path.relative_to(folder) for path in folder.rglob("*.hpp")}

    assert headers(Path(lowdim.get_include())) == headers(ROOT / "cpp/include") != set()


def test_the_core(built):
    folder = built["tests"].result()
    run(folder / "core_tests", cwd=folder)
    run(folder / "scalar_tests")
