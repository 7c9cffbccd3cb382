// Reading and copying the rows of a `Data`.
#pragma once

#include "lowdim/data.hpp"
#include "lowdim/detail/support/parallel.hpp"
#include "lowdim/detail/support/transpose.hpp"

namespace lowdim {
namespace detail {

/// `out` has contiguous columns.
template <class E, class T>
void read_columns(View<const E> source, View<T> out, const double* shift) {
    // Each column is a stream too short for the processor to foresee.
    constexpr Index lookahead = 16;
    constexpr Index line = 64 / sizeof(E);
    for (Index j = 0; j < source.cols; ++j) {
        const E* const from = &source(0, j);
        T* __restrict to = &out(0, j);
        const double offset = shift ? shift[j] : 0;
        if (source.row_stride != 1) {
            for (Index i = 0; i < source.rows; ++i)
                to[i] = T(double(from[i * source.row_stride]) - offset);
            continue;
        }
        for (Index i = 0; i < source.rows; i += line)
            prefetch(from + lookahead * source.col_stride + i);
        for (Index i = 0; i < source.rows; ++i) to[i] = T(double(from[i]) - offset);
    }
}

/// For any layouts, in blocks that keep the strided side of the copy in the first-level cache.
template <class E, class T>
void read_run(View<const E> source, View<T> out, const double* shift) {
    constexpr Index height = 64;
    constexpr Index width = 32;
    if (source.rows == 1) {
        for (Index j = 0; j < source.cols; ++j)
            out(0, j) = T(double(source(0, j)) - (shift ? shift[j] : 0));
        return;
    }
    T staged[height * width];
    for (Index across = 0; across < ceil_div(source.cols, width); ++across)
        for (Index down = 0; down < ceil_div(source.rows, height); ++down) {
            const Range rows = piece(down, height, source.rows);
            const Range cols = piece(across, width, source.cols);
            const View<T> to = out.block(rows, cols);
            const bool is_direct = to.row_stride == 1;
            const View<T> columns = is_direct ? to : View<T>(staged, to.rows, to.cols, 1, height);
            read_columns(source.block(rows, cols), columns, shift ? shift + cols.begin : nullptr);
            if (is_direct) continue;
            if (to.col_stride == 1)
                copy_turning<T>(columns, to);
            else
                to.map() = columns.map();
        }
}

template <class E, class T>
void read_from(View<const E> source, Range rows, std::span<const Range> runs, View<T> out,
               const double* shift) {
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
    Index column = 0;
    for (const Range run : runs) {
        read_run(source.block(rows, run), out.col_range({column, column + run.size()}),
                 shift ? shift + run.begin : nullptr);
        column += run.size();
    }
}

template <class T>
void read_from(SparseView source, Range rows, std::span<const Range> runs, View<T> out,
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

inline void require_memory_for_copy(double bytes) {
    require_memory(bytes, "The model's copy of its rows", "Fit on a sample, or on landmarks.");
}

template <class E>
Data copy_of(View<const E> source, const Context& context) {
    require_memory_for_copy(sizeof(E) * double(source.rows) * double(source.cols));
    const auto values = std::make_shared<Buffer<E>>();
    const View<E> own = values->shaped(source.rows, source.cols);
    // A huge page for each task, where the rows are that many.
    constexpr Index bytes_per_task = 1 << 21;
    const Index grain = ceil_div(bytes_per_task, Index(sizeof(E)) * std::max<Index>(own.cols, 1));
    parallel_ranges(context, own.rows, grain, [&](Range rows) {
        for (Index i = rows.begin; i < rows.end; ++i)
            if (source.col_stride == 1)
                std::copy_n(source.row(i), own.cols, own.row(i));
            else
                for (Index j = 0; j < own.cols; ++j) own.row(i)[j] = source(i, j);
    });
    return Data(own).kept_by(values);
}

inline Data copy_of(SparseView source, const Context&) {
    require_memory_for_copy(Sparse::entry_bytes * double(source.entries()));
    Sparse own{source.cols};
    own.reserve(source.entries());
    own.append(source);
    return Data::owning(std::move(own));
}

}  // namespace detail

LOWDIM_DEFINE Data Data::copy(const Context& context) const {
    using namespace detail;
    if (owner_) return *this;
    return visit([&](auto source) { return copy_of(source, context); }).with_rounding(rounding_);
}

LOWDIM_DEFINE Data Data::select_rows(std::span<const Index> chosen) const {
    using namespace detail;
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

LOWDIM_DEFINE Data Data::select_rows(Range rows) const {
    using namespace detail;
    std::vector<Index> chosen(rows.size());
    std::iota(chosen.begin(), chosen.end(), rows.begin);
    return select_rows(chosen);
}

template <class T>
void Data::read(Range rows, std::span<const Range> runs, View<T> out, const double* shift) const {
    visit([&](auto source) { detail::read_from(source, rows, runs, out, shift); });
}

}  // namespace lowdim
