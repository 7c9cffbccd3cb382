// The arguments and results of bound functions.
#pragma once

#include <pybind11/stl.h>

#include "callbacks.hpp"

using namespace py::literals;

namespace lowdim::python {

/// Set in a forked child whose OpenMP runtime cannot start threads again.
inline bool threads_are_lost = false;

/// Runs `work(float())` or `work(double())` without the GIL.
template <class Work>
py::array in_precision(bool float32, Work&& work) {
    if (float32) return py::cast(released([&] { return work(float()); }));
    return py::cast(released([&] { return work(double()); }));
}

/// Gives up the GIL for a bound function whose arguments and result hold no Python objects.
using WithoutGil = py::call_guard<Unlocked>;

}  // namespace lowdim::python

namespace pybind11::detail {

template <>
struct type_caster<lowdim::Data> {
    PYBIND11_TYPE_CASTER(lowdim::Data, const_name("Matrix"));

    bool load(handle source, bool) {
        list kept;
        value = lowdim::python::matrix_view(source, kept);
        loader_life_support::add_patient(kept);
        return true;
    }
};

template <>
struct type_caster<lowdim::OptionalIndex> {
    PYBIND11_TYPE_CASTER(lowdim::OptionalIndex, const_name("int | None"));

    bool load(handle source, bool) {
        value = source.cast<std::optional<lowdim::Index>>();
        return true;
    }
};

/// From (threads, listener, warn).
template <>
struct type_caster<lowdim::Context> {
    PYBIND11_TYPE_CASTER(lowdim::Context, const_name("Context"));

    bool load(handle source, bool) {
        using namespace lowdim::python;
        const auto [threads, listener, warn] = source.cast<std::tuple<int, handle, handle>>();
        value = {threads_are_lost ? 1 : threads, Poller(listener), PythonFunction{warn}};
        return true;
    }
};

}  // namespace pybind11::detail
