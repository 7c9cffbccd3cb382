// Neighbour graphs and exact shortest paths.
#pragma once

#include "lowdim/neighbors.hpp"

namespace lowdim {

/// The undirected graph that joins each row of `x` to its neighbours, with distances as lengths.
Sparse neighbor_graph(const Data& x, Neighborhood wanted, const Metric& metric = {},
                      const Context& context = {});

enum class PathMethod {
    automatic,  ///< Floyd-Warshall on dense graphs, vectorised label correction on sparse ones.
    floyd_warshall,  ///< n^3 work, whatever the edges.
    dijkstra,
};

struct PathOptions {
    /// The vertices to start from, one per row of the result; all of them by default.
    std::optional<std::vector<Index>> sources = {};
    /// Count edges instead of adding their lengths.
    bool unweighted = false;
    PathMethod method = PathMethod::automatic;
};

/// Shortest distances in the graph whose stored entries are its edges, each usable both ways.
/// Unreachable vertices are at infinity.
template <class T = double>
Matrix<T> shortest_paths(SparseView edges, const PathOptions& options = {},
                         const Context& context = {});

}  // namespace lowdim

#ifndef LOWDIM_COMPILED
#include "lowdim/detail/graph/all.ipp"
#endif
