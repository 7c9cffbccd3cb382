// Exact Euclidean neighbours in many dimensions.
#pragma once

#include "lowdim/detail/neighbors/block_scan.hpp"

namespace lowdim::detail {

/// A value that at least k of `values` do not exceed, and few more. Counting has no branches.
inline float kth_smallest_bound(std::span<const float> values, Index k) {
    const Eigen::Map<const Eigen::VectorXf> all(values.data(), std::ssize(values));
    float low = all.minCoeff();
    float high = all.maxCoeff();
    // Up to one value in this many too many ends the bisection early.
    constexpr Index slack = 16;
    for (int step = 0; step < std::numeric_limits<float>::digits; ++step) {
        const float middle = (low + high) / 2;
        int count = 0;
        for (const float value : values) count += value <= middle;
        (count >= k ? high : low) = middle;
        if (count >= k && count <= k + k / slack) break;
    }
    return high;
}

/// A tally of the candidates of a run of sought rows. Rows are named by their positions in the
/// blocks.
class CandidateLists {
public:
    struct Scratch : BlockedSearch::Scratch {
        std::vector<float> highs;
        std::vector<Candidate> exact;
    };

    CandidateLists(const BlockedSearch& space, Index k, Range rows)
        : space_(space),

          training_(space.training()),
          first_(rows.begin),
          k_(k),
          capacity_(2 * k + spare_entries),

          lists_(rows.size() * capacity_),
          counts_(rows.size(), 0),
          limits_(round_up(rows.size(), PointBlocks::block_size), 0),
          last_duplicate_(rows.size(), std::numeric_limits<Id>::max()) {
        std::fill_n(limits_.begin(), rows.size(), std::numeric_limits<float>::infinity());
    }

    const float* limits() const { return limits_.data(); }
    Index first() const { return first_; }

    LOWDIM_INLINE void add(Id i, Id other, float low, Scratch& scratch) {
        const Index slot = i - first_;
        if (training_.id(other) > last_duplicate_[slot]) return;
        lists_[slot * capacity_ + counts_[slot]] = {low, other};
        if (++counts_[slot] == capacity_) make_room(i, scratch);
    }

    /// Reports the rows' neighbours with their squared distances.
    void report(Range rows, const NeighborSink& sink, Scratch& scratch) {
        for (Index i = rows.begin; i < rows.end; ++i) {
            prune(i, scratch);
            measure(i, scratch);
            sink(space_.sought().id(i), scratch.exact);
        }
    }

private:
    /// Room that keeps a short list from being pruned after every few candidates.
    static constexpr Index spare_entries = 24;

    /// A training position, and a lower bound on half its squared distance.
    struct Entry {
        float low;
        Id position;
    };

    std::span<Entry> list(Index i) const {
        return {&lists_[(i - first_) * capacity_], std::size_t(counts_[i - first_])};
    }

    /// The k-th smallest upper bound is a limit that no neighbour's lower bound can exceed.
    void prune(Index i, Scratch& scratch) {
        const std::span<Entry> entries = list(i);
        scratch.highs.resize(entries.size());
        for (std::size_t e = 0; e < entries.size(); ++e)
            scratch.highs[e] = space_.upper_bound(i, entries[e].position, entries[e].low);
        const float limit = limits_[i - first_] =
            std::min(limits_[i - first_], kth_smallest_bound(scratch.highs, k_));
        Id kept = 0;
        for (const Entry entry : entries) {
            entries[kept] = entry;
            kept += entry.low <= limit;
        }
        counts_[i - first_] = kept;
    }

    /// Leaves the list's k nearest in `scratch.exact`, in order.
    void measure(Index i, Scratch& scratch) const {
        const double* const own = space_.sought_row(i, scratch);
        scratch.exact.clear();
        for (const Entry entry : list(i)) {
            const Id id = training_.id(entry.position);
            scratch.exact.push_back({space_.squared_distance(own, id, scratch), id});
        }
        sort_nearest(scratch.exact, k_);
    }

    /// Where the bounds cannot separate the candidates, as with ties, exact distances do.
    void make_room(Index i, Scratch& scratch) {
        const Index slot = i - first_;
        prune(i, scratch);
        if (counts_[slot] < (k_ + capacity_) / 2) return;
        measure(i, scratch);
        const Candidate worst = scratch.exact.back();
        limits_[slot] = std::min(limits_[slot], space_.in_block_units(worst.distance));
        if (worst.distance == 0) last_duplicate_[slot] = worst.id;
        std::ranges::sort(scratch.exact, {}, &Candidate::id);
        const auto dropped = [&](Entry entry) {
            return !std::ranges::binary_search(scratch.exact, training_.id(entry.position), {},
                                               &Candidate::id);
        };
        const std::span<Entry> entries = list(i);
        counts_[slot] =
            Id(std::remove_if(entries.begin(), entries.end(), dropped) - entries.begin());
    }

    const BlockedSearch& space_;
    const PointBlocks& training_;
    Index first_, k_, capacity_;
    Buffer<Entry> lists_;
    std::vector<Id> counts_;
    std::vector<float> limits_;
    std::vector<Id> last_duplicate_;  // once k duplicates are known, no later row can win
};

/// Reports each row's `k` nearest with their squared distances.
inline void tiled_search(const BlockedSearch& space, Index k, const NeighborSink& sink,
                         const Context& context) {
    using Scratch = CandidateLists::Scratch;
    CandidateLists lists(space, k, {0, space.sought().size()});
    scan_all_blocks(space, lists, context);
    parallel_ranges<Scratch>(
        context, space.sought().size(), problems_per_task,
        [&](Range rows, Scratch& scratch) { lists.report(rows, sink, scratch); });
}

}  // namespace lowdim::detail
