// Approximate neighbours for very many rows. Each row searches only the blocks whose centres are
// nearest to it; exact answers for a sample say how many blocks that must be.
#pragma once

#include "lowdim/neighbors.hpp"

namespace lowdim::detail {

struct ApproximateNeighbors : Neighbors {
    /// The share of the true neighbours that were found, on a sample that set nothing.
    double recall = 1;
};

/// Each row's `k` nearest other rows, aiming to find 97% of the true ones. The search is exact
/// where that is as fast, and for metrics that have no Euclidean form.
ApproximateNeighbors approximate_neighbors(const NeighborIndex& index, Index k,
                                           const Context& context);

}  // namespace lowdim::detail
