// Which sparse rows use a column. Each band of rows has an index of its own, which stays in the
// cache while a tile of pairs is made, and whose size follows its entries and not their width.
#pragma once

#include <bit>

#include "lowdim/detail/pairwise/pairs.hpp"
#include "lowdim/detail/support/random.hpp"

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

    /// The entries of a column, and perhaps some of others.
    std::span<const Entry> candidates(Id column) const {
        const std::size_t own = bucket(column);
        return {entries_.data() + starts_[own], entries_.data() + starts_[own + 1]};
    }

private:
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
