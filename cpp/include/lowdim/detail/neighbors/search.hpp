// Exact nearest-neighbour and radius search: the choice of algorithm for the metric and the data.
#pragma once

#include "lowdim/detail/neighbors/nearest.hpp"
#include "lowdim/detail/pairwise/metrics.hpp"

namespace lowdim::detail {

/// Past this many columns a k-d tree prunes too little to beat matrix products.
inline constexpr Index tree_dimensions = 8;

void search_squared(const Search& search, Neighborhood wanted, const NeighborSink& sink,
                    const Context& context);

void find_neighbors(const Search& search, Neighborhood wanted, const Metric& metric,
                    const NeighborSink& sink, const Context& context);

void check_neighborhood(const Search& search, Neighborhood wanted, bool by_count);

/// Checks the values and widths of a search's data. The functions on a `Search` expect this done.
Search checked_search(const Data& x, const Data* queries, const Metric& metric,
                      const Context& context);

Neighbors nearest_neighbors(const Search& search, Index k, const Metric& metric,
                            const Context& context);

/// A row per sought row, with the distance to each of its neighbours, nearest first.
/// A sparse precomputed row with fewer than k entries gives those it has.
Sparse neighbor_lists(const Search& search, Neighborhood wanted, const Metric& metric,
                      const Context& context);

}  // namespace lowdim::detail
