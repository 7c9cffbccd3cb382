// Conversions between Python's objects and the core's. Samples are viewed in place; options, models
// and results travel as dicts.
#pragma once

#include <pybind11/eigen.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <chrono>

#include "gil.hpp"
#include "lowdim/lowdim.hpp"

using namespace py::literals;

namespace lowdim::python {

/// Set in a forked child whose OpenMP runtime cannot start threads again.
inline bool threads_are_lost = false;

/// Runs `work(float())` or `work(double())` without the GIL.
template <class Work>
py::object in_precision(bool float32, Work&& work) {
    if (float32) return py::cast(released([&] { return work(float()); }));
    return py::cast(released([&] { return work(double()); }));
}

template <class T>
void read(const py::dict& fields, const char* name, T& target) {
    if (fields.contains(name)) target = fields[name].cast<T>();
}

inline void read(const py::dict& fields, const char* name, OptionalIndex& target) {
    read<std::optional<Index>>(fields, name, target);
}

/// The dict must outlive the options.
inline void read(const py::dict& fields, const char* name, std::optional<OwnedData>& target) {
    std::optional<Data> given;
    read(fields, name, given);
    if (given) target = OwnedData::borrowing(*given);
}

template <class Enum>
void read(const py::dict& fields, const char* name, Enum& target,
          std::initializer_list<std::pair<std::string_view, Enum>> choices) {
    if (!fields.contains(name)) return;
    const auto given = fields[name].cast<std::string>();
    const auto found = std::ranges::find(choices, given, &std::pair<std::string_view, Enum>::first);
    require(found != choices.end(), "unknown ", name, " '", given, "'");
    target = found->second;
}

/// The arguments of SciPy's constructor: (values, indices, starts).
inline py::tuple sparse_arrays(const Sparse& s) {
    const auto array = [](const auto& values) {
        return py::array(std::ssize(values), values.data());
    };
    return py::make_tuple(array(s.values), array(s.indices), array(s.starts));
}

/// A view of such a tuple. Converted arrays live until the bound function returns.
inline SparseView sparse_view(const py::tuple& arrays, Index cols) {
    const auto contiguous = [&]<class T>(int position, T) {
        const py::array_t<T, py::array::c_style | py::array::forcecast> array(arrays[position]);
        py::detail::loader_life_support::add_patient(array);
        return std::span<const T>(array.data(), array.size());
    };
    const auto values = contiguous(0, double());
    require(cols >= 0 && cols < std::numeric_limits<Id>::max(),
            "a sparse matrix must have fewer than 2^31 rows and columns");
    const auto is_column = [cols](Index j) { return j >= 0 && j < cols; };
    // Wider indices would wrap around as they are narrowed.
    const bool fits = py::isinstance<py::array_t<Id>>(arrays[1]) ||
                      std::ranges::all_of(contiguous(1, Index()), is_column);
    const auto indices = contiguous(1, Id());
    const auto starts = contiguous(2, Index());
    const bool valid = fits && !starts.empty() && starts[0] == 0 &&
                       std::ranges::is_sorted(starts) &&
                       starts.back() <= std::min(std::ssize(values), std::ssize(indices)) &&
                       std::ranges::all_of(indices.first(starts.back()), is_column);
    require(valid, "the sparse matrix has indices outside its shape");
    return {std::ssize(starts) - 1, cols, starts.data(), indices.data(), values.data()};
}

template <class T>
View<const T> dense_view(py::array a) {
    constexpr Index size = sizeof(T);
    require(a.ndim() == 2, "expected an array of two dimensions");
    // A model's arrays can come out of a message at any address.
    if (!a.attr("flags").attr("aligned").cast<bool>()) a = a.attr("copy")();
    py::detail::loader_life_support::add_patient(a);
    return {static_cast<const T*>(a.data()), a.shape(0), a.shape(1), a.strides(0) / size,
            a.strides(1) / size};
}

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

namespace pybind11::detail {

/// From a two-dimensional array in native byte order, or a CSR matrix with sorted,
/// distinct indices.
template <>
struct type_caster<lowdim::Data> {
    PYBIND11_TYPE_CASTER(lowdim::Data, const_name("Matrix"));

    bool load(handle source, bool) {
        using namespace lowdim::python;
        if (hasattr(source, "indptr")) {
            const tuple arrays = pybind11::make_tuple(source.attr("data"), source.attr("indices"),
                                                      source.attr("indptr"));
            const lowdim::SparseView rows =
                sparse_view(arrays, tuple(source.attr("shape"))[1].cast<lowdim::Index>());
            for (lowdim::Index i = 0; i < rows.rows; ++i)
                lowdim::require(std::ranges::adjacent_find(rows.columns(i), std::greater_equal()) ==
                                    rows.columns(i).end(),
                                "the sparse matrix has unsorted or repeated indices");
            value = rows;
            if (isinstance<array_t<float>>(arrays[0]))
                value = value.with_rounding(lowdim::rounding_of<float>);
            return true;
        }
        if (!isinstance<array>(source)) return false;
        const auto a = reinterpret_borrow<array>(source);
        const auto view_as = [&]<class T>(char kind, T) {
            const bool matches =
                a.ndim() == 2 && a.dtype().kind() == kind && a.itemsize() == sizeof(T);
            if (matches) value = dense_view<T>(a);
            return matches;
        };
        return view_as('f', double()) || view_as('f', float()) || view_as('f', Eigen::half()) ||
               view_as('u', std::uint8_t()) || view_as('i', std::int8_t()) ||
               view_as('u', std::uint16_t()) || view_as('i', std::int16_t()) ||
               view_as('i', std::int32_t()) || view_as('i', std::int64_t());
    }
};

/// From (threads, listener).
template <>
struct type_caster<lowdim::Context> {
    PYBIND11_TYPE_CASTER(lowdim::Context, const_name("Context"));

    bool load(handle source, bool) {
        const auto [threads, listener] = source.cast<std::pair<int, handle>>();
        value = {lowdim::python::threads_are_lost ? 1 : threads, lowdim::python::Poller(listener)};
        return true;
    }
};

}  // namespace pybind11::detail
