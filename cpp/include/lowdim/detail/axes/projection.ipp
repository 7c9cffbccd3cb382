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

/// The order of the sum depends on neither address, as Eigen's would.
LOWDIM_INLINE double dot_product(const double* a, const double* b, Index count) {
    constexpr int chains = 4;
    constexpr int lanes = Doubles::size;
    Doubles sums[chains] = {0.0, 0.0, 0.0, 0.0};
    Index j = 0;
    for (; j + chains * lanes <= count; j += chains * lanes) {
        LOWDIM_UNROLL for (int c = 0; c < chains; ++c) {
            sums[c] =
                fma(Doubles::load(a + j + c * lanes), Doubles::load(b + j + c * lanes), sums[c]);
        }
    }
    double sum = ((sums[0] + sums[1]) + (sums[2] + sums[3])).sum();
    for (; j < count; ++j) sum += a[j] * b[j];
    return sum;
}

LOWDIM_DEFINE Rows project_few(const Data& x, const Vector& mean, const Data& axes,
                               const Context& context) {
    // Converted axes stay in the first-level cache, and the rows that meet them in the second.
    constexpr Index width = 1024;
    constexpr Index height = 4;
    const Index m = x.rows();
    const Index k = axes.rows();
    const Index parts = ceil_div(x.cols(), width);
    Rows sums(parts * m, k);
    const bool is_small = m * k * x.cols() < least_parallel_work;
    parallel_for(is_small ? context.single_threaded() : context, parts, [&](Index part) {
        const Range cols = piece(part, width, x.cols());
        Rows centred(m, cols.size());
        x.read({0, m}, cols, View<double>(centred), mean.data());
        Buffer<double> scratch;
        for (Index top = 0; top < k; top += height) {
            const ConstView block = axes.block({top, std::min(top + height, k)}, cols, scratch);
            for (Index c = 0; c < block.rows; ++c)
                for (Index i = 0; i < m; ++i)
                    sums(part * m + i, top + c) =
                        dot_product(&centred(i, 0), block.row(c), block.cols);
        }
    });
    for (Index part = 1; part < parts; ++part) sums.topRows(m) += sums.middleRows(part * m, m);
    return sums.topRows(m);
}

}  // namespace lowdim::detail
