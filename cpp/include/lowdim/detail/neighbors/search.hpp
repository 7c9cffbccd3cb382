// Nearest-neighbour and radius search: the choice of algorithm for the metric and the data.
#pragma once

#include "lowdim/detail/neighbors/index_parts.hpp"

namespace lowdim::detail {

/// Past this many columns a k-d tree prunes too little to beat matrix products.
inline constexpr Index tree_dimensions = 8;
/// The same for the metrics whose other way is to measure every pair.
inline constexpr Index tree_dimensions_without_products = 16;

/// As `find_neighbors`, by squared Euclidean distance whatever the index's metric.
void search_squared(const Search& search, Neighborhood wanted, const NeighborSink& sink,
                    const Context& context);

/// Exactly, whatever the index asks for.
void find_exactly(const Search& search, Neighborhood wanted, const NeighborSink& sink,
                  const Context& context);

void find_neighbors(const Search& search, Neighborhood wanted, const NeighborSink& sink,
                    const Context& context);

void check_neighborhood(const Search& search, Neighborhood wanted, bool by_count);

/// Finds `k` for each sought row. A sparse precomputed row can have too few, which is an error.
void find_all(const Search& search, Index k, const NeighborSink& sink, const Context& context);

Neighbors nearest_neighbors(const Search& search, Index k, const Context& context);

/// The `k` nearest as lists. A training row is the first of its own.
Sparse nearest_lists(const Search& search, Index k, const Context& context);

/// A row per sought row, with the distance to each of its neighbours, nearest first.
/// A sparse precomputed row with fewer than k entries gives those it has.
Sparse neighbor_lists(const Search& search, Neighborhood wanted, const Context& context);

}  // namespace lowdim::detail
