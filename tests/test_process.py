"""Being a good neighbour: threads, forks, interrupts and the terminal."""

import ctypes.util
import io
import multiprocessing
import os
import pickle
import signal
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import lowdim
import numpy as np
import pytest
import scipy.sparse as sp
from helpers import ESTIMATORS, run_python, sheet
from lowdim._runtime import progress
from lowdim._runtime.config import thread_count
from sklearn.base import clone
from threadpoolctl import threadpool_limits

X = np.pad(sheet(1400)[0], [(0, 0), (0, 17)]) + 0.01 * np.random.default_rng(0).normal(
    size=(1400, 20)
)
WIDE = np.random.default_rng(1).normal(size=(2600, 420))


def fit_and_place(model):
    model = clone(model)
    return model.fit_transform(X[:1300]), model.transform(X[1300:])


JOBS = {name: (lambda model=model: fit_and_place(model)) for name, model in ESTIMATORS.items()} | {
    "local pca": lambda: [lowdim.LocalPCA().fit(X[:, :c]).components_ for c in (3, 20)],
    "scores": lambda: [
        getattr(lowdim.metrics, name)(X, X[:, :2]) for name in lowdim.metrics.__all__
    ],
    "nystrom": lambda: fit_and_place(lowdim.KernelPCA(2, kernel="rbf", n_landmarks=200)),
    "eigh": lambda: lowdim.linalg.eigh(WIDE[:800] @ WIDE[:800].T),
    "svd": lambda: lowdim.linalg.svd(WIDE[:900]),
    "randomized svd": lambda: lowdim.linalg.randomized_svd(WIDE.astype(np.float32), 20),
    "covariance": lambda: [
        lowdim.PCA(0.5).fit_transform(WIDE.astype(t)) for t in (np.float32, float)
    ],
    "gram": lambda: [lowdim.PCA().fit_transform(WIDE.T)],
    "krylov pca": lambda: [
        lowdim.PCA(3, svd_solver="arpack").fit_transform(f(WIDE * (WIDE > 1)))
        for f in (np.asarray, sp.csr_array)
    ],
    "rbf spectral": lambda: fit_and_place(lowdim.SpectralEmbedding(affinity="rbf")),
    "filtered spectral": lambda: [
        lowdim.SpectralEmbedding(n_neighbors=9).fit_transform(WIDE[:, :12])
    ],
    "sparse svd": lambda: [
        lowdim.TruncatedSVD(9).fit_transform(sp.csr_array(WIDE.T * (WIDE.T > 1)))
    ],
    "floyd": lambda: fit_and_place(lowdim.Isomap(n_neighbors=9, path_method="FW")),
    "chebyshev": lambda: [
        lowdim.LLE(n_neighbors=9, eigen_solver="chebyshev").fit_transform(WIDE[:, :12])
    ],
    "modified lle": lambda: fit_and_place(lowdim.LLE(n_neighbors=12, method="modified")),
    "exact tsne": lambda: [lowdim.TSNE(method="exact", max_iter=250).fit_transform(X[:400])],
    "tsne on a mesh": lambda: [
        lowdim.TSNE(
            perplexity=[5, 130], neighbors="approximate", init="spectral", max_iter=250
        ).fit_transform(np.r_[WIDE[:, :3], WIDE[:, 3:6]])
    ],
    "weighted mds": lambda: [
        lowdim.MDS(max_iter=5).fit_transform(X[:500], weights=np.abs(X[:500] @ X[:500].T))
    ],
}


@pytest.mark.parametrize("job", JOBS)
def test_the_same_bits_on_any_number_of_threads(job, use_threads):
    results = []
    for count in (1, 3):
        use_threads(count)
        results.append(JOBS[job]())
    for one, three in zip(*results, strict=True):
        assert np.array_equal(one, three)


def test_fits_in_several_python_threads():
    models = list(ESTIMATORS.values())
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(lambda m: clone(m).fit_transform(X[:500]), models))
    for model, Y in zip(models, together, strict=True):
        assert np.array_equal(clone(model).fit_transform(X[:500]), Y)


def test_the_thread_count_follows_its_limits():
    available = thread_count()
    assert [thread_count(n) for n in (1, -1, 999, -999)] == [1, available, available, 1]
    with threadpool_limits(1, "openmp"):
        assert thread_count() == 1
    report = run_python(
        code="import lowdim; lowdim.show_config()", env=os.environ | {"OMP_NUM_THREADS": "1"}
    ).stdout
    assert "threads: 1" in report
    assert f"lowdim: {lowdim.__version__}" in report


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="Linux only")
def test_the_thread_count_follows_the_affinity():
    code = """
        import os, lowdim
        os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
        lowdim.show_config()
    """
    assert "threads: 1" in run_python(code=code).stdout


@pytest.mark.skipif(sys.platform != "linux", reason="fork is unsafe elsewhere")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_can_fit(use_threads):
    use_threads(2)
    model = clone(ESTIMATORS["isomap"])
    expected = model.fit_transform(X)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert np.array_equal(pool.apply_async(model.fit_transform, [X]).get(timeout=60), expected)


@pytest.mark.skipif(sys.platform != "linux", reason="Linux only")
@pytest.mark.parametrize("first", ["lowdim", "sklearn.decomposition"])
def test_bound_threads_leave_all_the_processors(first):
    code = f"""
        import os, {first}, lowdim, numpy as np
        lowdim.show_config()
        lowdim.Isomap().fit(np.random.default_rng(0).random((1500, 2)))
        masks = [os.sched_getaffinity(int(thread)) for thread in os.listdir("/proc/self/task")]
        print("bound to", len(set().union(*(mask for mask in masks if len(mask) == 1))))
    """
    env = os.environ | {"OMP_PROC_BIND": "true", "OMP_NUM_THREADS": str(thread_count())}
    report = run_python(code=code, env=env).stdout
    assert f"threads: {thread_count()}\nbound to {thread_count()}" in report


@pytest.mark.skipif(sys.platform != "linux", reason="Linux only")
def test_a_forked_child_can_fit_on_llvms_runtime():
    if not (runtime := ctypes.util.find_library("omp") or ctypes.util.find_library("omp5")):
        pytest.skip("LLVM's OpenMP runtime is not installed")
    code = """
        import os, signal, lowdim, numpy as np
        fit = lambda: lowdim.Isomap().fit(np.random.default_rng(0).random((1500, 2)))
        fit()
        if not (child := os.fork()):
            signal.alarm(20)
            fit()
            os._exit(0)
        fit()
        print(os.waitpid(child, 0)[1])
    """
    assert (
        run_python(
            code=code, env=os.environ | {"LD_PRELOAD": runtime, "OMP_NUM_THREADS": "2"}
        ).stdout
        == "0\n"
    )


@pytest.mark.parametrize(
    "work",
    [
        "lowdim.MDS(init='random', eps=0, max_iter=10**9).fit(X)",
        "lowdim.PCA(2).fit(X)",
        "lowdim.ClassicalMDS(metric=lambda a, b: time.sleep(1e-4) or 1.0).fit(X)",
        "lowdim.TSNE(callback=lambda *step: time.sleep(0.01)).fit(X)",
    ],
)
def test_python_may_exit_while_a_daemon_thread_fits(work):
    code = f"""
        import threading, time, lowdim, numpy as np
        X = np.random.default_rng(0).normal(size=(1000, 5))

        class SlowExit:
            def __del__(self, sleep=time.sleep):
                sleep(0.3)

        def fit_forever():
            while True:
                {work}

        time.slow_exit = SlowExit()
        threading.Thread(target=fit_forever, daemon=True).start()
        time.sleep(0.3)
    """
    assert run_python(code=code).stderr == ""


@pytest.mark.parametrize(
    "model",
    [
        lowdim.MDS(init="random", eps=0, max_iter=10**9),
        lowdim.TSNE(
            learning_rate=1,
            max_iter=10**9,
            n_iter_without_progress=10**9,
            min_grad_norm=0,
            perplexity=5,
        ),
    ],
)
def test_ctrl_c_stops_an_endless_fit_and_keeps_the_old_one(model):
    # The timer's thread can run only if the fit releases the GIL.
    endless = model.max_iter
    model = clone(model).set_params(max_iter=250).fit(X[:30]).set_params(max_iter=endless)
    before = pickle.dumps(model)
    # A shell's background job starts with the signal ignored.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Timer(0.3, signal.raise_signal, [signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        model.fit(X)
    assert pickle.dumps(model) == before


def test_numpys_global_generator_is_left_alone():
    np.random.seed(0)
    for model in ESTIMATORS.values():
        clone(model).fit(X[:300])
    assert np.random.rand() == np.random.RandomState(0).rand()


@pytest.mark.parametrize(
    ("terminal", "delay", "shown"), [(True, 0, True), (False, 0, False), (True, 999, False)]
)
def test_the_progress_bar_is_for_long_fits_on_a_terminal(terminal, delay, shown, monkeypatch):
    stream = type("Stream", (io.StringIO,), {"isatty": lambda self: terminal})()
    monkeypatch.setattr(sys, "stderr", stream)
    monkeypatch.setattr(progress, "BAR_DELAY_SECONDS", delay)
    clone(ESTIMATORS["isomap"]).fit(X)
    assert ("geodesics" in stream.getvalue()) == shown == bool(stream.getvalue())


def test_the_progress_bar_leaves_no_start_method_or_thread_behind():
    code = """
        import io, multiprocessing, sys, threading, lowdim, numpy as np
        sys.stderr = type("Terminal", (io.StringIO,), {"isatty": lambda self: True})()
        lowdim._runtime.progress.BAR_DELAY_SECONDS = 0
        lowdim.PCA(2).fit(np.eye(9))
        print(bool(sys.stderr.getvalue()), multiprocessing.get_start_method(allow_none=True))
        print(threading.active_count())
    """
    assert run_python(code=code).stdout == "True None\n1\n"


@pytest.mark.parametrize("stream", [None, object()])
def test_a_long_fit_survives_any_standard_error(stream, monkeypatch):
    monkeypatch.setattr(sys, "stderr", stream)
    monkeypatch.setattr(progress, "BAR_DELAY_SECONDS", 0)
    assert lowdim.PCA(2).fit_transform(X).shape == (len(X), 2)


def test_the_profile_names_the_phases():
    with lowdim.profile() as seconds:
        clone(ESTIMATORS["isomap"]).fit(X)
    assert list(seconds) == ["input", "neighbors", "geodesics", "eigenvectors", "error"]
