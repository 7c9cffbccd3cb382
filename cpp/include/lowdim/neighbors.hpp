// Neighbour search.
#pragma once

#include "lowdim/pairwise.hpp"

namespace lowdim {
namespace detail {
struct IndexParts;
}

/// Each row's nearest training rows, by ascending distance. Ties go to the lower index.
struct Neighbors {
    Matrix<Id> indices;
    Rows distances;
};

/// Which training rows count as a row's neighbours: the nearest `k`, or all within `radius`.
struct Neighborhood {
    Index k = std::numeric_limits<Id>::max();
    double radius = detail::infinity;
    /// Whether they must come nearest first.
    bool sorted = true;
};

enum class NeighborSearch {
    exact,
    /// Finds 98% or more of the k nearest, with their true distances. It is exact where that is as
    /// fast, within a radius, and under metrics that are not Euclidean, scaled or angular.
    approximate,
};

/// Some rows and a metric, with the structure that searches among them: a k-d tree, blocks for
/// matrix products, or a graph. The first query that needs one builds it, and later ones reuse it.
/// Copies share everything, and any number of threads may query one index at once.
class NeighborIndex {
public:
    /// Keeps a copy of `rows`, unless they are `borrowed`.
    explicit NeighborIndex(const Data& rows, Metric metric = {},
                           NeighborSearch search = NeighborSearch::exact);
    NeighborIndex() : NeighborIndex(Data()) {}
    /// `built`, over another copy of the same rows.
    NeighborIndex(const NeighborIndex& built, const Data& same_rows, const Context& context = {});

    const Data& rows() const { return rows_; }
    const Metric& metric() const { return metric_; }
    NeighborSearch search() const { return search_; }

    /// Throws unless the metric can measure the rows. Every query begins with this, and only the
    /// first pays for it.
    void check(const Context& context = {}, const char* name = "X") const;

    /// The `k` nearest other rows of each row. A row's duplicates count, but the row itself does
    /// not.
    Neighbors nearest(Index k, const Context& context = {}) const;
    /// The `k` nearest rows for each of the `queries`.
    Neighbors nearest(const Data& queries, Index k, const Context& context = {}) const;

    /// The share of the true neighbours that `nearest(k)` finds, measured on a sample of the rows.
    double recall(Index k, const Context& context = {}) const;
    /// The same for queries that are like the rows, but not among them.
    double query_recall(Index k, const Context& context = {}) const;

    /// The graph from each row to its `k` nearest rows, of which the first is itself. It holds
    /// their distances, nearest first.
    Sparse nearest_graph(Index k, const Context& context = {}) const;
    /// The same from each of the `queries`. If they are the index's own rows, it is that graph.
    Sparse nearest_graph(const Data& queries, Index k, const Context& context = {}) const;

    /// For each row, the other rows no further than `radius`, nearest first.
    Sparse within(double radius, const Context& context = {}) const;
    /// For each of the `queries`, the rows no further than `radius`, nearest first.
    Sparse within(const Data& queries, double radius, const Context& context = {}) const;

    /// For the core.
    detail::IndexParts& parts() const { return *parts_; }

private:
    Data rows_;
    Metric metric_;
    NeighborSearch search_;
    std::shared_ptr<detail::IndexParts> parts_;
};

/// The `k` nearest other rows of each row of `x`. These four functions search once, and keep
/// nothing.
Neighbors knn(const Data& x, Index k, const Metric& metric = {}, const Context& context = {});

/// The `k` nearest rows of `x` for each of the `queries`.
Neighbors knn(const Data& x, const Data& queries, Index k, const Metric& metric = {},
              const Context& context = {});

/// For each row of `x`, the other rows no further than `radius`, nearest first.
Sparse radius_neighbors(const Data& x, double radius, const Metric& metric = {},
                        const Context& context = {});

/// For each of the `queries`, the rows of `x` no further than `radius`, nearest first.
Sparse radius_neighbors(const Data& x, const Data& queries, double radius,
                        const Metric& metric = {}, const Context& context = {});

}  // namespace lowdim

#ifndef LOWDIM_COMPILED
#include "lowdim/detail/neighbors/all.ipp"
#endif
