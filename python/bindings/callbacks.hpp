// The core's calls back into Python. Each takes the GIL, and none owns its function.
#pragma once

#include <pybind11/eigen.h>

#include <chrono>

#include "matrices.hpp"

namespace lowdim::python {

/// Stands in a `Callback` of any signature. Arrays are passed as copies.
struct PythonFunction {
    py::handle function;

    /// The values of a metric or a kernel.
    void operator()(ConstView a, ConstView b, View<double> out) const {
        const Locked locked;
        const auto values = locked.call(function, Rows(a.map()), Rows(b.map())).cast<Rows>();
        require(values.rows() == out.rows && values.cols() == out.cols,
                "the function must give one number for each pair");
        out.map() = values;
    }
    /// A step of SMACOF.
    void operator()(Index step, double stress) const { Locked().call(function, step, stress); }
    /// A warning.
    void operator()(std::string_view sentence) const { Locked().call(function, sentence); }
    /// A step of t-SNE.
    template <class Step>
        requires requires(Step step) { step.kl_divergence; }
    bool operator()(const Step& step) const {
        const Locked locked;
        return locked
            .call(function, step.iteration, step.kl_divergence, step.gradient_norm,
                  Matrix<float>(step.embedding))
            .template cast<bool>();
    }
};

/// Calls `function`, which must outlive the result, on a block of vectors.
template <class Result>
auto of_vectors(py::handle function) {
    return [function](const Rows& x, const Context&) {
        const Locked locked;
        return locked.call(function, Rows(x)).template cast<Result>();
    };
}

/// A symmetric operator that calls `apply`, which must outlive it.
inline auto python_apply(py::handle apply) {
    return [apply = of_vectors<Rows>(apply)](const Rows& x, const Context& context) {
        Rows image = apply(x, context);
        require(image.rows() == x.rows() && image.cols() == x.cols(),
                "A @ X must have the shape of X");
        return image;
    };
}

/// Takes the GIL at each change of phase and twenty times a second, to tell the listener and to
/// let Ctrl-C raise its exception.
class Poller {
public:
    explicit Poller(py::handle listener) : listener_(listener) {}

    bool operator()(const Progress& progress) {
        const auto now = std::chrono::steady_clock::now();
        const bool new_phase = !progress.phase.empty() && progress.phase != phase_;
        if (!new_phase && now < due_) return true;
        due_ = now + std::chrono::milliseconds(50);
        if (new_phase) phase_ = progress.phase;
        const Locked locked;
        if (PyErr_CheckSignals()) throw py::error_already_set();
        if (!phase_.empty()) locked.call(listener_, phase_, progress.fraction);
        return true;
    }

private:
    py::handle listener_;
    std::string_view phase_;
    std::chrono::steady_clock::time_point due_ = std::chrono::steady_clock::now();
};

}  // namespace lowdim::python
