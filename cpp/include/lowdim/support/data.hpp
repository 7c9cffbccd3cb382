// The caller's samples, read in place. Algorithms fetch tiles from a `Data` in their own working
// precision, so they are compiled once for all element types, storage orders and sparse input.
#pragma once

#include <Eigen/SparseCore>
#include <memory>
#include <span>
#include <variant>

#include "lowdim/support/errors.hpp"
#include "lowdim/support/memory.hpp"
#include "lowdim/support/sparse.hpp"

namespace lowdim {

/// A matrix whose rows are samples. Made implicitly from any Eigen matrix, Map or expression.
/// Dense storage of the usual number types is only pointed to, and must outlive the `Data`.
class Data {
public:
    Data() = default;
    template <class T>
    Data(View<T> dense) : storage_(View<const T>(dense)), rows_(dense.rows), cols_(dense.cols) {
        if (is_float32()) rounding_ = rounding_of<float>;
    }
    /// Columns must ascend within each row, without repeats.
    Data(SparseView sparse) : storage_(sparse), rows_(sparse.rows), cols_(sparse.cols) {}

    template <class Derived>
    Data(const Eigen::MatrixBase<Derived>& matrix) {
        using T = typename Derived::Scalar;
        using Kept = std::conditional_t<std::is_same_v<T, float>, float, double>;
        if constexpr (StoredMatrix<Derived> && is_readable<T>)
            *this = Data(View<const T>(matrix.derived()));
        else
            *this = owning(Matrix<Kept>(matrix.template cast<Kept>()));
    }
    template <class Derived>
    Data(const Eigen::SparseMatrixBase<Derived>& matrix) {
        // A change of storage order sorts the indices.
        const Eigen::SparseMatrix<double> by_column = matrix.template cast<double>();
        const Eigen::SparseMatrix<double, Eigen::RowMajor> by_row = by_column;
        const int* starts = by_row.outerIndexPtr();
        const int* indices = by_row.innerIndexPtr();
        *this = owning(Sparse{by_row.cols(),
                              {starts, starts + by_row.rows() + 1},
                              {indices, indices + by_row.nonZeros()},
                              {by_row.valuePtr(), by_row.valuePtr() + by_row.nonZeros()}});
        if (std::is_same_v<typename Derived::Scalar, float>) rounding_ = rounding_of<float>;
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
        data.owner_ = owner;
        return data;
    }

    Index rows() const { return rows_; }
    Index cols() const { return cols_; }
    /// The sparse storage, or null for dense data.
    const SparseView* sparse() const { return std::get_if<SparseView>(&storage_); }
    bool is_float32() const { return std::holds_alternative<View<const float>>(storage_); }
    /// The relative rounding that the values carry: float's if they were given as floats.
    double rounding() const { return rounding_; }
    /// The same values, known to have been stored with another `rounding` before.
    Data with_rounding(double rounding) const {
        Data data = *this;
        data.rounding_ = rounding;
        return data;
    }

    /// A copy that owns its values, for a result that outlives the caller's matrix.
    Data copy() const {
        if (owner_) return *this;
        if (const SparseView* view = sparse()) {
            Sparse own{cols_};
            own.reserve(view->entries());
            own.append(*view);
            return owning(std::move(own)).with_rounding(rounding_);
        }
        return is_float32() ? owning(dense<float>()) : owning(dense<double>());
    }

    /// A copy of some rows.
    Data select_rows(std::span<const Index> chosen) const {
        if (const SparseView* view = sparse()) {
            Sparse own{cols_};
            for (const Index i : chosen) {
                for (Index e = view->starts[i]; e < view->starts[i + 1]; ++e)
                    own.add(view->indices[e], view->values[e]);
                own.end_row();
            }
            return owning(std::move(own)).with_rounding(rounding_);
        }
        auto own = uninitialized<Rows>(std::ssize(chosen), cols_);
        for (Index r = 0; const Index i : chosen)
            read({i, i + 1}, Range{0, cols_}, View<double>(own.row(r++)));
        return owning(std::move(own)).with_rounding(rounding_);
    }
    Data select_rows(Range rows) const {
        std::vector<Index> chosen(rows.size());
        std::iota(chosen.begin(), chosen.end(), rows.begin);
        return select_rows(chosen);
    }

    /// Writes the given rows to `out`, with the column `runs` side by side. `shift`, if given, has
    /// a value for every column of the data, which is subtracted in double precision.
    template <class T>
    void read(Range rows, std::span<const Range> runs, View<T> out,
              const double* shift = nullptr) const {
        std::visit([&](const auto& source) { read_from(source, rows, runs, out, shift); },
                   storage_);
    }
    template <class T>
    void read(Range rows, Range cols, View<T> out, const double* shift = nullptr) const {
        read(rows, std::span(&cols, 1), out, shift);
    }

    /// A block as doubles with contiguous rows: in place where it is stored so, else in `scratch`.
    ConstView block(Range rows, Range cols, Buffer<double>& scratch) const {
        if (const auto* own = std::get_if<ConstView>(&storage_); own && own->col_stride == 1)
            return own->block(rows, cols);
        const View<double> out = scratch.shaped(rows.size(), cols.size());
        read(rows, cols, out);
        return out;
    }
    const double* row(Index i, Buffer<double>& scratch) const {
        return block({i, i + 1}, {0, cols_}, scratch).data;
    }
    template <class T = double>
    Matrix<T> dense() const {
        auto all = uninitialized<Matrix<T>>(rows_, cols_);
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

    template <class E, class T>
    static void read_from(View<const E> source, Range rows, std::span<const Range> runs,
                          View<T> out, const double* shift) {
        if (source.col_stride == 1 && out.col_stride == 1) {
            for (Index i = 0; i < rows.size(); ++i) {
                const E* from = source.row(rows.begin + i);
                T* __restrict to = out.row(i);
                for (const Range run : runs) {
                    if (shift)
                        for (Index j = run.begin; j < run.end; ++j)
                            *to++ = T(double(from[j]) - shift[j]);
                    else
                        for (Index j = run.begin; j < run.end; ++j) *to++ = T(double(from[j]));
                }
            }
            return;
        }
        // Short strips of rows keep the strided side of the copy in the cache.
        constexpr Index height = 16;
        for (Index strip = 0; strip < ceil_div(rows.size(), height); ++strip) {
            const Range part = piece(strip, height, rows.size());
            Index column = 0;
            for (const Range run : runs)
                for (Index j = run.begin; j < run.end; ++j, ++column) {
                    const double offset = shift ? shift[j] : 0;
                    for (Index i = part.begin; i < part.end; ++i)
                        out(i, column) = T(double(source(rows.begin + i, j)) - offset);
                }
        }
    }

    template <class T>
    static void read_from(SparseView source, Range rows, std::span<const Range> runs, View<T> out,
                          const double* shift) {
        for (Index i = 0; i < rows.size(); ++i) {
            const Id* entry = source.indices + source.starts[rows.begin + i];
            const Id* const last = source.indices + source.starts[rows.begin + i + 1];
            Index column = 0;
            for (const Range run : runs) {
                const auto put = [&](Index j, double value) {
                    out(i, column + j - run.begin) = T(shift ? value - shift[j] : value);
                };
                for (Index j = run.begin; j < run.end; ++j) put(j, 0);
                entry = std::lower_bound(entry, last, run.begin);
                for (; entry < last && *entry < run.end; ++entry)
                    put(*entry, source.values[entry - source.indices]);
                column += run.size();
            }
        }
    }

    Storage storage_;
    Index rows_ = 0;
    Index cols_ = 0;
    double rounding_ = rounding_of<double>;
    std::shared_ptr<const void> owner_;
};

/// A `Data` that keeps its own values, for options, which often outlive the matrix they were given.
class OwnedData : public Data {
public:
    template <class Source>
        requires std::is_convertible_v<const Source&, Data>
    OwnedData(const Source& source) : Data(Data(source).copy()) {}

    /// Without the copy, for a large matrix that is known to outlive the options.
    static OwnedData borrowing(const Data& data) {
        OwnedData view;
        static_cast<Data&>(view) = data;
        return view;
    }

private:
    OwnedData() = default;
};

namespace detail {
template <class X>
struct ResultScalar : std::type_identity<double> {};
template <class X>
    requires std::is_same_v<typename X::Scalar, float>
struct ResultScalar<X> : std::type_identity<float> {};
}  // namespace detail

/// The element type of the results for input of type `X`: float for float, otherwise double.
template <class X>
using ScalarOf = typename detail::ResultScalar<X>::type;

}  // namespace lowdim
