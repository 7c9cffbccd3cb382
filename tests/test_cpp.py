"""The core as a C++ library. These tests compile for a few minutes."""

import json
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
from compare_answers import disagreements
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
FLAGS = f"-Wall -Wextra {LEVEL_FLAGS[instruction_set]}"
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
    return run(*CMAKE, "-S", source, "-B", folder, "-GNinja", f"-DEigen3_ROOT={EIGEN}", *options)


def build(source, folder, *options, targets=()):
    configure(source, folder, *options)
    run(*CMAKE, "--build", folder, f"-j{os.cpu_count()}", "--", *targets)
    return folder


HEADERS_ONLY_PROJECT = f"""
cmake_minimum_required(VERSION 3.25)
project(user CXX)
set(CMAKE_CXX_STANDARD 20)
find_package(Eigen3 REQUIRED)
add_executable(user "{ROOT.as_posix()}/docs/examples/embed/main.cpp")
target_include_directories(user PRIVATE "{Path(lowdim.get_include()).as_posix()}")
target_link_libraries(user Eigen3::Eigen)
"""


@pytest.fixture(scope="session")
def background_builds(tmp_path_factory):
    """Compiles on the cores that other tests leave: tests/cpp, under the sanitizers if asked, and
    the example from the headers alone."""
    core, user = map(tmp_path_factory.mktemp, ["core", "user"])
    flags = f"-DCMAKE_CXX_FLAGS=-Og {FLAGS} {os.environ.get('LOWDIM_TEST_CXXFLAGS', '')}"
    configure(ROOT / "tests/cpp", core, flags)
    (user / "CMakeLists.txt").write_text(HEADERS_ONLY_PROJECT)
    configure(user, user / "build", "-DCMAKE_CXX_FLAGS=-Wall -Wextra -Werror")
    folders = [core, user / "build"]
    command = ("nice", "-n", 19, *CMAKE, "--build")
    with ThreadPoolExecutor(len(folders)) as pool:
        yield {f: pool.submit(run, *command, f, f"-j{os.cpu_count()}") for f in folders}


@pytest.fixture
def built(background_builds):
    """Their folders. conftest.py runs the tests that wait for them last."""
    for job in background_builds.values():
        job.result()
    return list(background_builds)


@pytest.fixture
def programs(built):
    return built[0]


def test_the_long_builds_configure(background_builds):
    assert all((folder / "build.ninja").exists() for folder in background_builds)


def test_the_example_compiles_against_a_moved_installation(tmp_path):
    configure(ROOT, tmp_path / "core")
    run(*CMAKE, "--install", tmp_path / "core", "--prefix", tmp_path / "installed")
    moved = (tmp_path / "installed").rename(tmp_path / "moved")
    options = (f"-DCMAKE_PREFIX_PATH={moved}", "-DCMAKE_DISABLE_FIND_PACKAGE_OpenMP=ON")
    # To Ninja, a source with a caret is the object made from it.
    sources = (ROOT / "docs/examples/embed/main.cpp", moved / "share/lowdim/src/scores.cpp")
    targets = [f"{source}^" for source in sources]
    folder = build(ROOT / "docs/examples/embed", tmp_path / "embed", *options, targets=targets)
    assert {path.name for path in folder.rglob("*.o")} == {"main.cpp.o", "scores.cpp.o"}


def assert_example_agrees_with_python(program):
    lines = (line.split() for line in run(program).splitlines())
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
        "truncated_svd": lowdim.TruncatedSVD(2),
        "spectral": lowdim.SpectralEmbedding(n_neighbors=10),
        "diffusion": lowdim.DiffusionMap(t=2),
    }
    for name, model in models.items():
        assert_close(printed[name], np.r_[model.fit_transform(X)[0], model.transform(new)[0]], 1e-6)
    assert_close(printed["tsne"], [lowdim.TSNE(perplexity=20).fit(X).kl_divergence_], 0.15)
    mapped = lowdim.UMAP(min_dist=0.2).fit(X)
    assert_close(printed["umap"], np.r_[mapped.embedding_[0], mapped.transform(new)[0]], 0.2)
    assert printed["polls"] > 0


def test_the_example_agrees_with_python(programs):
    assert_example_agrees_with_python(programs / "embed")


def test_the_native_benchmark(programs, tmp_path):
    configure(ROOT / "bench/native", tmp_path)
    table = run(programs / "kernels", "--quick")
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
        "target_compile_definitions(user PRIVATE USERS_OWN)\nadd_executable(other other.cpp)\n"
    )
    (tmp_path / "other.cpp").write_text("int main() {}")
    (tmp_path / "user.cpp").write_text(f"""
        #include <lowdim/lowdim.hpp>
        #if defined(_OPENMP) != {int(openmp)}
        #error OpenMP
        #endif
        int main() {{ return lowdim::isomap(Eigen::MatrixXd::Random(20, 3)).graph_components; }}
    """)
    options = (
        f"-Dlowdim_DIR={lowdim.get_cmake_dir()}",
        f"-DCMAKE_DISABLE_FIND_PACKAGE_OpenMP={not openmp}",
        "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON",
    )
    own_object = "CMakeFiles/user.dir/user.cpp.o"
    folder = build(tmp_path, tmp_path / "build", *options, targets=[own_object])
    entries = json.loads((folder / "compile_commands.json").read_text())
    commands = {Path(entry["file"]).name: entry["command"] for entry in entries}
    assert "LOWDIM" not in commands["other.cpp"] and "openmp" not in commands["other.cpp"]
    # The definitions get the flags of the user's target, and the user's own file has none of them.
    assert all("USERS_OWN" in commands[source.name] for source in (ROOT / "cpp/src").iterdir())
    assert "BlockLanczos" not in run("nm", folder / own_object)


def fake_eigen(prefix, version):
    folder = prefix / "share/eigen3/cmake"
    folder.mkdir(parents=True)
    (folder / "Eigen3Config.cmake").write_text(
        f'add_library(Eigen3::Eigen INTERFACE IMPORTED)\nmessage(STATUS "loaded Eigen {version}")\n'
    )
    (folder / "Eigen3ConfigVersion.cmake").write_text(f"set(PACKAGE_VERSION {version})\n")
    return prefix


@pytest.mark.parametrize(
    ("installed", "fetched", "used"),
    [("3.3.9", "3.4.1", "3.4.1"), ("3.4.0", "5.0.1", "3.4.0"), ("5.0.1", "3.4.1", "5.0.1")],
)
def test_the_first_eigen_that_is_new_enough_is_used(installed, fetched, used, tmp_path):
    options = (
        f"-DCMAKE_PREFIX_PATH={fake_eigen(tmp_path / 'installed', installed)}",
        f"-DLOWDIM_EIGEN_HINT={fake_eigen(tmp_path / 'fetched', fetched)}",
        "-DCMAKE_FIND_USE_CMAKE_SYSTEM_PATH=OFF",
        "-DCMAKE_FIND_USE_PACKAGE_ROOT_PATH=OFF",
        "-DCMAKE_DISABLE_FIND_PACKAGE_OpenMP=ON",
    )
    for _ in ("at first", "from the cache"):
        log = configure(ROOT, tmp_path / "build", *options)
        assert re.findall(r"loaded Eigen (\S+)", log) == [used]


def test_an_include_path_is_enough(built):
    """Here the example also runs on the baseline instruction set, and without OpenMP."""
    folder = built[1]
    # Any other strong symbol would clash with a second file's copy.
    symbols = run("nm", "--demangle", next(folder.rglob("main.cpp.o")))
    assert re.findall(r"^\w+ [TDBR] (.*)", symbols, re.MULTILINE) == ["main"]
    assert_example_agrees_with_python(folder / "user")


def test_the_wheel_carries_every_header():
    def headers(folder):
        return {path.relative_to(folder) for path in folder.rglob("*.?pp")}

    assert headers(Path(lowdim.get_include())) == headers(ROOT / "cpp/include") != set()


def test_the_core(programs):
    run(programs / "scalar_tests")
    answers = run(programs / "core_tests", cwd=programs)
    # .ci/portability compares them across targets.
    assert disagreements(answers, answers) == []
    nudged = re.sub(r"(answer: pca: \S+ )(\S+)", lambda m: f"{m[1]}{float(m[2]) + 1e-6}", answers)
    assert [line.split(":")[0] for line in disagreements(answers, nudged)] == ["pca"]
    assert disagreements(answers, answers[: len(answers) // 2].rpartition("\n")[0]) != []
