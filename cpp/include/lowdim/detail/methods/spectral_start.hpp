// A start for a map, from its graph alone.
#pragma once

#include "lowdim/detail/graph/coarsening.hpp"
#include "lowdim/detail/spectral/laplacian.hpp"

namespace lowdim::detail {

/// For a method that makes another's start: its phases and its warnings are not the caller's.
inline Context without_phases(const Context& outer) {
    return {outer.threads, [outer](const Progress&) {
                outer.poll();
                return true;
            }};
}

/// The slowest modes of each piece. The largest is in the middle, and the others lie around it as a
/// sunflower's seeds do, each with an area that follows its size.
inline Rows spectral_start(const GraphLevel& level, Index dims, const Context& context) {
    constexpr double tolerance = 1e-4;  // the descent moves them further than that
    constexpr double golden_angle = 2.399963229728653;
    const Vector degrees = degrees_of(level.graph, context);
    std::vector<std::pair<double, GraphPiece>> pieces;
    for (GraphPiece& piece : slowest_modes(level.graph, degrees, degrees, dims, tolerance, context))
        pieces.emplace_back(level.sizes(piece.members).sum(), std::move(piece));
    std::ranges::stable_sort(pieces, std::greater(), [](const auto& piece) { return piece.first; });
    Rows start = zeros<Rows>(level.graph.rows(), dims);
    double inside = 0;
    for (double angle = 0; const auto& [size, piece] : pieces) {
        const Columns& modes = piece.modes.vectors;
        // A disc's deviation along an axis is half its radius. Weakly tied groups would lie far
        // out.
        for (Index c = 0; c < piece.modes.values.size(); ++c)
            start(piece.members, c) =
                std::sqrt(size) * (std::sqrt(piece.mass) / 2 * modes.col(c).array()).tanh();
        const double radius = inside > 0 ? std::sqrt(inside) + std::sqrt(size) : 0;
        const Eigen::Vector2d centre(radius * std::cos(angle), radius * std::sin(angle));
        for (const Id member : piece.members)
            for (Index c = 0; c < std::min<Index>(dims, 2); ++c) start(member, c) += centre[c];
        inside += size;
        angle += golden_angle;
    }
    return start;
}

}  // namespace lowdim::detail
