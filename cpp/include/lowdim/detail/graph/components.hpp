// The connected components of a graph, and joining them.
#pragma once

#include "lowdim/pairwise.hpp"

namespace lowdim::detail {

struct Components {
    Index count = 0;
    std::vector<Id> labels;  ///< Numbered in the order of their first vertices.
};

/// Disjoint sets, each named by its lowest member.
class UnionFind {
public:
    explicit UnionFind(Index n) : parent_(identity_order(n)) {}

    void join(Id a, Id b) {
        a = find(a);
        b = find(b);
        parent_[std::max(a, b)] = std::min(a, b);
    }
    Components components() {
        Components result{0, std::vector<Id>(parent_.size())};
        for (Id v = 0; v < std::ssize(parent_); ++v)
            result.labels[v] = find(v) == v ? Id(result.count++) : result.labels[find(v)];
        return result;
    }

    Id find(Id v) {
        while (parent_[v] != v) v = parent_[v] = parent_[parent_[v]];
        return v;
    }

private:
    std::vector<Id> parent_;
};

Components connected_components(SparseView graph);

/// The graph with an edge added between the closest points of each two components.
Sparse joined_at_closest_points(SparseView graph, const Components& parts, const Data& x,
                                const Metric& metric, const Context& context);

}  // namespace lowdim::detail
