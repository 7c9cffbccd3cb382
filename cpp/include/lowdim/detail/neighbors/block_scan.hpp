// Finding the pairs within a limit by float matrix products. Those give each pair a lower and an
// upper bound; a tally measures by direct differences only the pairs that the bounds leave open, so
// nothing is lost, and the order of the scan does not matter.
//
// A tally has `limits()`, an array with each sought position's largest half squared distance of
// interest, starting at position `first()`; and `add(position, other, lower_bound, scratch)`.
#pragma once

#include <mutex>

#include "lowdim/detail/neighbors/blocked_search.hpp"

namespace lowdim::detail {

/// |a - b|^2 / 2 = |a|^2 / 2 + |b|^2 / 2 - a.b, for up to four rows and the panel at position `j`.
template <class Tally>
LOWDIM_INLINE void scan_panel(const BlockedSearch& space, std::span<const Id> rows, Index j,
                              bool both_ways, Tally& tally, typename Tally::Scratch& scratch) {
    constexpr int height = 4;
    constexpr int vectors = PointBlocks::panel_vectors;
    constexpr int lanes = Floats::size;
    const PointBlocks& sought = space.sought();
    const PointBlocks& training = space.training();
    const float shrink = 1 - space.error();
    const float* a[height];
    float norms[height], limits[height];
    LOWDIM_UNROLL for (int r = 0; r < height; ++r) {
        const Id i = rows[std::min<std::size_t>(r, rows.size() - 1)];
        a[r] = sought.coordinates(i);
        norms[r] = shrink * sought.half_norms()[i];
        limits[r] = tally.limits()[i - tally.first()];
    }
    Floats dots[height][vectors];
    register_block(a, PointBlocks::panel_width, training.coordinates(j), space.dims(),
                   ProductRule<float>(), dots);
    float lows[height][vectors * lanes];
    std::uint64_t forward[height] = {};
    std::uint64_t backward[height] = {};
    std::uint64_t any = 0;
    LOWDIM_UNROLL for (int v = 0; v < vectors; ++v) {
        const Floats across = shrink * Floats::load(training.half_norms() + j + v * lanes);
        const Floats their_limits = both_ways ? Floats::load(tally.limits() + j + v * lanes)
                                              : std::numeric_limits<float>::lowest();
        LOWDIM_UNROLL for (int r = 0; r < height; ++r) {
            const Floats low = (across + norms[r]) - dots[r][v];
            low.store(lows[r] + v * lanes);
            any |= forward[r] |= std::uint64_t((low <= limits[r]).bits()) << (v * lanes);
            any |= backward[r] |= std::uint64_t((low <= their_limits).bits()) << (v * lanes);
        }
    }
    for (std::size_t r = 0; any && r < rows.size(); ++r) {
        for (auto hits = forward[r]; hits; hits &= hits - 1)
            if (const int c = std::countr_zero(hits); !space.search().is_self() || j + c != rows[r])
                tally.add(rows[r], Id(j + c), lows[r][c], scratch);
        for (auto hits = backward[r]; hits; hits &= hits - 1)
            tally.add(Id(j + std::countr_zero(hits)), rows[r], lows[r][std::countr_zero(hits)],
                      scratch);
    }
}

/// Offers `rows` the training points in `cols`, and if `both_ways`, those points the rows.
template <class Tally>
void scan_block(const BlockedSearch& space, std::span<const Id> rows, Range cols, bool both_ways,
                Tally& tally, typename Tally::Scratch& scratch) {
    for (Index j = cols.begin; j < cols.end; j += PointBlocks::panel_width)
        for (std::size_t i = 0; i < rows.size(); i += 4)
            scan_panel(space, rows.subspan(i, std::min<std::size_t>(4, rows.size() - i)), j,
                       both_ways, tally, scratch);
}

/// Scans each pair of blocks that their bounding balls cannot rule out, once for both its sides.
template <class Tally>
void scan_all_blocks(const BlockedSearch& space, Tally& tally, const Context& context) {
    const PointBlocks& sought = space.sought();
    const PointBlocks& training = space.training();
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
        poll_now_and_then(context, ++comparisons);
        return p.distance < q.distance;
    });

    using Scratch = typename Tally::Scratch;
    const auto limit = [&](Range rows) {
        return *std::max_element(tally.limits() + rows.begin, tally.limits() + rows.end);
    };
    const std::vector<Id> positions = identity_order(sought.size());
    std::vector<std::mutex> locks(sought.count());
    // One sought block has one lock, for which other threads could only wait.
    const Context loop = sought.count() > 1 ? context : context.single_threaded();
    parallel_for<Scratch>(loop.main_loop(), std::ssize(pairs), [&](Index t, Scratch& scratch) {
        const auto [distance, a, b] = pairs[t];
        const bool both_ways = self && a != b;
        // a > b throughout, so no two threads wait for each other.
        std::unique_lock first(locks[a]);
        std::unique_lock second(locks[b * both_ways], std::defer_lock);
        if (both_ways) second.lock();
        const Range rows = sought.block(a);
        const Range cols = training.block(b);
        const double gap = distance * (1 - float_slack) -
                           (sought.radius(a) + training.radius(b)) * (1 + float_slack);
        if (gap > 0 && gap * gap / 2 > std::max(limit(rows), both_ways ? limit(cols) : 0)) return;
        scan_block(space, std::span(positions).subspan(rows.begin, rows.size()), cols, both_ways,
                   tally, scratch);
    });
}

}  // namespace lowdim::detail
