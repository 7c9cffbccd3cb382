// The matrices, index ranges and strided views that every layer shares.
#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <numeric>
#include <type_traits>
#include <utility>
#include <vector>

namespace lowdim {

using Index = Eigen::Index;
/// A row number as graphs and neighbour lists store it. Offsets into arrays are always `Index`.
using Id = std::int32_t;

/// Samples, one per contiguous row.
template <class T>
using Matrix = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
using Rows = Matrix<double>;
/// Basis vectors, one per contiguous column.
using Columns = Eigen::MatrixXd;
using Vector = Eigen::VectorXd;

inline constexpr double epsilon = std::numeric_limits<double>::epsilon();
/// The most that storing a value as a `T` changes it, as a share of the value.
template <class T>
inline constexpr double rounding_of = double(std::numeric_limits<T>::epsilon()) / 2;
/// The least divisor: its inverse, and that times a modest number, are still finite.
inline constexpr double tiny = 1e-300;
/// The same for floats.
inline constexpr double tiny_float = 1e-30;
inline constexpr double infinity = std::numeric_limits<double>::infinity();

constexpr Index ceil_div(Index a, Index b) { return (a + b - 1) / b; }
constexpr Index round_up(Index a, Index multiple) { return ceil_div(a, multiple) * multiple; }

template <class T>
constexpr T square(T x) {
    return x * x;
}

/// Equality under which NaN equals NaN.
inline bool same_value(double a, double b) { return a == b || (std::isnan(a) && std::isnan(b)); }

/// The indices from `begin` up to, and without, `end`.
struct Range {
    Index begin = 0;
    Index end = 0;
    Index size() const { return end - begin; }
};

/// Piece number `i` when `n` indices are cut into pieces of `size`.
inline Range piece(Index i, Index size, Index n) {
    return {std::min(n, i * size), std::min(n, (i + 1) * size)};
}

/// 0, 1, ..., n - 1.
inline std::vector<Id> identity_order(Index n) {
    std::vector<Id> order(n);
    std::iota(order.begin(), order.end(), 0);
    return order;
}

/// Where each index stands in `order`.
inline std::vector<Id> inverse_order(const std::vector<Id>& order) {
    std::vector<Id> place(order.size());
    for (Index i = 0; i < std::ssize(order); ++i) place[order[i]] = Id(i);
    return place;
}

/// An Eigen matrix, Map or block whose coefficients lie in memory.
template <class M>
concept StoredMatrix = bool(std::remove_cvref_t<M>::Flags & Eigen::DirectAccessBit);

/// A matrix in someone else's memory. Kernels take these in place of Eigen expressions, so each is
/// compiled once for all storage orders.
template <class T>
struct View {
    T* data = nullptr;
    Index rows = 0;
    Index cols = 0;
    Index row_stride = 0;
    Index col_stride = 1;

    View() = default;
    View(T* first, Index height, Index width, Index row_step, Index col_step = 1)
        : data(first), rows(height), cols(width), row_stride(row_step), col_stride(col_step) {}
    template <StoredMatrix M>
        requires std::is_convertible_v<decltype(std::declval<M&>().data()), T*>
    View(M&& m) : View(m.data(), m.rows(), m.cols(), m.rowStride(), m.colStride()) {}
    template <class U>
        requires std::is_same_v<const U, T>
    View(const View<U>& v) : View(v.data, v.rows, v.cols, v.row_stride, v.col_stride) {}

    T& operator()(Index i, Index j) const { return data[i * row_stride + j * col_stride]; }
    T* row(Index i) const { return data + i * row_stride; }
    View transposed() const { return {data, cols, rows, col_stride, row_stride}; }
    View block(Range r, Range c) const {
        return {row(r.begin) + c.begin * col_stride, r.size(), c.size(), row_stride, col_stride};
    }
    View row_range(Range r) const { return block(r, {0, cols}); }
    View col_range(Range c) const { return block({0, rows}, c); }
    /// The same memory as an Eigen expression.
    auto map() const {
        using Plain = Matrix<std::remove_const_t<T>>;
        using Stride = Eigen::Stride<Eigen::Dynamic, Eigen::Dynamic>;
        return Eigen::Map<std::conditional_t<std::is_const_v<T>, const Plain, Plain>, 0, Stride>(
            data, rows, cols, Stride(row_stride, col_stride));
    }
};

using ConstView = View<const double>;

}  // namespace lowdim
