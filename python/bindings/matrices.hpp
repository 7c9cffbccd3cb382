// NumPy arrays and SciPy's CSR matrices as `Data`, and back. Neither way copies a dense array.
#pragma once

#include <pybind11/numpy.h>

#include "gil.hpp"
#include "lowdim/detail/support/csr.hpp"

namespace lowdim::python {

using namespace detail;

template <class T>
using Contiguous = py::array_t<T, py::array::c_style | py::array::forcecast>;

/// The values of `source` as a `T` each. A converted array goes into `kept`, which must outlive
/// them.
template <class T>
std::span<const T> values_of(py::handle source, py::list& kept) {
    const Contiguous<T> array(py::reinterpret_borrow<py::object>(source));
    kept.append(array);
    return {array.data(), std::size_t(array.size())};
}

inline Data sparse_view(py::handle source, py::list& kept) {
    const auto [height, cols] = source.attr("shape").cast<std::pair<Index, Index>>();
    require(cols < std::numeric_limits<Id>::max(),
            "a sparse matrix must have fewer than 2^31 rows and columns");
    const auto values = values_of<double>(source.attr("data"), kept);
    const auto starts = values_of<Index>(source.attr("indptr"), kept);
    const py::object given = source.attr("indices");
    // Wider indices would wrap around as they are narrowed.
    const bool fits =
        py::isinstance<py::array_t<Id>>(given) ||
        is_well_formed(cols, starts, values_of<Index>(given, kept), std::ssize(values));
    const auto indices = values_of<Id>(given, kept);
    const char* const outside = "the sparse matrix has indices outside its shape";
    require(fits && std::ssize(starts) == height + 1 &&
                are_sound_starts(cols, starts, std::min(std::ssize(indices), std::ssize(values))),
            outside);
    const SparseView rows{height, cols, starts.data(), indices.data(), values.data()};
    if (!has_ascending_columns(rows))
        throw InvalidArgument(is_well_formed(cols, starts, indices, std::ssize(values))
                                  ? "the sparse matrix has unsorted or repeated indices"
                                  : outside);
    const bool is_float32 = py::isinstance<py::array_t<float>>(source.attr("data"));
    return Data(rows).with_rounding(is_float32 ? rounding_of<float> : rounding_of<double>);
}

/// NumPy's letter for the kind of an element.
template <class T>
inline constexpr char kind_of = !std::is_integral_v<T> ? 'f'
                                : std::is_signed_v<T>  ? 'i'
                                                       : 'u';

inline Data dense_view(py::array a, py::list& kept) {
    // A model's arrays can come out of a message at any address.
    if (!(a.flags() & py::detail::npy_api::NPY_ARRAY_ALIGNED_)) a = a.attr("copy")();
    kept.append(a);
    Data data;
    const auto view_as = [&]<class T>(T) {
        constexpr Index size = sizeof(T);
        if (a.dtype().kind() != kind_of<T> || a.itemsize() != size) return false;
        data = View<const T>(static_cast<const T*>(a.data()), a.shape(0), a.shape(1),
                             a.strides(0) / size, a.strides(1) / size);
        return true;
    };
    const auto view_as_any = [&](auto... types) { return (view_as(types) || ...); };
    require(a.ndim() == 2 &&
                view_as_any(double(), float(), Eigen::half(), std::uint8_t(), std::int8_t(),
                            std::uint16_t(), std::int16_t(), std::int32_t(), std::int64_t()),
            "expected a two-dimensional array of numbers");
    return data;
}

/// From a two-dimensional array in native byte order, or a CSR matrix with sorted, distinct
/// indices.
inline Data matrix_view(py::handle source, py::list& kept) {
    if (py::isinstance<py::array>(source))
        return dense_view(py::reinterpret_borrow<py::array>(source), kept);
    require(py::hasattr(source, "indptr"), "expected an array or a CSR matrix");
    return sparse_view(source, kept);
}

/// Lets go of a list whose first item is the object that a `Data` views.
struct PythonOwner {
    PyObject* objects;

    void operator()(const void*) const {
        const py::gil_scoped_acquire gil;
        Py_DECREF(objects);
    }
};

/// A view that keeps `source` alive, so that a model refers to it in place of a copy.
inline Data kept_matrix(py::handle source) {
    py::list kept;
    kept.append(source);
    const Data view = matrix_view(source, kept);
    PyObject* const objects = kept.release().ptr();
    return view.kept_by({objects, PythonOwner{objects}});
}

template <class T>
py::array array_over(const T* values, Index count, py::handle owner) {
    return py::array(count, values, owner);
}

/// The object that `data` was made from, or else a view of its memory that keeps `owner` alive.
inline py::object matrix_to_python(const Data& data, py::handle owner) {
    if (const auto* source = std::get_deleter<PythonOwner>(data.owner()))
        return py::handle(source->objects)[py::int_(0)];
    const py::object matrix = data.visit([&]<class Stored>(Stored view) -> py::object {
        if constexpr (std::is_same_v<Stored, SparseView>) {
            const py::tuple arrays = py::make_tuple(array_over(view.values, view.entries(), owner),
                                                    array_over(view.indices, view.entries(), owner),
                                                    array_over(view.starts, view.rows + 1, owner));
            return py::module_::import("scipy.sparse")
                .attr("csr_array")(arrays, py::make_tuple(view.rows, view.cols));
        } else {
            using T = std::remove_cvref_t<decltype(*view.data)>;
            constexpr Index size = sizeof(T);
            return py::array(py::dtype(kind_of<T> + std::to_string(size)), {view.rows, view.cols},
                             {view.row_stride * size, view.col_stride * size}, view.data, owner);
        }
    });
    const bool was_float32 = data.rounding() == rounding_of<float> && !data.is_float32();
    return was_float32 ? matrix.attr("astype")("float32") : matrix;
}

}  // namespace lowdim::python
