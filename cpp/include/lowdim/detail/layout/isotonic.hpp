// The monotone regression of ordinal MDS: the values closest to the current distances that keep
// the order of the dissimilarities. The pairs are sorted once.
#pragma once

#include "lowdim/detail/layout/pools.hpp"
#include "lowdim/detail/pairwise/symmetric_tiles.hpp"
#include "lowdim/detail/support/random.hpp"
#include "lowdim/mds.hpp"

namespace lowdim::detail {

inline bool is_sound(const MonotoneMap& map) {
    return map.from.size() == map.to.size() && map.from.allFinite() && map.to.allFinite() &&
           std::is_sorted(map.from.begin(), map.from.end());
}

inline double value_at(const MonotoneMap& map, double x) {
    const auto& [from, to] = map;
    if (from.size() == 0) return x;
    const Index i = std::lower_bound(from.begin(), from.end(), x) - from.begin();
    if (i == 0 || i == from.size()) {
        const Index end = std::min(i, from.size() - 1);
        return from[end] > 0 ? to[end] * (x / from[end]) : to[end];
    }
    return std::lerp(to[i - 1], to[i], (x - from[i - 1]) / (from[i] - from[i - 1]));
}

class IsotonicFit {
public:
    static double bytes(Index n) { return 24 * square(double(n)) / 2; }

    /// Deals the pairs with weight into buckets of dissimilarity, and sorts each. Equal values
    /// share a bucket, so buckets can later be fitted side by side.
    IsotonicFit(const SymmetricTiles& delta, const SymmetricTiles* weights, Ties ties,
                const Context& context)
        : ties_(ties) {
        const std::vector<double> borders = bucket_borders(delta);
        deal(delta, weights, borders, context);
        std::erase_if(buckets_, [](const Bucket& bucket) { return bucket.pairs.empty(); });
        parallel_for(context, std::ssize(buckets_), [&](Index b) {
            std::vector<Pair>& pairs = buckets_[b].pairs;
            std::ranges::stable_sort(pairs, {}, &Pair::delta);
            buckets_[b].has_ties =
                std::ranges::adjacent_find(pairs, {}, &Pair::delta) != pairs.end();
        });
        for (Bucket& bucket : buckets_)
            bucket.start = std::exchange(count_, count_ + std::ssize(bucket.pairs));
    }

    /// Sets the lower triangle of `targets` to the dissimilarities, with a weighted mean square
    /// of 1.
    void start(SymmetricTiles& targets, const Context& context) const {
        const auto total = [&](auto term) {
            return parallel_sum(context, std::ssize(buckets_), 1, [&](Range one) {
                double sum = 0;
                for (const Pair& pair : buckets_[one.begin].pairs) sum += pair.weight * term(pair);
                return sum;
            });
        };
        const double squares = total([](const Pair& pair) { return square(pair.delta); });
        const double scale =
            squares > 0 ? std::sqrt(total([](const Pair&) { return 1; }) / squares) : 0;
        parallel_for(context, std::ssize(buckets_), [&](Index b) {
            for (const Pair& pair : buckets_[b].pairs) targets(pair.i, pair.j) = scale * pair.delta;
        });
    }

    /// Sets it to the fit to the distances of `y`, scaled likewise, or the map would shrink away.
    void update(const Rows& y, SymmetricTiles& targets, const Context& context) {
        scratch_.run(context, std::ssize(buckets_),
                     [&](Index b, auto& scratch) { pool_bucket(buckets_[b], y, scratch); });
        pools_.clear();
        for (const Bucket& bucket : buckets_) {
            context.poll();
            for (const Pool& pool : bucket.pools) absorb(pools_, pool);
        }
        double squares = 0;
        double weight = 0;
        for (const Pool& pool : pools_) {
            squares += pool.sum * pool.mean();
            weight += pool.weight;
        }
        weight_ = weight;
        scale_ = squares > 0 ? std::sqrt(weight / squares) : 0;
        parallel_for(context, std::ssize(buckets_), [&](Index b) {
            const Bucket& bucket = buckets_[b];
            auto pool = pool_at(bucket.start);
            for (Index p = 0, count = std::ssize(bucket.pairs); p < count; ++pool)
                for (const double value = scale_ * pool->mean();
                     p < std::min(count, pool->end - bucket.start); ++p)
                    targets(bucket.pairs[p].i, bucket.pairs[p].j) = value;
        });
    }

    /// The stress against the last fit itself, from the `stress` against the scaled fit t = s f.
    /// The fit f is a projection of the distances, so the two differ by |t - f|^2.
    double unscaled_stress(double stress) const {
        return scale_ > 0 ? std::max(stress - weight_ * square(1 - 1 / scale_), 0.0) : 0;
    }

    /// The last fit as a function of the dissimilarity, sampled at even ranks.
    MonotoneMap map() const {
        std::vector<double> from, to;
        // Each step between knots then spans a thousandth of the pairs.
        constexpr Index most_knots = 1024;
        const Index samples = std::min(count_, most_knots);
        for (Index s = 0, repeats = 0; s < samples; ++s) {
            const Index rank = s * (count_ - 1) / std::max<Index>(1, samples - 1);
            const Bucket& bucket = std::ranges::upper_bound(buckets_, rank, {}, &Bucket::start)[-1];
            const double delta = bucket.pairs[rank - bucket.start].delta;
            if (from.empty() || delta > from.back()) {
                from.push_back(delta);
                to.push_back(0);
                repeats = 0;
            }
            to.back() += (scale_ * pool_at(rank)->mean() - to.back()) / double(++repeats);
        }
        return {Vector::Map(from.data(), std::ssize(from)), Vector::Map(to.data(), std::ssize(to))};
    }

private:
    struct Pair {
        double delta, weight;
        Id i, j;
    };
    struct Bucket {
        std::vector<Pair> pairs;
        std::vector<Pool> pools;
        Index start = 0;
        bool has_ties = false;
    };
    struct Scratch {
        std::vector<Pool> values;
        std::vector<std::pair<double, Pair>> tied;
    };

    /// Quantiles of a sample of the dissimilarities.
    static std::vector<double> bucket_borders(const SymmetricTiles& delta) {
        // A bucket stays in the second-level cache, and a thousand rows have tasks for 64 threads.
        constexpr Index pairs_per_bucket = 7680;
        // With one draw each, the largest bucket would be five times the mean.
        constexpr Index draws_per_bucket = 32;
        const Index n = delta.size();
        std::vector<double> borders(n * n / 2 / pairs_per_bucket);
        std::vector<double> sample((borders.size() + 1) * draws_per_bucket);
        Random random;
        for (double& value : sample) {
            const Index row = Index(random.uniform() * double(n));
            value = delta(row, Index(random.uniform() * double(n)));
        }
        std::ranges::sort(sample);
        for (Index b = 0; b < std::ssize(borders); ++b)
            borders[b] = sample[(b + 1) * draws_per_bucket];
        return borders;
    }

    /// Fills the buckets in the order of the rows. Bands of rows count their pairs first, and then
    /// know where to write them.
    void deal(const SymmetricTiles& delta, const SymmetricTiles* weights,
              const std::vector<double>& borders, const Context& context) {
        const Index n = delta.size();
        const Index height = std::max(long_rows_per_task, ceil_div(n, most_partial_results));
        Matrix<Index> next = Matrix<Index>::Zero(ceil_div(n, height), std::ssize(borders) + 1);
        const auto for_each_pair = [&](auto visit) {
            parallel_ranges(context, n, height, [&](Range rows) {
                for (Id i = Id(rows.begin); i < rows.end; ++i)
                    for (Id j = 0; j < i; ++j)
                        if (const Pair pair{delta(i, j), weights ? (*weights)(i, j) : 1, i, j};
                            pair.weight > 0) {
                            const Index bucket = rank_among(borders, pair.delta);
                            visit(pair, bucket, next(rows.begin / height, bucket)++);
                        }
            });
        };
        for_each_pair([](const Pair&, Index, Index) {});
        buckets_.resize(next.cols());
        parallel_for(context, next.cols(), [&](Index bucket) {
            Index total = 0;
            for (Index& count : next.col(bucket)) count = std::exchange(total, total + count);
            buckets_[bucket].pairs.resize(total);
        });
        for_each_pair([&](const Pair& pair, Index bucket, Index place) {
            buckets_[bucket].pairs[place] = pair;
        });
    }

    /// A binary search without branches.
    static Index rank_among(const std::vector<double>& sorted, double value) {
        Index first = 0;
        for (Index count = std::ssize(sorted); count > 0; count /= 2)
            first += (sorted[first + count / 2] < value) * (count - count / 2);
        return first;
    }

    std::vector<Pool>::const_iterator pool_at(Index rank) const {
        return std::ranges::upper_bound(pools_, rank, {}, &Pool::end);
    }

    static LOWDIM_INLINE double distance(const Pair& pair, ConstView y) {
        const double* const a = y.row(pair.i);
        const double* const b = y.row(pair.j);
        if (y.cols == 2) return std::sqrt(square(a[0] - b[0]) + square(a[1] - b[1]));
        double squared = 0;
        for (Index c = 0; c < y.cols; ++c) squared += square(a[c] - b[c]);
        return std::sqrt(squared);
    }

    /// The best order within a tie is that of the distances.
    static void sort_ties(std::vector<Pair>& pairs, ConstView y,
                          std::vector<std::pair<double, Pair>>& tied) {
        for (Index first = 0, last = 0; first < std::ssize(pairs); first = last) {
            tied.clear();
            for (; last < std::ssize(pairs) && pairs[last].delta == pairs[first].delta; ++last)
                tied.emplace_back(distance(pairs[last], y), pairs[last]);
            if (tied.size() == 1) continue;
            std::ranges::stable_sort(tied, {}, &std::pair<double, Pair>::first);
            for (Index p = first; p < last; ++p) pairs[p] = tied[p - first].second;
        }
    }

    void pool_bucket(Bucket& bucket, const ConstView y, Scratch& scratch) const {
        if (bucket.has_ties && ties_ == Ties::primary) sort_ties(bucket.pairs, y, scratch.tied);
        const Pair* const pairs = bucket.pairs.data();
        const Index count = std::ssize(bucket.pairs);
        scratch.values.resize(count);
        Pool* const values = scratch.values.data();
        for (Index p = 0, start = bucket.start; p < count; ++p)
            values[p] = {pairs[p].weight * distance(pairs[p], y), pairs[p].weight, start + p + 1};
        if (bucket.has_ties && ties_ == Ties::secondary)
            merge_runs(scratch.values, [pairs](Index p, const Pool&, const Pool&) {
                return pairs[p].delta == pairs[p - 1].delta;
            });
        pool_violators(scratch.values, bucket.pools);
    }

    Ties ties_;
    std::vector<Bucket> buckets_;
    std::vector<Pool> pools_;
    PerThread<Scratch> scratch_;
    Index count_ = 0;
    double scale_ = 1;
    double weight_ = 0;
};

}  // namespace lowdim::detail
