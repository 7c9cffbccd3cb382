// Rearranging compressed sparse rows.
#pragma once

#include "lowdim/data.hpp"
#include "lowdim/detail/support/parallel.hpp"

namespace lowdim::detail {

/// Whether arrays that came from outside make sparse rows of `cols` columns. It has no branches,
/// since a model's graph goes through it at every use.
template <class Column>
bool is_well_formed(Index cols, std::span<const Index> starts, std::span<const Column> indices,
                    Index values) {
    if (starts.empty() || starts[0] != 0 || cols < 0 || cols >= std::numeric_limits<Id>::max())
        return false;
    Index faults = starts.back() > std::min<Index>(values, std::ssize(indices));
    for (std::size_t i = 1; i < starts.size(); ++i) faults += starts[i] < starts[i - 1];
    if (faults > 0) return false;
    for (const Column j : indices.first(starts.back())) faults += (j < 0) | (j >= Column(cols));
    return faults == 0;
}

inline bool is_well_formed(const Sparse& a) {
    return is_well_formed<Id>(a.cols, a.starts, a.indices, std::ssize(a.values));
}

/// Gives a matrix whose `starts` are set its entries, as zeros.
template <class T>
void allocate_entries(Csr<T>& a, const Context& context) {
    constexpr Index entries_per_poll = 1 << 22;
    const Index entries = a.starts.back();
    a.reserve(entries);
    for (Index size = 0; size < entries; context.poll()) {
        size = std::min(size + entries_per_poll, entries);
        a.indices.resize(size);
        a.values.resize(size);
    }
}

/// The same matrix, with row `order[i]` renamed to i, and column j to `place[j]`.
template <class T>
Csr<T> renumbered(CsrView<T> a, const std::vector<Id>& order, const std::vector<Id>& place,
                  const Context& context) {
    Csr<T> result{a.cols};
    for (const Id i : order) result.starts.push_back(result.starts.back() + a.entries(i));
    allocate_entries(result, context);
    parallel_ranges(context, a.rows, lists_per_task, [&](Range rows) {
        for (Index i = rows.begin; i < rows.end; ++i) {
            const Index from = a.starts[order[i]];
            const Index to = result.starts[i];
            for (Index e = 0; e < a.entries(order[i]); ++e) {
                result.indices[to + e] = place[a.indices[from + e]];
                result.values[to + e] = a.values[from + e];
            }
        }
    });
    return result;
}

/// The same square matrix, with row and column `order[i]` renamed to i.
template <class T>
Csr<T> renumbered(CsrView<T> a, const std::vector<Id>& order, const Context& context) {
    return renumbered(a, order, inverse_order(order), context);
}

/// The rows of all the `parts`, one part after another.
inline Sparse stack(Index cols, std::vector<Sparse> parts, const Context& context) {
    Sparse whole{cols};
    std::vector<Index> offsets;
    for (const Sparse& part : parts) {
        offsets.push_back(whole.starts.back());
        for (Index i = 1; i <= part.rows(); ++i)
            whole.starts.push_back(offsets.back() + part.starts[i]);
    }
    allocate_entries(whole, context);
    parallel_for(context, std::ssize(parts), [&](Index p) {
        std::ranges::copy(parts[p].indices, whole.indices.begin() + offsets[p]);
        std::ranges::copy(parts[p].values, whole.values.begin() + offsets[p]);
        parts[p] = {};
    });
    return whole;
}

/// The rows of a band that has entries enough to make a task, and to repay a result for each
/// column.
template <class T>
Index band_height(CsrView<T> a, Index entries_per_column = 8) {
    constexpr Index least_entries = 1 << 16;
    const Index band_entries = std::max<Index>(entries_per_column * a.cols, least_entries);
    return ceil_div(a.rows + 1,
                    std::clamp<Index>(a.entries() / band_entries, 1, most_partial_results));
}

/// The transpose. Its columns ascend within each row, whatever the order in `a`.
template <class T = double>
Csr<T> transpose(std::type_identity_t<CsrView<T>> a, const Context& context) {
    // Each band of rows counts its entries per column, and then knows where to write them.
    // A counter is cheap beside the scattered write of an entry.
    constexpr Index entries_per_counter = 3;
    const Index height = band_height(a, entries_per_counter);
    auto next = uninitialized<Matrix<Index>>(ceil_div(a.rows, height), a.cols);
    parallel_ranges(context, a.rows, height, [&](Range rows) {
        next.row(rows.begin / height).setZero();
        for (Index e = a.starts[rows.begin]; e < a.starts[rows.end]; ++e)
            ++next(rows.begin / height, a.indices[e]);
    });
    Csr<T> t{a.rows, std::vector<Index>(a.cols + 1, 0)};
    parallel_ranges(context, a.cols, grain_for(next.rows()), [&](Range cols) {
        for (Index band = 0; band < next.rows(); ++band)
            for (Index j = cols.begin; j < cols.end; ++j)
                next(band, j) = std::exchange(t.starts[j + 1], t.starts[j + 1] + next(band, j));
    });
    std::partial_sum(t.starts.begin(), t.starts.end(), t.starts.begin());
    allocate_entries(t, context);
    parallel_ranges(context, a.rows, height, [&](Range rows) {
        Index* const places = next.data() + rows.begin / height * a.cols;
        for (Index j = 0; j < a.cols; ++j) places[j] += t.starts[j];
        for (Index i = rows.begin; i < rows.end; ++i)
            for (Index e = a.starts[i]; e < a.starts[i + 1]; ++e) {
                const Index place = places[a.indices[e]]++;
                t.indices[place] = Id(i);
                t.values[place] = a.values[e];
            }
    });
    return t;
}

/// Calls `visit(column, x, y)` for each column that row i of `a` or row j of `b` stores, with
/// `absent` for the value that the other lacks. Columns must ascend in both.
template <class Visit>
void merge_rows(SparseView a, Index i, SparseView b, Index j, double absent, Visit&& visit) {
    constexpr Id past = std::numeric_limits<Id>::max();
    for (Index e = a.starts[i], f = b.starts[j]; e < a.starts[i + 1] || f < b.starts[j + 1];) {
        const Id left = e < a.starts[i + 1] ? a.indices[e] : past;
        const Id right = f < b.starts[j + 1] ? b.indices[f] : past;
        const double x = left <= right ? a.values[e++] : absent;
        const double y = right <= left ? b.values[f++] : absent;
        visit(std::min(left, right), x, y);
    }
}

}  // namespace lowdim::detail
