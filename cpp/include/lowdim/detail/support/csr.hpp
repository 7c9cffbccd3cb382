// Rearranging compressed sparse rows.
#pragma once

#include "lowdim/data.hpp"
#include "lowdim/detail/support/parallel.hpp"
#include "lowdim/detail/support/simd.hpp"

namespace lowdim::detail {

/// Whether the `starts` that came from outside make rows of at most so many `entries`.
inline bool are_sound_starts(Index cols, std::span<const Index> starts, Index entries) {
    if (starts.empty() || starts[0] != 0 || cols < 0 || cols >= std::numeric_limits<Id>::max())
        return false;
    Index faults = starts.back() > entries;
    for (std::size_t i = 1; i < starts.size(); ++i) faults += starts[i] < starts[i - 1];
    return faults == 0;
}

/// Whether such arrays make sparse rows of `cols` columns. It has no branches, since a model's
/// graph goes through it at every use.
template <class Column>
bool is_well_formed(Index cols, std::span<const Index> starts, std::span<const Column> indices,
                    Index values) {
    if (!are_sound_starts(cols, starts, std::min<Index>(values, std::ssize(indices)))) return false;
    Index faults = 0;
    for (const Column j : indices.first(starts.back())) faults += (j < 0) | (j >= Column(cols));
    return faults == 0;
}

inline bool is_well_formed(const Sparse& a) {
    return is_well_formed<Id>(a.cols, a.starts, a.indices, std::ssize(a.values));
}

/// Whether the columns rise within each row, and stay in range. The starts must be sound.
inline bool has_ascending_columns(SparseView a) {
    for (Index i = 0; i < a.rows; ++i) {
        const std::span<const Id> row = a.columns(i);
        if (row.empty()) continue;
        Id falls = row.front() < 0 || row.back() >= a.cols;
        for (std::size_t e = 1; e < row.size(); ++e) falls |= row[e] <= row[e - 1];
        if (falls) return false;
    }
    return true;
}

/// Starts to fetch the columns of a row that will be read soon. The processor goes on from there.
LOWDIM_INLINE void prefetch_columns(SparseView a, Id row) {
    prefetch_lines<3>(a.indices + a.starts[row]);
}

/// The same, with its values.
LOWDIM_INLINE void prefetch_row(SparseView a, Id row) {
    prefetch_columns(a, row);
    prefetch_lines<3>(a.values + a.starts[row]);
}

/// A loop over scattered rows fetches this far ahead.
inline constexpr Index rows_ahead = 8;

/// Sparse rows whose lengths are known before their entries. Unlike a `Csr`'s, its arrays are not
/// cleared, which one thread would have to do before many can fill them.
template <class T>
struct FixedCsr {
    Index cols = 0;
    std::vector<Index> starts = {0};
    Buffer<Id> indices;
    Buffer<T> values;

    FixedCsr() = default;
    FixedCsr(Index width, std::vector<Index> row_starts)
        : cols(width), starts(std::move(row_starts)) {
        require_memory(Csr<T>::entry_bytes * double(starts.back()), "A sparse matrix");
        indices.reserve(starts.back());
        values.reserve(starts.back());
    }

    Index rows() const { return std::ssize(starts) - 1; }
    operator CsrView<T>() const {
        return {rows(), cols, starts.data(), indices.data(), values.data()};
    }

    /// Gives back the memory of `some` rows that will not be read again.
    void discard(Range some) {
        const Index count = starts[some.end] - starts[some.begin];
        discard_pages(indices.data() + starts[some.begin], sizeof(Id) * count);
        discard_pages(values.data() + starts[some.begin], sizeof(T) * count);
    }
};

using FixedSparse = FixedCsr<double>;

/// The starts of `rows` rows, of which row i has `length(i)` entries.
template <class Length>
std::vector<Index> starts_of(Index rows, Length&& length) {
    std::vector<Index> starts(rows + 1, 0);
    for (Index i = 0; i < rows; ++i) starts[i + 1] = starts[i] + length(i);
    return starts;
}

/// Lists of one length, from each row to others, as a square sparse matrix. It copies no entries.
template <class T>
class EvenLists {
public:
    EvenLists(const Matrix<Id>& listed, const Matrix<T>& values)
        : starts_(starts_of(listed.rows(), [&](Index) { return listed.cols(); })),
          listed_(listed),
          values_(values) {}

    operator CsrView<T>() const {
        return {listed_.rows(), listed_.rows(), starts_.data(), listed_.data(), values_.data()};
    }

private:
    std::vector<Index> starts_;
    const Matrix<Id>& listed_;
    const Matrix<T>& values_;
};

/// The rows that `order` lists, with column j renamed to `place[j]`.
template <class T>
FixedCsr<T> renumbered(CsrView<T> a, const std::vector<Id>& order, const std::vector<Id>& place,
                       const Context& context) {
    const Index n = std::ssize(order);
    FixedCsr<T> result(a.cols, starts_of(n, [&](Index i) { return a.entries(order[i]); }));
    parallel_ranges(context, n, lists_per_task, [&](Range rows) {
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
FixedCsr<T> renumbered(CsrView<T> a, const std::vector<Id>& order, const Context& context) {
    return renumbered(a, order, inverse_order(order), context);
}

/// The rows of all the `parts`, one part after another.
inline FixedSparse stack(Index cols, std::vector<Sparse> parts, const Context& context) {
    const Index count = std::ssize(parts);
    const std::vector<Index> tops = starts_of(count, [&](Index p) { return parts[p].rows(); });
    const std::vector<Index> offsets =
        starts_of(count, [&](Index p) { return parts[p].starts.back(); });
    std::vector<Index> starts(tops.back() + 1, offsets.back());
    FixedSparse whole(cols, std::move(starts));
    parallel_for(context, count, [&](Index p) {
        for (Index i = 0; i < parts[p].rows(); ++i)
            whole.starts[tops[p] + i] = offsets[p] + parts[p].starts[i];
        std::ranges::copy(parts[p].indices, whole.indices.data() + offsets[p]);
        std::ranges::copy(parts[p].values, whole.values.data() + offsets[p]);
        parts[p] = {};
    });
    return whole;
}

/// The rows of a band that has entries enough to make a task, and to repay a result for each
/// column.
template <class T>
Index band_height(CsrView<T> a, Index entries_per_column = 8) {
    constexpr Index least_entries = 1 << 14;
    const Index band_entries = std::max<Index>(entries_per_column * a.cols, least_entries);
    return ceil_div(a.rows + 1,
                    std::clamp<Index>(a.entries() / band_entries, 1, most_partial_results));
}

/// The transpose. Its columns ascend within each row, whatever the order in `a`.
template <class T = double>
FixedCsr<T> transpose(std::type_identity_t<CsrView<T>> a, const Context& context) {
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
    std::vector<Index> starts(a.cols + 1, 0);
    parallel_ranges(context, a.cols, grain_for(next.rows()), [&](Range cols) {
        for (Index band = 0; band < next.rows(); ++band)
            for (Index j = cols.begin; j < cols.end; ++j)
                next(band, j) = std::exchange(starts[j + 1], starts[j + 1] + next(band, j));
    });
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    FixedCsr<T> t(a.rows, std::move(starts));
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
template <class T = double, class Visit>
void merge_rows(std::type_identity_t<CsrView<T>> a, Index i, std::type_identity_t<CsrView<T>> b,
                Index j, std::type_identity_t<T> absent, Visit&& visit) {
    constexpr Id past = std::numeric_limits<Id>::max();
    for (Index e = a.starts[i], f = b.starts[j]; e < a.starts[i + 1] || f < b.starts[j + 1];) {
        const Id left = e < a.starts[i + 1] ? a.indices[e] : past;
        const Id right = f < b.starts[j + 1] ? b.indices[f] : past;
        const T x = left <= right ? a.values[e++] : absent;
        const T y = right <= left ? b.values[f++] : absent;
        visit(std::min(left, right), x, y);
    }
}

/// A square matrix beside its transpose.
class BothWays {
public:
    BothWays(SparseView a, const Context& context)
        : backward_(transpose(a, context)), forward_(transpose(backward_, context)) {}

    /// Calls `visit(j, a(i, j), a(j, i))` by rising j, wherever one of the two is stored.
    template <class Visit>
    void merge(Index i, double absent, Visit&& visit) const {
        merge_rows(forward_, i, backward_, i, absent, visit);
    }

private:
    FixedSparse backward_, forward_;
};

}  // namespace lowdim::detail
