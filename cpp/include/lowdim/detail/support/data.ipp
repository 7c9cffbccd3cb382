// Reading and copying the rows of a `Data`.
#pragma once

#include "lowdim/data.hpp"

namespace lowdim {
namespace detail {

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
Data copy_of(View<const E> source) {
    require_memory_for_copy(sizeof(E) * double(source.rows) * double(source.cols));
    const auto values = std::make_shared<Buffer<E>>();
    const View<E> own = values->shaped(source.rows, source.cols);
    for (Index i = 0; i < own.rows; ++i)
        for (Index j = 0; j < own.cols; ++j) own.row(i)[j] = source(i, j);
    return Data(own).kept_by(values);
}

inline Data copy_of(SparseView source) {
    require_memory_for_copy(Sparse::entry_bytes * double(source.entries()));
    Sparse own{source.cols};
    own.reserve(source.entries());
    own.append(source);
    return Data::owning(std::move(own));
}

}  // namespace detail

LOWDIM_DEFINE Data Data::copy() const {
    using namespace detail;
    if (owner_) return *this;
    return visit([](auto source) { return copy_of(source); }).with_rounding(rounding_);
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
