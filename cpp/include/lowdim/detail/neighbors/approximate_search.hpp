// Approximate neighbours, by walks on a graph of the rows. The distances that it reports are true.
#pragma once

#include "lowdim/detail/neighbors/index_parts.hpp"

namespace lowdim::detail {

/// Whether the index asks for an approximate search, and its rows and its metric can gain from one.
bool may_approximate(const NeighborIndex& index);

/// As `find_neighbors`, with the copies and the rows without a direction set aside meanwhile. The
/// approximate `way` is for such an index. The exact one lets a search under the cosine keep its
/// trees and blocks, which a row without a direction would stop.
void search_distinct_rows(const Search& search, Index k, NeighborSearch way,
                          const NeighborSink& sink, const Context& context);

/// The share of the true `k` nearest that this finds, for the index's own rows or for new ones.
double sampled_recall(const NeighborIndex& index, Index k, bool for_queries,
                      const Context& context);

}  // namespace lowdim::detail
