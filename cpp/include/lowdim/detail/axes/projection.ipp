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
        if constexpr (std::is_same_v<T, double>)
            return result;
        else
            return result.cast<T>();
    }
    auto result = uninitialized<Matrix<T>>(x.rows(), weights.cols());
    if (weights.cols() == 0) return result;
    const Index grain = grain_for(2 * weights.cols());
    Vector largest(weights.rows());
    parallel_ranges(context, weights.rows(), grain, [&](Range rows) {
        for (Index j = rows.begin; j < rows.end; ++j)
            largest[j] = weights.row(j).cwiseAbs().maxCoeff();
    });
    const std::vector<Range> runs = nonzero_runs(largest);
    const std::vector<Index> weighted = indices_in(runs);
    auto used = uninitialized<Matrix<Working>>(std::ssize(weighted), weights.cols());
    parallel_ranges(context, used.rows(), grain, [&](Range rows) {
        for (Index j = rows.begin; j < rows.end; ++j)
            used.row(j) = weights.row(weighted[j]).cast<Working>();
    });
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

/// The order of the sum depends on neither address, as Eigen's would. The compiler turns the
/// running sums into vectors, and widens floats as it loads them.
template <class T>
double dot_product(const double* a, const T* b, Index count) {
    constexpr int chains = 4 * Doubles::size;
    double sums[chains] = {};
    Index j = 0;
    for (; j + chains <= count; j += chains)
        for (int c = 0; c < chains; ++c) sums[c] += a[j + c] * double(b[j + c]);
    Doubles lanes = 0.0;
    for (int c = 0; c < chains; c += Doubles::size) lanes += Doubles::load(sums + c);
    double sum = lanes.sum();
    for (; j < count; ++j) sum += a[j] * double(b[j]);
    return sum;
}

/// out = rows * axes^T, where both have contiguous rows.
template <class T>
void dot_rows(const Rows& rows, View<const T> axes, View<double> out) {
    for (Index c = 0; c < axes.rows; ++c)
        for (Index i = 0; i < rows.rows(); ++i)
            out(i, c) = dot_product(&rows(i, 0), axes.row(c), axes.cols);
}

LOWDIM_DEFINE Rows project_few(const Data& x, const double* mean, const Data& axes,
                               const Context& context) {
    // A stretch of one axis stays in the first-level cache while all the rows meet it.
    constexpr Index width = 1024;
    const Index m = x.rows();
    const Index k = axes.rows();
    const Index parts = ceil_div(x.cols(), width);
    Rows sums(parts * m, k);
    const auto project_tile = [&](Index tile, Buffer<double>& scratch) {
        const Index part = tile % parts;
        const Range cols = piece(part, width, x.cols());
        const Range band = piece(tile / parts, problems_per_task, k);
        Rows centred(m, cols.size());
        x.read({0, m}, cols, View<double>(centred), mean);
        const View<double> out = View<double>(sums).block(piece(part, m, sums.rows()), band);
        // From a few rows on, the product kernel repays packing them.
        constexpr Index most_dotted = 6;
        if (m > most_dotted) {
            Rows turned(band.size(), m);
            tile_product(axes.block(band, cols, scratch), centred.transpose(),
                         View<double>(turned));
            out.map() = turned.transpose();
            return;
        }
        axes.visit([&]<class Stored>(Stored stored) {
            if constexpr (std::is_same_v<Stored, View<const float>>)
                if (stored.col_stride == 1) return dot_rows(centred, stored.block(band, cols), out);
            dot_rows(centred, axes.block(band, cols, scratch), out);
        });
    };
    // Reading and centring a value costs about as much as a few products with it.
    constexpr Index reading_cost = 4;
    const bool is_small = m * (k + reading_cost) * x.cols() < least_parallel_work;
    parallel_for<Buffer<double>>(is_small ? context.single_threaded() : context,
                                 parts * ceil_div(k, problems_per_task), project_tile);
    for (Index part = 1; part < parts; ++part) sums.topRows(m) += sums.middleRows(part * m, m);
    return sums.topRows(m);
}

}  // namespace lowdim::detail
