// Blocked Floyd-Warshall on one triangle: matrix products in which + is min and * is +.
#pragma once

#include "lowdim/detail/pairwise/symmetric_tiles.hpp"

namespace lowdim::detail {

/// Replaces edge lengths (infinity for none, zero on the diagonal) by shortest distances.
/// Each round admits one block K of intermediate vertices: D = min(D, P P^T), where P = D[:, K]
/// D[K, K]. It skips the blocks that no path joins to K yet. If the vertices are numbered as a
/// front advances through a sheet, that leaves about a third of the work.
void floyd_warshall(SymmetricTiles& d, const Context& context);

}  // namespace lowdim::detail
