// Pooling adjacent violators: runs of values merge until their means rise.
#pragma once

#include "lowdim/detail/support/simd.hpp"

namespace lowdim::detail {

/// Consecutive values that share one fitted value, up to the rank `end`.
struct Pool {
    double sum, weight;
    Index end;

    double mean() const { return sum / weight; }
    bool is_below(const Pool& other) const { return sum * other.weight < other.sum * weight; }
};

/// `pool` swallows the pools before it until the means rise.
LOWDIM_INLINE void absorb(std::vector<Pool>& pools, Pool pool) {
    for (; !pools.empty() && !pools.back().is_below(pool); pools.pop_back()) {
        pool.sum += pools.back().sum;
        pool.weight += pools.back().weight;
    }
    pools.push_back(pool);
}

/// Merges pool i into the one before wherever `joins(i, before, pool)`, with no branch to
/// mispredict.
template <class Joins>
void merge_runs(std::vector<Pool>& pools, Joins joins) {
    Pool* const all = pools.data();
    Pool before = all[0];
    Pool run = before;
    Index last = 0;
    for (Index i = 1, count = std::ssize(pools); i < count; ++i) {
        const Pool pool = all[i];
        const bool is_joined = joins(i, before, pool);
        const Doubles kept = std::bit_cast<double>(-std::uint64_t(is_joined));
        run = {(kept & run.sum).first() + pool.sum, (kept & run.weight).first() + pool.weight,
               pool.end};
        last += !is_joined;
        all[last] = run;
        before = pool;
    }
    pools.resize(last + 1);
}

/// A falling run always ends up in one pool. On noisy values, merging those halves the pools at
/// each pass, and `absorb`, whose branches are a guess, is left with few.
inline void pool_violators(std::vector<Pool>& values, std::vector<Pool>& pools) {
    // A pass that keeps more than this share has cost more than it saved.
    constexpr double most_kept = 0.75;
    for (double before = infinity; double(values.size()) < most_kept * before;) {
        before = double(values.size());
        merge_runs(values, [](Index, const Pool& a, const Pool& b) { return !a.is_below(b); });
    }
    pools.clear();
    for (const Pool& pool : values) absorb(pools, pool);
}

}  // namespace lowdim::detail
