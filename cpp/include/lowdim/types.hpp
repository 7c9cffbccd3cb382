// The matrices and views that all of lowdim shares, and two types for options.
#pragma once

#include <Eigen/Core>
#include <concepts>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <type_traits>
#include <utility>

#if defined(min) || defined(max)
#error "lowdim calls min and max, which are macros here. Define NOMINMAX before windows.h."
#endif

namespace lowdim {
namespace detail {

/// An Eigen matrix, Map or block whose coefficients lie in memory.
template <class M>
concept StoredMatrix = bool(std::remove_cvref_t<M>::Flags & Eigen::DirectAccessBit);

}  // namespace detail

using Index = Eigen::Index;
/// A row number as graphs and neighbour lists store it. Offsets into arrays are always `Index`.
using Id = std::int32_t;

/// Samples, one per contiguous row.
template <class T>
using Matrix = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
using Rows = Matrix<double>;
/// Basis vectors, one per contiguous column, whatever Eigen's default order is.
template <class T>
using ColumnsOf = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic, Eigen::ColMajor>;
using Columns = ColumnsOf<double>;
using Vector = Eigen::VectorXd;

/// The indices from `begin` up to, and without, `end`.
struct Range {
    Index begin = 0;
    Index end = 0;
    Index size() const { return end - begin; }
};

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
    template <detail::StoredMatrix M>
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

/// A count that may be absent. Unlike `std::optional<Index>`, it does not take 0.95 for 0.
struct OptionalIndex : std::optional<Index> {
    OptionalIndex() = default;
    OptionalIndex(std::nullopt_t) {}
    template <class T>
        requires std::integral<T> || std::is_enum_v<T>
    OptionalIndex(T count) : optional(Index(count)) {}
    template <std::integral T>
    OptionalIndex(std::optional<T> count) : optional(count) {}
    /// For a share of the variance, set `PcaOptions::variance_fraction`.
    template <std::floating_point T>
    OptionalIndex(T) = delete;
};

template <class Signature>
class Callback;

/// A user's function. Unlike `std::function`, its copies all call one object, which keeps its
/// state.
template <class Result, class... Arguments>
class Callback<Result(Arguments...)> : public std::function<Result(Arguments...)> {
    using Plain = std::function<Result(Arguments...)>;

public:
    Callback() = default;
    template <class Function>
        requires(!std::same_as<Function, Callback> && std::is_constructible_v<Plain, Function>)
    Callback(Function function) {
        if (Plain plain(std::move(function)); plain)
            one_ = std::make_shared<Plain>(std::move(plain));
        if (one_)
            Plain::operator=([one = one_](Arguments... arguments) { return (*one)(arguments...); });
    }

    /// The object that the copies call, if it is a `Function`.
    template <class Function>
    const Function* target() const {
        return one_ ? one_->template target<Function>() : nullptr;
    }

private:
    std::shared_ptr<Plain> one_;
};

}  // namespace lowdim
