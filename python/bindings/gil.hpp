// Giving up the GIL, and taking it back. While Python exits, it ends any other thread that asks for
// the GIL by unwinding it, which C++ answers with an abort. Such a thread is parked instead.
#pragma once

#include <pybind11/pybind11.h>

#include <chrono>
#include <thread>
#include <utility>

namespace py = pybind11;

namespace lowdim::python {

/// Runs a function of Python's C interface. Those throw nothing, so only Python's exit unwinds one.
/// It must not be inlined into a destructor, where unwinding would abort before it got here.
template <class Call>
PYBIND11_NOINLINE void parking_at_exit(Call call) {
    struct Guard {
        bool returned = false;
        ~Guard() {
            while (!returned) std::this_thread::sleep_for(std::chrono::hours(1));
        }
    } guard;
    call();
    guard.returned = true;
}

inline void take_gil(PyThreadState* state) {
    parking_at_exit([state] { PyEval_RestoreThread(state); });
}

/// This thread's state, while it is in the core.
inline thread_local PyThreadState* released_state = nullptr;

/// Gives up the GIL for as long as it lives.
struct Unlocked {
    PyThreadState* outer = std::exchange(released_state, PyEval_SaveThread());
    ~Unlocked() { take_gil(std::exchange(released_state, outer)); }
};

/// Runs `work` without the GIL.
template <class Work>
auto released(Work&& work) {
    const Unlocked unlocked;
    return work();
}

/// Holds the GIL during a callback from the core, which makes them on the calling thread only.
class Locked {
public:
    Locked() { take_gil(released_state); }
    ~Locked() { PyEval_SaveThread(); }
    Locked(const Locked&) = delete;

    /// Python code gives up the GIL now and then, so a call can meet Python's exit too.
    template <class... Arguments>
    py::object call(py::handle function, Arguments&&... arguments) const {
        const py::tuple packed = py::make_tuple(std::forward<Arguments>(arguments)...);
        PyObject* result = nullptr;
        parking_at_exit([&] { result = PyObject_CallObject(function.ptr(), packed.ptr()); });
        if (!result) throw py::error_already_set();
        return py::reinterpret_steal<py::object>(result);
    }
};

}  // namespace lowdim::python
