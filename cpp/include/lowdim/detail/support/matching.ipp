// The definitions for matching.hpp.
#pragma once

#include <bit>

#include "lowdim/detail/support/csr.hpp"
#include "lowdim/detail/support/matching.hpp"
#include "lowdim/detail/support/random.hpp"

namespace lowdim::detail {

LOWDIM_DEFINE bool same_row(const Data& a, Index i, const Data& b, Index j) {
    if (a.sparse() && b.sparse()) {
        bool same = true;
        merge_rows(*a.sparse(), i, *b.sparse(), j, 0,
                   [&](Id, double x, double y) { same &= same_value(x, y); });
        return same;
    }
    Buffer<double> left;
    Buffer<double> right;
    const double* const row = a.row(i, left);
    return std::equal(row, row + a.cols(), b.row(j, right), same_value);
}

LOWDIM_DEFINE bool same_values(const Data& a, const Data& b) {
    if (&a == &b) return true;
    if (a.rows() != b.rows() || a.cols() != b.cols()) return false;
    for (Index i = 0; i < a.rows(); ++i) {
        if (a.sparse() && b.sparse() && a.sparse()->entries(i) != b.sparse()->entries(i))
            return false;
        if (!same_row(a, i, b, i)) return false;
    }
    return true;
}

LOWDIM_DEFINE std::vector<std::uint64_t> row_hashes(const Data& x, const Context& context) {
    const auto term = [](Index column, double value) -> std::uint64_t {
        if (value == 0 || std::isnan(value)) return 0;
        return mix_bits(std::bit_cast<std::uint64_t>(value) +
                        golden_ratio_bits * std::uint64_t(column + 1));
    };
    std::vector<std::uint64_t> hashes(x.rows(), 0);
    constexpr Index typical_entries = 64;
    parallel_ranges<Buffer<double>>(
        context, x.rows(), grain_for(x.sparse() ? typical_entries : x.cols()),
        [&](Range rows, Buffer<double>& scratch) {
            if (const SparseView* s = x.sparse()) {
                for (Index i = rows.begin; i < rows.end; ++i)
                    for (Index e = s->starts[i]; e < s->starts[i + 1]; ++e)
                        hashes[i] += term(s->indices[e], s->values[e]);
                return;
            }
            const ConstView block = x.block(rows, {0, x.cols()}, scratch);
            for (Index i = 0; i < block.rows; ++i) {
                std::uint64_t sum = 0;
                for (Index j = 0; j < block.cols; ++j) sum += term(j, block.row(i)[j]);
                hashes[rows.begin + i] = sum;
            }
        });
    return hashes;
}

LOWDIM_DEFINE std::uint64_t fingerprint(const Data& x, const Context& context) {
    std::uint64_t hash = std::uint64_t(x.cols());
    for (const std::uint64_t row : row_hashes(x, context)) hash = mix_bits(hash + 1) ^ row;
    return hash;
}

LOWDIM_DEFINE std::vector<Id> first_copies(const Data& x, const Context& context) {
    const std::vector<std::uint64_t> hashes = row_hashes(x, context);
    // An open table of the first copies so far, at most half full.
    const std::uint64_t mask = std::bit_ceil(2 * hashes.size()) - 1;
    std::vector<Id> table(mask + 1, -1);
    std::vector<Id> first(x.rows());
    for (Id i = 0; i < x.rows(); ++i) {
        poll_now_and_then(context, i);
        std::uint64_t slot = hashes[i] & mask;
        while (table[slot] >= 0 &&
               !(hashes[table[slot]] == hashes[i] && same_row(x, i, x, table[slot])))
            slot = (slot + 1) & mask;
        if (table[slot] < 0) table[slot] = i;
        first[i] = table[slot];
    }
    return first;
}

LOWDIM_DEFINE RowMatcher::RowMatcher(const Data& training, const Context& context)
    : hashes_(row_hashes(training, context)), by_hash_(identity_order(training.rows())) {
    std::ranges::stable_sort(by_hash_, {}, [&](Id row) { return hashes_[row]; });
}

LOWDIM_DEFINE std::vector<Id> RowMatcher::matches(const Data& training, const Data& queries,
                                                  const Context& context) const {
    const auto sought = row_hashes(queries, context);
    const auto hash_of = [&](Id row) { return hashes_[row]; };
    std::vector<Id> matches(queries.rows(), -1);
    parallel_ranges(context, queries.rows(), grain_for(queries.cols()), [&](Range rows) {
        for (Index i = rows.begin; i < rows.end; ++i)
            for (auto next = std::ranges::lower_bound(by_hash_, sought[i], {}, hash_of);
                 next != by_hash_.end() && hashes_[*next] == sought[i]; ++next) {
                if (!same_row(queries, i, training, *next)) continue;
                matches[i] = *next;
                break;
            }
    });
    return matches;
}

}  // namespace lowdim::detail
