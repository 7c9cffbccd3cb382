// The definitions for product.hpp.
#pragma once

#include "lowdim/data.hpp"
#include "lowdim/detail/dense/product.hpp"

namespace lowdim::detail {

template <class T>
void multiply(View<const T> a, View<const T> b, View<T> c, const Context& context,
              ProductOptions options) {
    if (c.col_stride != 1 && c.cols > 1) {
        options.band = options.band.transposed();
        return multiply(b.transposed(), a.transposed(), c.transposed(), context, options);
    }
    if (c.rows == 0 || c.cols == 0) return;
    const ProductRule<T> rule{T(options.scale)};
    const Index depth = a.cols;
    // A narrow product takes longer to move its values than to multiply them.
    constexpr Index work_per_value = 16;
    const Index work = depth * c.rows * round_up(c.cols, Vec<T>::size) +
                       work_per_value * (depth * (c.rows + c.cols) + c.rows * c.cols);

    // A small output has too few tiles to share out, so its depth is cut into parts.
    constexpr Index small_output = 128 * 128;
    constexpr Index shortest_part = 2 * block_depth;
    constexpr Index most_parts = 64;
    if (c.rows * c.cols <= small_output && depth >= 4 * shortest_part &&
        work > least_parallel_work) {
        const Index grain =
            round_up(std::max(shortest_part, ceil_div(depth, most_parts)), block_depth);
        Matrix<T> parts(ceil_div(depth, grain) * c.rows, c.cols);
        const auto part = [&](Index i) { return parts.middleRows(i * c.rows, c.rows); };
        parallel_ranges(context, depth, grain, [&](Range r) {
            part(r.begin / grain).setZero();
            tile_product(a.col_range(r), b.row_range(r), View<T>(part(r.begin / grain)),
                         Write::replace, rule, options.band);
        });
        for (Index i = 1; i < ceil_div(depth, grain); ++i) part(0) += part(i);
        if (options.write == Write::merge) part(0) += c.map();
        c.map() = part(0);
        return;
    }

    // Tall tiles repay the packing of B; there must still be several per thread, and none long.
    constexpr Index tiles_per_thread = 6;
    constexpr Index most_tile_work = 400'000'000;
    constexpr Index shortest_tile = 8 * block_rows;
    constexpr Index panel_pair = 4 * Vec<T>::size;
    const Index columns = ceil_div(c.cols, block_width<T>);
    const Index width = round_up(ceil_div(c.cols, columns), panel_pair);
    const Index threads = work < least_parallel_work ? 1 : context.thread_count();
    const Index tiles =
        std::max(threads == 1 ? 1 : tiles_per_thread * threads, work / most_tile_work);
    const Index height = std::max<Index>(
        shortest_tile, round_up(ceil_div(c.rows, ceil_div(tiles, columns)), block_rows));
    const Index strips = ceil_div(c.rows, height);
    parallel_for(threads == 1 ? context.single_threaded() : context, strips * columns,
                 [&](Index t) {
                     Range rows = piece(t % strips, height, c.rows);
                     const Range cols = piece(t / strips, width, c.cols);
                     rows = {std::max(rows.begin, cols.begin - options.band.high),
                             std::min(rows.end, cols.end - options.band.low)};
                     if (rows.size() <= 0 || cols.size() == 0) return;
                     tile_product(a.row_range(rows), b.col_range(cols), c.block(rows, cols),
                                  options.write, rule, options.band.from(rows.begin, cols.begin));
                 });
}

LOWDIM_DEFINE void multiply(ConstView a, ConstView b, View<double> c, const Context& context,
                            ProductOptions options) {
    multiply<double>(a, b, c, context, options);
}

LOWDIM_DEFINE void copy(ConstView from, View<double> to, const Context& context) {
    if (to.col_stride != 1 && to.row_stride == 1)
        return copy(from.transposed(), to.transposed(), context);
    // Tiles, since a matrix that is turned may have few rows.
    constexpr Index width = 1024;
    constexpr Index moving_cost = 8;  // per value, which may miss the cache twice
    const Index height = round_up(grain_for(moving_cost * std::min(width, to.cols)), Doubles::size);
    const Index across = ceil_div(to.cols, width);
    parallel_for(context, ceil_div(to.rows, height) * across, [&](Index t) {
        const Range rows = piece(t / across, height, to.rows);
        const Range cols = piece(t % across, width, to.cols);
        Data(from).read(rows, cols, to.block(rows, cols));
    });
}

LOWDIM_DEFINE Rows sum_of(std::vector<Rows> parts, const Context& context) {
    Rows& total = parts[0];
    parallel_ranges(context, total.rows(), grain_for(total.cols() * std::ssize(parts)),
                    [&](Range rows) {
                        for (std::size_t i = 1; i < parts.size(); ++i)
                            total.middleRows(rows.begin, rows.size()) +=
                                parts[i].middleRows(rows.begin, rows.size());
                    });
    return std::move(total);
}

LOWDIM_DEFINE void mirror_lower(View<double> a, const Context& context) {
    // A smaller matrix is in this core's cache already.
    constexpr Index small_order = 512;
    parallel_ranges(a.rows < small_order ? serial() : context, a.rows, problems_per_task,
                    [&](Range rows) {
                        for (Index j = rows.begin; j < a.rows; ++j)
                            for (Index i = rows.begin; i < std::min(j, rows.end); ++i)
                                a(i, j) = a(j, i);
                    });
}

}  // namespace lowdim::detail
