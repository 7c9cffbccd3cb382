// Dijkstra's algorithm on a radix heap.
#pragma once

#include <array>
#include <bit>

#include "lowdim/support/simd.hpp"
#include "lowdim/support/sparse.hpp"

namespace lowdim {

/// Distances that are not negative order as their bits do, and never fall below the last one taken.
/// Bucket b holds those whose highest bit that differs from that one's is bit b - 1.
class Dijkstra {
public:
    void reset(SparseView graph) {
        graph_ = graph, last_ = 0, filled_ = 0;
        distances_.assign(graph.rows, infinity);
    }

    /// Lets the source reach `vertex` at `distance`.
    LOWDIM_INLINE void offer(Id vertex, double distance) {
        if (distance < distances_[vertex]) file({key_of(distances_[vertex] = distance), vertex});
    }

    /// The distance of every vertex.
    const std::vector<double>& run() {
        while (!buckets_[0].empty() || refill()) {
            const Entry entry = buckets_[0].back();
            buckets_[0].pop_back();
            const double distance = distances_[entry.vertex];
            if (key_of(distance) != entry.key) continue;
            for (Index e = graph_.starts[entry.vertex], last = graph_.starts[entry.vertex + 1];
                 e < last; ++e)
                offer(graph_.indices[e], distance + graph_.values[e]);
        }
        return distances_;
    }

private:
    struct Entry {
        std::uint64_t key;
        Id vertex;
    };

    static std::uint64_t key_of(double distance) {
        return std::bit_cast<std::uint64_t>(std::abs(distance));
    }

    LOWDIM_INLINE void file(Entry entry) {
        const auto bucket = std::bit_width(entry.key ^ last_);
        buckets_[bucket].push_back(entry);
        filled_ |= std::uint64_t(1) << bucket;
    }

    /// Spreads the lowest bucket over those below it, around its least entry.
    bool refill() {
        if ((filled_ &= ~std::uint64_t(1)) == 0) return false;
        std::vector<Entry>& lowest = buckets_[std::countr_zero(filled_)];
        filled_ &= filled_ - 1;
        last_ = lowest[0].key;
        for (const Entry entry : lowest) last_ = std::min(last_, entry.key);
        for (const Entry entry : lowest) {
            if (lowest.size() < 32) {
                const Index first = graph_.starts[entry.vertex];
                prefetch(graph_.indices + first), prefetch(graph_.values + first);
            }
            file(entry);
        }
        lowest.clear();
        return true;
    }

    SparseView graph_;
    std::vector<double> distances_;
    std::array<std::vector<Entry>, 64> buckets_;
    std::uint64_t last_ = 0, filled_ = 0;
};

}  // namespace lowdim
