// The slowest modes of a weighted graph, piece by piece: L f = lambda M f, for its Laplacian L and
// a diagonal M of masses.
#pragma once

#include "lowdim/linalg.hpp"

namespace lowdim::detail {

struct GraphPiece {
    std::vector<Id> members;  ///< Ascending.
    double mass = 0;
    /// Ascending, without the constant vector, and with f^T M f = 1. A small piece has fewer.
    Eigenpairs modes = {};
};

/// The connected pieces, by falling size, with up to `k` modes each. The weights `w` are symmetric
/// and not negative, and their diagonal is ignored. `degrees` are the sums of their rows. Only a
/// vertex without edges may have no mass.
std::vector<GraphPiece> slowest_modes(const Data& w, const Vector& degrees, const Vector& masses,
                                      Index k, double tolerance, const Context& context);

}  // namespace lowdim::detail
