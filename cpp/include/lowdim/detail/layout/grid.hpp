// Maps of the pieces of a graph say nothing of where the pieces lie, so they are only kept from
// overlapping.
#pragma once

#include "lowdim/detail/support/require.hpp"
#include "lowdim/types.hpp"

namespace lowdim::detail {

/// The centres of `count` cells for the pieces whose `points` each lie about the origin.
inline Rows grid_cells(Index count, const Rows& points) {
    constexpr double spacing = 2.5;  // twice a piece's reach, and a gap
    const double reach = points.cwiseAbs().maxCoeff();
    const double cell = reach > 0 ? spacing * reach : 1;
    const Index across = points.cols() == 1 ? count : Index(std::ceil(std::sqrt(double(count))));
    Rows centres = Rows::Zero(count, points.cols());
    for (Index i = 0; i < count; ++i) {
        centres(i, 0) = cell * double(i % across);
        if (points.cols() > 1) centres(i, 1) = cell * double(i / across);
    }
    return centres;
}

inline std::string pieces_sentence(Index count) {
    return message("The neighbors graph has ", count,
                   " connected components. Each was embedded alone, so their relative positions "
                   "mean nothing; more neighbors may join them.");
}

}  // namespace lowdim::detail
