// The caller's samples, read in place. Algorithms fetch tiles from a `Data` in their own working
// precision, so they are compiled once for all element types, storage orders and sparse input.
#pragma once

#include <Eigen/SparseCore>
#include <memory>
#include <span>
#include <variant>
#include <vector>

#include "lowdim/context.hpp"
#include "lowdim/detail/support/memory.hpp"

namespace lowdim {

/// Sparse rows in someone else's memory. A stored zero is an entry: in a graph, an edge.
template <class T>
struct CsrView {
    Index rows = 0;
    Index cols = 0;
    const Index* starts = nullptr;  ///< Row i has the entries from starts[i] to starts[i + 1].
    const Id* indices = nullptr;    ///< The column of each entry.
    const T* values = nullptr;

    Index entries() const { return starts[rows]; }
    Index entries(Index row) const { return starts[row + 1] - starts[row]; }
    std::span<const Id> columns(Index row) const {
        return {indices + starts[row], std::size_t(entries(row))};
    }
};

/// Sparse rows that own their arrays.
template <class T>
struct Csr {
    static constexpr double entry_bytes = sizeof(Id) + sizeof(T);

    Index cols = 0;
    std::vector<Index> starts = {0};
    std::vector<Id> indices = {};
    std::vector<T> values = {};

    Index rows() const { return std::ssize(starts) - 1; }
    operator CsrView<T>() const {
        return {rows(), cols, starts.data(), indices.data(), values.data()};
    }

    /// Appends an entry to the row being built; `end_row` closes that row.
    void add(Index column, T value) {
        indices.push_back(Id(column));
        values.push_back(value);
    }
    void end_row() { starts.push_back(std::ssize(indices)); }
    void reserve(Index entries) {
        detail::require_memory(entry_bytes * double(entries), "A sparse matrix");
        indices.reserve(entries);
        values.reserve(entries);
        detail::prefer_huge_pages(indices.data(), sizeof(Id) * entries);
        detail::prefer_huge_pages(values.data(), sizeof(T) * entries);
    }
    /// Appends all the rows of `more`.
    void append(CsrView<T> more) {
        const Index before = starts.back();
        for (Index i = 1; i <= more.rows; ++i) starts.push_back(before + more.starts[i]);
        indices.insert(indices.end(), more.indices, more.indices + more.entries());
        values.insert(values.end(), more.values, more.values + more.entries());
    }
};

using SparseView = CsrView<double>;
using Sparse = Csr<double>;

/// A matrix whose rows are samples. Made implicitly from any Eigen matrix, array, Map or
/// expression. Dense storage of the usual number types is only pointed to, and must outlive the
/// `Data`.
class Data {
public:
    Data() = default;
    template <class T>
    Data(View<T> dense) : storage_(View<const T>(dense)), rows_(dense.rows), cols_(dense.cols) {
        if (is_float32()) rounding_ = detail::rounding_of<float>;
    }
    /// Columns must ascend within each row, without repeats.
    Data(SparseView sparse) : storage_(sparse), rows_(sparse.rows), cols_(sparse.cols) {}

    template <class Derived>
    Data(const Eigen::DenseBase<Derived>& matrix) {
        using T = typename Derived::Scalar;
        using Kept = std::conditional_t<std::is_same_v<T, float>, float, double>;
        if constexpr (detail::StoredMatrix<Derived> && is_readable<T>)
            *this = Data(View<const T>(matrix.derived()));
        else
            *this = owning(Matrix<Kept>(matrix.derived().template cast<Kept>()));
    }
    template <class Derived>
    Data(const Eigen::SparseMatrixBase<Derived>& matrix) {
        // A change of storage order sorts the indices.
        const Eigen::SparseMatrix<double, Eigen::ColMajor> by_column =
            matrix.template cast<double>();
        const Eigen::SparseMatrix<double, Eigen::RowMajor> by_row = by_column;
        const int* starts = by_row.outerIndexPtr();
        const int* indices = by_row.innerIndexPtr();
        *this = owning(Sparse{by_row.cols(),
                              {starts, starts + by_row.rows() + 1},
                              {indices, indices + by_row.nonZeros()},
                              {by_row.valuePtr(), by_row.valuePtr() + by_row.nonZeros()}});
        if (std::is_same_v<typename Derived::Scalar, float>) rounding_ = detail::rounding_of<float>;
    }

    /// Takes over a `Matrix` or a `Sparse`.
    template <class Owned>
    static Data owning(Owned values) {
        const auto owner = std::make_shared<const Owned>(std::move(values));
        Data data;
        if constexpr (std::is_same_v<Owned, Sparse>)
            data = Data(SparseView(*owner));
        else
            data = Data(View<const typename Owned::Scalar>(*owner));
        return data.kept_by(owner);
    }

    /// The same values, whose memory lasts as long as `owner` does.
    Data kept_by(std::shared_ptr<const void> owner) const {
        Data data = *this;
        data.owner_ = std::move(owner);
        return data;
    }
    const std::shared_ptr<const void>& owner() const { return owner_; }

    Index rows() const { return rows_; }
    Index cols() const { return cols_; }
    /// The sparse storage, or null for dense data.
    const SparseView* sparse() const { return std::get_if<SparseView>(&storage_); }
    bool is_float32() const { return std::holds_alternative<View<const float>>(storage_); }
    /// Whether the values of each row lie side by side.
    bool has_contiguous_rows() const {
        return visit([](auto source) {
            if constexpr (std::is_same_v<decltype(source), SparseView>)
                return true;
            else
                return source.col_stride == 1;
        });
    }
    /// The relative rounding that the values carry: float's if they were given as floats.
    double rounding() const { return rounding_; }
    /// The same values, known to have been stored with another `rounding` before.
    Data with_rounding(double rounding) const {
        Data data = *this;
        data.rounding_ = rounding;
        return data;
    }

    /// The values with an owner: a copy in their own type, unless they have one already.
    Data copy(const Context& context = {.threads = 1}) const;

    /// Calls `visitor` with the `View` or the `SparseView` that holds the values.
    template <class Visitor>
    std::invoke_result_t<Visitor, const SparseView&> visit(Visitor&& visitor) const {
        return std::visit(visitor, storage_);
    }

    /// A copy of some rows.
    Data select_rows(std::span<const Index> chosen) const;
    Data select_rows(Range rows) const;

    /// Writes the given rows to `out`, with the column `runs` side by side. `shift`, if given, has
    /// a value for every column of the data, which is subtracted in double precision.
    template <class T>
    void read(Range rows, std::span<const Range> runs, View<T> out,
              const double* shift = nullptr) const;
    template <class T>
    void read(Range rows, Range cols, View<T> out, const double* shift = nullptr) const {
        read(rows, std::span(&cols, 1), out, shift);
    }

    /// A block as doubles with contiguous rows: in place where it is stored so, else in `scratch`.
    ConstView block(Range rows, Range cols, detail::Buffer<double>& scratch) const {
        if (const auto* own = std::get_if<ConstView>(&storage_); own && own->col_stride == 1)
            return own->block(rows, cols);
        const View<double> out = scratch.shaped(rows.size(), cols.size());
        read(rows, cols, out);
        return out;
    }
    const double* row(Index i, detail::Buffer<double>& scratch) const {
        return block({i, i + 1}, {0, cols_}, scratch).data;
    }
    template <class T = double>
    Matrix<T> dense() const {
        auto all = detail::uninitialized<Matrix<T>>(rows_, cols_);
        read({0, rows_}, Range{0, cols_}, View<T>(all));
        return all;
    }

private:
    using Storage = std::variant<ConstView, View<const float>, View<const Eigen::half>,
                                 View<const std::uint8_t>, View<const std::int8_t>,
                                 View<const std::uint16_t>, View<const std::int16_t>,
                                 View<const std::int32_t>, View<const std::int64_t>, SparseView>;
    template <class T>
    static constexpr bool is_readable = std::is_constructible_v<Storage, View<const T>>;

    Storage storage_;
    Index rows_ = 0;
    Index cols_ = 0;
    double rounding_ = detail::rounding_of<double>;
    std::shared_ptr<const void> owner_;
};

/// A `Data` that keeps its own values, for options, which often outlive the matrix they were given.
class OwnedData : public Data {
public:
    template <class Source>
        requires std::is_convertible_v<const Source&, Data>
    OwnedData(const Source& source) : Data(Data(source).copy()) {}
};

/// The same values, with a promise that they outlive any model or options that they are given to,
/// and do not change. Those then refer to them, where they would keep a copy.
inline Data borrowed(const Data& data) {
    static constexpr char nobody = 0;
    return data.owner() ? data : data.kept_by({std::shared_ptr<void>(), &nobody});
}

}  // namespace lowdim

#ifndef LOWDIM_COMPILED
#include "lowdim/detail/support/all.ipp"
#endif
