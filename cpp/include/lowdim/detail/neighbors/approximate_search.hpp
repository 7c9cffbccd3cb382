// Approximate neighbours, by walks on a graph of the rows. The distances that it reports are true.
#pragma once

#include "lowdim/detail/neighbors/index_parts.hpp"

namespace lowdim::detail {

/// Whether the index asks for an approximate search, and its rows and its metric can gain from one.
bool may_approximate(const NeighborIndex& index);

/// As `find_neighbors`, for such an index.
void search_approximately(const Search& search, Index k, const NeighborSink& sink,
                          const Context& context);

/// The share of the true `k` nearest that this finds, for the index's own rows or for new ones.
double sampled_recall(const NeighborIndex& index, Index k, bool for_queries,
                      const Context& context);

}  // namespace lowdim::detail
