// Which sparse rows use a column. Each band of rows has an index of its own, which stays in the
// cache while a tile of pairs is made, and whose size follows its entries and not their width.
#pragma once

#include <bit>

#include "lowdim/detail/pairwise/pairs.hpp"
#include "lowdim/detail/support/random.hpp"
#include "lowdim/detail/support/simd.hpp"

namespace lowdim::detail {

class ColumnIndex {
public:
    struct Entry {
        Id column, row;
        double value;
    };

    ColumnIndex() = default;
    ColumnIndex(SparseView x, Range rows) : entries_(x.starts[rows.end] - x.starts[rows.begin]) {
        // With twice as many buckets as entries, few hold more than one column.
        const auto room = std::uint64_t(2 * std::ssize(entries_) + 2);
        Index buckets = x.cols;
        if (room < std::uint64_t(x.cols)) {
            buckets = Index(std::bit_ceil(room));
            multiplier_ = golden_ratio_bits;
            shift_ = 64 - std::countr_zero(std::uint64_t(buckets));
        }
        starts_.assign(buckets + 2, 0);
        for (Index e = x.starts[rows.begin]; e < x.starts[rows.end]; ++e)
            ++starts_[bucket(x.indices[e]) + 2];
        std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
        for (Index i = rows.begin; i < rows.end; ++i)
            for (Index e = x.starts[i]; e < x.starts[i + 1]; ++e)
                entries_[starts_[bucket(x.indices[e]) + 1]++] = {x.indices[e], Id(i), x.values[e]};
    }

    /// Calls `visit(row, x, y)` for each entry y of the band whose column holds x in row i of `a`.
    template <class Visit>
    LOWDIM_INLINE void for_each_shared(SparseView a, Index i, Visit&& visit) const {
        for (Index e = a.starts[i]; e < a.starts[i + 1]; ++e) {
            const Id column = a.indices[e];
            const double value = a.values[e];
            for (const Entry& other : candidates(column))
                if (other.column == column) visit(other.row, value, other.value);
        }
    }

    /// Starts to fetch the entries of some columns, for a band too large to stay in the cache.
    LOWDIM_INLINE void prefetch_entries(std::span<const Id> columns) const {
        for (const Id column : columns) prefetch(candidates(column).data());
    }

private:
    /// The entries of a column, and perhaps some of others.
    std::span<const Entry> candidates(Id column) const {
        const std::size_t own = bucket(column);
        return {entries_.data() + starts_[own], entries_.data() + starts_[own + 1]};
    }

    std::size_t bucket(Id column) const { return std::uint64_t(column) * multiplier_ >> shift_; }

    std::vector<Entry> entries_;
    std::vector<Index> starts_;
    std::uint64_t multiplier_ = 1;
    int shift_ = 0;
};

/// An index for each `height` rows.
inline std::vector<ColumnIndex> column_indices(SparseView x, Index height, const Context& context) {
    // An entry, and up to four buckets.
    require_memory(48 * double(x.entries()), "The index of a sparse matrix's columns");
    std::vector<ColumnIndex> bands(ceil_div(x.rows, height));
    parallel_ranges(context, x.rows, height,
                    [&](Range rows) { bands[rows.begin / height] = ColumnIndex(x, rows); });
    return bands;
}

}  // namespace lowdim::detail
