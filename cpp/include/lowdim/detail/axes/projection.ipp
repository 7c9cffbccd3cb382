// The definitions for projection.hpp.
#pragma once

#include "lowdim/detail/axes/projection.hpp"
#include "lowdim/detail/sparse/product.hpp"
#include "lowdim/detail/support/columns.hpp"

namespace lowdim::detail {

template <class T, class Working>
Matrix<T> project(const Data& x, const Vector& mean, const Rows& weights, const Context& context) {
    if (x.sparse()) {
        Rows result = product(*x.sparse(), weights, context);
        result.rowwise() -= product(mean.transpose(), weights, context).row(0);
        return result.cast<T>();
    }
    auto result = uninitialized<Matrix<T>>(x.rows(), weights.cols());
    if (weights.cols() == 0) return result;
    const std::vector<Range> runs = nonzero_runs(weights.cwiseAbs().rowwise().maxCoeff());
    const Matrix<Working> used =
        weights(indices_in(runs), Eigen::seqN(0, weights.cols())).cast<Working>();
    const PackedFactor<Working> factor(used);
    // A tile stays in the second-level cache, unless it would be too short to repay reading W.
    constexpr Index tile_values = 30'000;
    constexpr Index shortest_tile = 36;
    constexpr Index tallest_tile = 1536;
    const Index height = std::clamp<Index>(round_up(tile_values / (used.rows() + 1), block_rows),
                                           shortest_tile, tallest_tile);
    struct Scratch {
        Buffer<Working> tile, image;
    };
    parallel_ranges<Scratch>(
        context.main_loop(), x.rows(), height, [&](Range rows, Scratch& scratch) {
            const View<Working> tile = scratch.tile.shaped(rows.size(), used.rows());
            const View<Working> image = scratch.image.shaped(rows.size(), used.cols());
            x.read(rows, runs, tile, mean.data());
            factor.multiply(tile, image);
            std::transform(image.data, image.row(rows.size()), &result(rows.begin, 0),
                           [](Working v) { return T(v); });
        });
    return result;
}

}  // namespace lowdim::detail
