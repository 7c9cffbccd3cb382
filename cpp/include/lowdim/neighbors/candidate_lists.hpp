// Euclidean neighbours from float matrix products, with no loss. The products give every pair a
// lower and an upper bound; only the pairs that those cannot rule out are measured by direct
// differences. The answer is therefore the same in whatever order the pairs are scanned.
#pragma once

#include "lowdim/neighbors/point_blocks.hpp"

namespace lowdim::detail {

/// The candidates of a run of sought rows. Rows are named by their positions in the blocks.
class CandidateLists {
public:
    static constexpr int height = 4;

    struct Scratch {
        std::vector<float> highs;
        std::vector<Candidate> exact;
        Buffer<double> own, other;
    };

    CandidateLists(const BlockedSearch& space, Index k, Range rows)
        : space_(space),
          sought_(space.sought()),
          training_(space.training()),
          first_(rows.begin),
          k_(k),
          capacity_(2 * k + 24),
          dims_(space.search().training.cols()),
          error_(float(dims_ + 16) * 0x1p-24f),
          lists_(rows.size() * capacity_),
          counts_(rows.size(), 0),
          limits_(round_up(rows.size(), PointBlocks::block_size), 0),
          last_duplicate_(rows.size(), std::numeric_limits<Id>::max()) {
        std::fill_n(limits_.begin(), rows.size(), std::numeric_limits<float>::infinity());
    }

    /// No neighbour of these rows is further than this half squared distance, in the blocks' units.
    float limit(Range rows) const {
        return *std::max_element(limits_.begin() + (rows.begin - first_),
                                 limits_.begin() + (rows.end - first_));
    }

    /// Offers `rows` the training points in `cols`, and if `both_ways`, those points the rows.
    void scan(std::span<const Id> rows, Range cols, bool both_ways, Scratch& scratch) {
        for (Index j = cols.begin; j < cols.end; j += PointBlocks::panel_width)
            for (std::size_t i = 0; i < rows.size(); i += height)
                scan_panel(rows.subspan(i, std::min<std::size_t>(height, rows.size() - i)), j,
                           both_ways, scratch);
    }

    /// Reports the rows' neighbours with their squared distances.
    void report(Range rows, const NeighborSink& sink, Scratch& scratch) {
        for (Index i = rows.begin; i < rows.end; ++i) {
            prune(i, scratch);
            measure(i, scratch);
            sink(sought_.id(i), scratch.exact);
        }
    }

private:
    /// A training position, and a lower bound on half its squared distance.
    struct Entry {
        float low;
        Id position;
    };

    std::span<Entry> list(Index i) const {
        return {&lists_[(i - first_) * capacity_], std::size_t(counts_[i - first_])};
    }

    /// |a - b|^2 / 2 = |a|^2 / 2 + |b|^2 / 2 - a.b, in error by less than error_ (|a|^2 + |b|^2)
    /// / 2.
    LOWDIM_INLINE void scan_panel(std::span<const Id> rows, Index j, bool both_ways,
                                  Scratch& scratch) {
        constexpr int vectors = PointBlocks::panel_vectors, lanes = Floats::size;
        const float shrink = 1 - error_;
        const float* a[height];
        float norms[height], limits[height];
        LOWDIM_UNROLL for (int r = 0; r < height; ++r) {
            const Id i = rows[std::min<std::size_t>(r, rows.size() - 1)];
            a[r] = sought_.coordinates(i), norms[r] = shrink * sought_.half_norms()[i],
            limits[r] = limits_[i - first_];
        }
        Floats dots[height][vectors];
        register_block(a, PointBlocks::panel_width, training_.coordinates(j), dims_,
                       ProductRule<float>(), dots);
        float lows[height][vectors * lanes];
        std::uint64_t forward[height] = {}, backward[height] = {}, any = 0;
        LOWDIM_UNROLL for (int v = 0; v < vectors; ++v) {
            const Floats across = shrink * Floats::load(training_.half_norms() + j + v * lanes);
            const Floats their_limits = both_ways ? Floats::load(&limits_[j + v * lanes]) : -1e30f;
            LOWDIM_UNROLL for (int r = 0; r < height; ++r) {
                const Floats low = (across + norms[r]) - dots[r][v];
                low.store(lows[r] + v * lanes);
                any |= forward[r] |= std::uint64_t((low <= limits[r]).bits()) << (v * lanes);
                any |= backward[r] |= std::uint64_t((low <= their_limits).bits()) << (v * lanes);
            }
        }
        for (std::size_t r = 0; any && r < rows.size(); ++r) {
            for (auto hits = forward[r]; hits; hits &= hits - 1)
                add(rows[r], {lows[r][std::countr_zero(hits)], Id(j + std::countr_zero(hits))},
                    scratch);
            for (auto hits = backward[r]; hits; hits &= hits - 1)
                add(j + std::countr_zero(hits), {lows[r][std::countr_zero(hits)], rows[r]},
                    scratch);
        }
    }

    LOWDIM_INLINE void add(Index i, Entry entry, Scratch& scratch) {
        const Index slot = i - first_;
        if ((space_.search().is_self() && entry.position == i) ||
            training_.id(entry.position) > last_duplicate_[slot])
            return;
        lists_[slot * capacity_ + counts_[slot]] = entry;
        if (++counts_[slot] == capacity_) make_room(i, scratch);
    }

    /// The k-th smallest upper bound is a limit that no neighbour's lower bound can exceed.
    void prune(Index i, Scratch& scratch) {
        const std::span<Entry> entries = list(i);
        scratch.highs.resize(entries.size());
        for (std::size_t e = 0; e < entries.size(); ++e)
            scratch.highs[e] =
                entries[e].low + underflow +
                2 * error_ *
                    (sought_.half_norms()[i] + training_.half_norms()[entries[e].position]);
        const float limit = limits_[i - first_] =
            std::min(limits_[i - first_], kth_smallest_bound(scratch.highs, k_));
        Id kept = 0;
        for (const Entry entry : entries) entries[kept] = entry, kept += entry.low <= limit;
        counts_[i - first_] = kept;
    }

    /// A value that at least k of `values` do not exceed, and few more. Counting has no branches.
    static float kth_smallest_bound(const std::vector<float>& values, Index k) {
        float low = values[0], high = low;
        for (const float value : values) low = std::min(low, value), high = std::max(high, value);
        for (int step = 0; step < 24; ++step) {
            const float middle = (low + high) / 2;
            int count = 0;
            for (const float value : values) count += value <= middle;
            (count >= k ? high : low) = middle;
            if (count >= k && count <= k + k / 16) break;
        }
        return high;
    }

    /// Leaves the list's k nearest in `scratch.exact`, in order.
    void measure(Index i, Scratch& scratch) const {
        const Search& search = space_.search();
        const double* const own = search.sought().row(sought_.id(i), scratch.own);
        scratch.exact.clear();
        for (const Entry entry : list(i)) {
            const Id id = training_.id(entry.position);
            const double* const other = search.training.row(id, scratch.other);
            Doubles sums = 0.0;
            Index c = 0;
            for (; c + Doubles::size <= dims_; c += Doubles::size) {
                const Doubles gap = Doubles::load(own + c) - Doubles::load(other + c);
                sums = fma(gap, gap, sums);
            }
            double sum = sums.sum();
            for (; c < dims_; ++c) sum += square(own[c] - other[c]);
            scratch.exact.push_back({sum, id});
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
        const double exact_limit = worst.distance * square(space_.scale()) / 2;
        limits_[slot] = std::min(limits_[slot], float(exact_limit * (1 + 1e-6)) + underflow);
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

    static constexpr float underflow = 1e-30f;

    const BlockedSearch& space_;
    const PointBlocks &sought_, &training_;
    Index first_, k_, capacity_, dims_;
    float error_;
    Buffer<Entry> lists_;
    std::vector<Id> counts_;
    std::vector<float> limits_;
    std::vector<Id> last_duplicate_;  // once k duplicates are known, no later row can win
};

}  // namespace lowdim::detail
