// Exact Euclidean search in many dimensions. Float matrix products give every pair a lower and an
// upper bound; only the pairs that those cannot rule out are measured by direct differences. The
// answer is therefore the same in whatever order threads take the tiles.
#pragma once

#include <mutex>
#include <optional>

#include "lowdim/linalg/eigh.hpp"
#include "lowdim/neighbors/nearest.hpp"
#include "lowdim/neighbors/point_blocks.hpp"

namespace lowdim::detail {

class TiledSearch {
public:
    TiledSearch(const Search& search, Index k, const Context& context)
        : search_(search),
          k_(k),
          capacity_(2 * k + 24),
          dims_(search.training.cols()),
          error_(float(dims_ + 16) * 0x1p-24f) {
        const Vector centre = typical_row(search.training);
        double reach = summarize_columns(search.training, context).magnitude_about(centre);
        if (search.queries)
            reach = std::max(reach,
                             summarize_columns(*search.queries, context).magnitude_about(centre));
        scale_ = 1024 * normalizing_scale(std::max(reach, 1e-140));
        training_.emplace(search.training, centre, scale_, context);
        if (search.queries) queries_.emplace(*search.queries, centre, scale_, context);
        const Index padded = sought().count() * PointBlocks::block_size;
        lists_.reserve(padded * capacity_);
        counts_.assign(padded, 0);
        last_duplicate_.assign(padded, std::numeric_limits<Id>::max());
        limits_.assign(padded, 0);
        std::fill_n(limits_.begin(), sought().size(), std::numeric_limits<float>::infinity());
    }

    /// Reports the neighbours with their squared distances.
    void run(const NeighborSink& sink, const Context& context) {
        const std::vector<BlockPair> pairs = pairs_by_distance(context);
        std::vector<std::mutex> locks(sought().count());
        parallel_for<Scratch>(
            context.main_loop(), std::ssize(pairs), [&](Index t, Scratch& scratch) {
                const auto [distance, a, b] = pairs[t];
                const bool both_ways = search_.is_self() && a != b;
                std::unique_lock first(locks[a]), second(locks[b * both_ways], std::defer_lock);
                if (both_ways)
                    second.lock();  // a > b throughout, so no two threads wait for each other
                const double gap = distance * (1 - 1e-6) -
                                   (sought().radius(a) + training_->radius(b)) * (1 + 1e-6);
                if (gap > 0 &&
                    gap * gap / 2 > std::max(block_limit(a), both_ways ? block_limit(b) : 0))
                    return;
                scan(sought().block(a), training_->block(b), both_ways, scratch);
            });
        parallel_ranges<Scratch>(context, sought().size(), 64, [&](Range part, Scratch& scratch) {
            for (Index i = part.begin; i < part.end; ++i) {
                prune(i, scratch);
                measure(i, scratch);
                sink(sought().id(i), scratch.exact);
            }
        });
    }

private:
    struct BlockPair {
        float distance;
        Id sought, training;
    };
    /// A training position, and a lower bound on half its squared distance in the blocks' units.
    struct Entry {
        float low;
        Id position;
    };
    struct Scratch {
        std::vector<float> highs;
        std::vector<Candidate> exact;
        Buffer<double> own, other;
    };

    /// The medians of a sample: unlike the mean, outliers cannot drag them away from the bulk.
    static Vector typical_row(const Data& x) {
        const Index count = std::min<Index>(63, x.rows());
        Columns sample(count, x.cols());
        for (Index i = 0; i < count; ++i) {
            const Index row = i * x.rows() / count;
            x.read({row, row + 1}, Range{0, x.cols()}, View<double>(sample).row_range({i, i + 1}));
        }
        for (auto column : sample.colwise())
            std::nth_element(column.data(), column.data() + count / 2, column.data() + count);
        return sample.row(count / 2);
    }

    const PointBlocks& sought() const { return queries_ ? *queries_ : *training_; }

    /// Near blocks first: they tighten the limits that spare the far ones work.
    std::vector<BlockPair> pairs_by_distance(const Context& context) const {
        std::vector<BlockPair> pairs;
        for (Id a = 0; a < sought().count(); ++a) {
            context.poll();
            for (Id b = 0; b < (search_.is_self() ? a + 1 : training_->count()); ++b)
                pairs.push_back({float((sought().centre(a) - training_->centre(b)).norm()), a, b});
        }
        std::ranges::sort(pairs, {}, &BlockPair::distance);
        return pairs;
    }

    float block_limit(Index b) const {
        const Range block = sought().block(b);
        return *std::max_element(limits_.begin() + block.begin, limits_.begin() + block.end);
    }

    /// |a - b|^2 / 2 = |a|^2 / 2 + |b|^2 / 2 - a.b, in error by less than error_ (|a|^2 + |b|^2)
    /// / 2.
    void scan(Range rows, Range cols, bool both_ways, Scratch& scratch) {
        constexpr int height = 4, vectors = PointBlocks::panel_vectors, lanes = Floats::size;
        const float shrink = 1 - error_;
        for (Index j = cols.begin; j < cols.end; j += PointBlocks::panel_width)
            for (Index i = rows.begin; i < rows.end; i += height) {
                const float* const first = sought().coordinates(i);
                const float* const a[height] = {first, first + 1, first + 2, first + 3};
                Floats dots[height][vectors];
                register_block(a, PointBlocks::panel_width, training_->coordinates(j), dims_,
                               ProductRule<float>(), dots);
                float lows[height][vectors * lanes];
                std::uint64_t forward[height] = {}, backward[height] = {};
                LOWDIM_UNROLL for (int v = 0; v < vectors; ++v) {
                    const Floats across =
                        shrink * Floats::load(training_->half_norms() + j + v * lanes);
                    const Floats their_limits =
                        both_ways ? Floats::load(&limits_[j + v * lanes]) : -1e30f;
                    LOWDIM_UNROLL for (int r = 0; r < height; ++r) {
                        const Floats low =
                            fma(shrink, sought().half_norms()[i + r], across) - dots[r][v];
                        low.store(lows[r] + v * lanes);
                        forward[r] |= std::uint64_t((low <= limits_[i + r]).bits()) << (v * lanes);
                        backward[r] |= std::uint64_t((low <= their_limits).bits()) << (v * lanes);
                    }
                }
                if (!(forward[0] | forward[1] | forward[2] | forward[3] | backward[0] |
                      backward[1] | backward[2] | backward[3]))
                    continue;
                for (int r = 0; r < height; ++r) {
                    for (auto hits = forward[r]; hits; hits &= hits - 1)
                        add(i + r,
                            {lows[r][std::countr_zero(hits)], Id(j + std::countr_zero(hits))},
                            scratch);
                    for (auto hits = backward[r]; hits; hits &= hits - 1)
                        add(j + std::countr_zero(hits),
                            {lows[r][std::countr_zero(hits)], Id(i + r)}, scratch);
                }
            }
    }

    LOWDIM_INLINE void add(Index i, Entry entry, Scratch& scratch) {
        if ((search_.is_self() && entry.position == i) ||
            training_->id(entry.position) > last_duplicate_[i])
            return;
        lists_[i * capacity_ + counts_[i]] = entry;
        if (++counts_[i] == capacity_) make_room(i, scratch);
    }

    /// The k-th smallest upper bound is a limit that no neighbour's lower bound can exceed.
    void prune(Index i, Scratch& scratch) {
        const std::span list(&lists_[i * capacity_], counts_[i]);
        scratch.highs.resize(list.size());
        for (std::size_t e = 0; e < list.size(); ++e)
            scratch.highs[e] =
                list[e].low + underflow +
                2 * error_ * (sought().half_norms()[i] + training_->half_norms()[list[e].position]);
        limits_[i] = std::min(limits_[i], kth_smallest_bound(scratch.highs, k_));
        Id kept = 0;
        for (const Entry entry : list) list[kept] = entry, kept += entry.low <= limits_[i];
        counts_[i] = kept;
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
        const double* const own = search_.sought().row(sought().id(i), scratch.own);
        scratch.exact.clear();
        for (const Entry entry : std::span(&lists_[i * capacity_], counts_[i])) {
            const Id id = training_->id(entry.position);
            const double* const other = search_.training.row(id, scratch.other);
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
        prune(i, scratch);
        if (counts_[i] < (k_ + capacity_) / 2) return;
        measure(i, scratch);
        const Candidate worst = scratch.exact.back();
        limits_[i] = std::min(limits_[i],
                              float(worst.distance * scale_ * scale_ / 2 * (1 + 1e-6)) + underflow);
        if (worst.distance == 0) last_duplicate_[i] = worst.id;
        std::ranges::sort(scratch.exact, {}, &Candidate::id);
        const auto dropped = [&](Entry entry) {
            return !std::ranges::binary_search(scratch.exact, training_->id(entry.position), {},
                                               &Candidate::id);
        };
        Entry* const list = &lists_[i * capacity_];
        counts_[i] = Id(std::remove_if(list, list + counts_[i], dropped) - list);
    }

    static constexpr float underflow = 1e-30f;

    Search search_;
    Index k_, capacity_, dims_;
    float error_;
    double scale_ = 1;
    std::optional<PointBlocks> training_, queries_;
    // By position of the sought row:
    Buffer<Entry> lists_;
    std::vector<Id> counts_;
    std::vector<float> limits_;
    std::vector<Id> last_duplicate_;  // once k duplicates are known, no later row can win
};

}  // namespace lowdim::detail
