// Shortest paths from one source: Dijkstra's algorithm on a radix heap.
#pragma once

#include <array>
#include <bit>

#include "lowdim/data.hpp"
#include "lowdim/detail/support/simd.hpp"

namespace lowdim::detail {

/// A vertex's key is its distance in whole `step`s, so that a batch of vertices comes due together
/// and their edges can be fetched ahead. One that then improves is simply taken again
/// (delta-stepping). With a step of zero, the key is the distance's bits and each is taken once.
class Dijkstra {
public:
    /// About half the typical edge: wider steps make larger batches, but more repeats.
    static double step_for(SparseView graph) {
        std::vector<double> sample;
        constexpr Index sample_size = 255;
        for (Index e = 0; e < graph.entries(); e += 1 + graph.entries() / sample_size)
            sample.push_back(graph.values[e]);
        std::ranges::sort(sample);
        return sample.empty() ? 0 : sample[sample.size() / 2] / 2;
    }

    struct Seed {
        double distance;
        Id vertex;
    };

    /// The distance of every vertex from a source that enters the graph at the `seeds`.
    const std::vector<double>& run(SparseView graph, std::span<const Seed> seeds, double step) {
        graph_ = graph;
        rate_ = step > tiny ? 1 / step : 0;
        last_ = 0;
        filled_ = 0;
        distances_.assign(graph.rows, infinity);
        for (std::vector<Seed>& bucket : buckets_) bucket.clear();
        for (const Seed seed : seeds)
            if (seed.distance < distances_[seed.vertex]) {
                distances_[seed.vertex] = std::abs(seed.distance);
                file(seed);
            }
        for (Index taken = 0; !buckets_[0].empty() || refill(); batch_.clear()) {
            batch_.swap(buckets_[0]);
            // Regions whose edges are far shorter than the step would repeat without end.
            constexpr Index most_repeats = 8;
            if (rate_ > 0 && (taken += std::ssize(batch_)) > most_repeats * graph.rows) {
                batch_.clear();
                return run(graph, seeds, 0);
            }
            take_batch();
        }
        return distances_;
    }

private:
    std::uint64_t key_of(double distance) const {
        constexpr double largest_key = 4e18;  // below 2^63
        return rate_ > 0 ? std::uint64_t(std::int64_t(std::min(distance * rate_, largest_key)))
                         : std::bit_cast<std::uint64_t>(std::abs(distance));
    }

    /// Keys never fall below `last_`. Bucket b holds those that first differ from it in bit b - 1.
    LOWDIM_INLINE void file(Seed entry) {
        const auto bucket = std::bit_width(key_of(entry.distance) ^ last_);
        buckets_[bucket].push_back(entry);
        filled_ |= std::uint64_t(1) << bucket;
    }

    /// Spreads the lowest bucket over those below it, around its least entry.
    bool refill() {
        if ((filled_ &= ~std::uint64_t(1)) == 0) return false;
        std::vector<Seed>& lowest = buckets_[std::countr_zero(filled_)];
        filled_ &= filled_ - 1;
        last_ = key_of(std::ranges::min(lowest, {}, &Seed::distance).distance);
        for (const Seed entry : lowest) file(entry);
        lowest.clear();
        return true;
    }

    /// Entries that have been overtaken are dropped first, and no step below has a branch to miss.
    void take_batch() {
        double* const distances = distances_.data();
        Index count = 0;
        for (const Seed entry : batch_) {
            prefetch(graph_.starts + entry.vertex);
            batch_[count] = entry;
            count += entry.distance == distances[entry.vertex];
        }
        Index found = 0;
        for (Index i = 0; i < count; ++i) {
            // Far enough ahead to hide a miss; two cache lines of each array hold a usual vertex's
            // edges.
            constexpr Index lookahead = 8;
            constexpr Index usual_edges = 12;
            const Index ahead = graph_.starts[batch_[std::min(i + lookahead, count - 1)].vertex];
            prefetch(graph_.indices + ahead);
            prefetch(graph_.indices + ahead + usual_edges - 1);
            prefetch(graph_.values + ahead);
            prefetch(graph_.values + ahead + usual_edges - 1);
            const Index first = graph_.starts[batch_[i].vertex];
            const Index last = graph_.starts[batch_[i].vertex + 1];
            if (found + last - first > std::ssize(improved_))
                improved_.resize(2 * (found + last - first));
            Id* const improved = improved_.data();
            const double own = distances[batch_[i].vertex];
            for (Index e = first; e < last; ++e) {
                const Id other = improved[found] = graph_.indices[e];
                const double through = own + graph_.values[e];
                const double before = distances[other];
                distances[other] = std::min(before, through);
                found += through < before;
            }
        }
        // A vertex that improved twice is filed once: its sign marks it meanwhile.
        count = 0;
        for (Index i = 0; i < found; ++i) {
            double& distance = distances[improved_[count] = improved_[i]];
            count += !std::signbit(distance);
            distance = -std::abs(distance);
        }
        for (const Id vertex : std::span(improved_).first(count))
            file({distances[vertex] = -distances[vertex], vertex});
    }

    SparseView graph_;
    std::vector<double> distances_;
    std::array<std::vector<Seed>, 64> buckets_;
    std::vector<Seed> batch_;
    std::vector<Id> improved_;
    double rate_ = 0;
    std::uint64_t last_ = 0;
    std::uint64_t filled_ = 0;
};

}  // namespace lowdim::detail
