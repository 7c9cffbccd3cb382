// Exact Euclidean search in many dimensions: every pair of blocks that their bounding balls cannot
// rule out is scanned once, for both its rows and its columns.
#pragma once

#include <mutex>

#include "lowdim/neighbors/candidate_lists.hpp"

namespace lowdim::detail {

/// Reports each row's `k` nearest with their squared distances.
inline void tiled_search(const BlockedSearch& space, Index k, const NeighborSink& sink,
                         const Context& context) {
    const PointBlocks &sought = space.sought(), &training = space.training();
    const bool self = space.search().is_self();
    struct BlockPair {
        float distance;
        Id sought, training;
    };
    std::vector<BlockPair> pairs;
    for (Id a = 0; a < sought.count(); ++a) {
        context.poll();
        for (Id b = 0; b < (self ? a + 1 : training.count()); ++b)
            pairs.push_back({float((sought.centre(a) - training.centre(b)).norm()), a, b});
    }
    // Near blocks first: they tighten the limits that spare the far ones work.
    Index comparisons = 0;
    std::ranges::sort(pairs, [&](const BlockPair& p, const BlockPair& q) {
        if (++comparisons % (1 << 20) == 0) context.poll();
        return p.distance < q.distance;
    });

    using Scratch = CandidateLists::Scratch;
    CandidateLists lists(space, k, {0, sought.size()});
    const std::vector<Id> positions = identity_order(sought.size());
    std::vector<std::mutex> locks(sought.count());
    parallel_for<Scratch>(context.main_loop(), std::ssize(pairs), [&](Index t, Scratch& scratch) {
        const auto [distance, a, b] = pairs[t];
        const bool both_ways = self && a != b;
        // a > b throughout, so no two threads wait for each other.
        std::unique_lock first(locks[a]), second(locks[b * both_ways], std::defer_lock);
        if (both_ways) second.lock();
        const Range rows = sought.block(a), cols = training.block(b);
        const double gap =
            distance * (1 - 1e-6) - (sought.radius(a) + training.radius(b)) * (1 + 1e-6);
        if (gap > 0 &&
            gap * gap / 2 > std::max(lists.limit(rows), both_ways ? lists.limit(cols) : 0))
            return;
        lists.scan(std::span(positions).subspan(rows.begin, rows.size()), cols, both_ways, scratch);
    });
    parallel_ranges<Scratch>(context, sought.size(), 64, [&](Range rows, Scratch& scratch) {
        lists.report(rows, sink, scratch);
    });
}

}  // namespace lowdim::detail
