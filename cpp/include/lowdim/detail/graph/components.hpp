// The connected components of a graph, and joining them.
#pragma once

#include <atomic>

#include "lowdim/pairwise.hpp"

namespace lowdim::detail {

struct Components {
    Index count = 0;
    std::vector<Id> labels;  ///< Numbered in the order of their first vertices.
};

/// Disjoint sets, each named by its lowest member. Threads may join them at once: a parent only
/// ever changes to a lower member of the same set, so a stale one still leads the right way.
class UnionFind {
public:
    explicit UnionFind(Index n) : parent_(n) {
        for (Id v = 0; v < n; ++v) parent_[v].store(v, relaxed);
    }

    void join(Id a, Id b) {
        for (;;) {
            a = find(a);
            b = find(b);
            Id root = std::max(a, b);
            if (a == b || parent_[root].compare_exchange_weak(root, std::min(a, b), relaxed))
                return;
        }
    }
    Components components() {
        Components result{0, std::vector<Id>(parent_.size())};
        for (Id v = 0; v < std::ssize(parent_); ++v)
            result.labels[v] = find(v) == v ? Id(result.count++) : result.labels[find(v)];
        return result;
    }

    Id find(Id v) {
        for (;;) {
            const Id parent = parent_[v].load(relaxed);
            const Id above = parent_[parent].load(relaxed);
            if (above == parent) return parent;
            parent_[v].store(above, relaxed);
            v = above;
        }
    }

private:
    static constexpr std::memory_order relaxed = std::memory_order_relaxed;
    std::vector<std::atomic<Id>> parent_;
};

Components connected_components(SparseView graph, const Context& context);

/// The graph with an edge added between the closest points of each two components.
Sparse joined_at_closest_points(SparseView graph, const Components& parts, const Data& x,
                                const Metric& metric, const Context& context);

}  // namespace lowdim::detail
