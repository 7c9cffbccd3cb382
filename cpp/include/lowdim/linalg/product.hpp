// Threaded matrix products, dense and sparse.
#pragma once

#include "lowdim/linalg/tile_product.hpp"
#include "lowdim/support/parallel.hpp"
#include "lowdim/support/sparse.hpp"

namespace lowdim {

/// Fewer multiplications than this are done before a second thread has started.
inline constexpr Index least_parallel_work = 500'000;

struct ProductOptions {
    double scale = 1;
    Write write = Write::replace;
    Band band = {};
};

inline constexpr ProductOptions add_product{.write = Write::merge};
inline constexpr ProductOptions subtract_product{.scale = -1, .write = Write::merge};

/// C = scale * A * B, or C += that. Either the rows or the columns of C must be contiguous.
template <class T>
void multiply(View<const T> a, View<const T> b, View<T> c, const Context& context,
              ProductOptions options = {}) {
    if (c.col_stride != 1 && c.cols > 1) {
        options.band = options.band.transposed();
        return multiply(b.transposed(), a.transposed(), c.transposed(), context, options);
    }
    if (c.rows == 0 || c.cols == 0) return;
    const ProductRule<T> rule{T(options.scale)};
    const Index depth = a.cols;
    const Index work = depth * c.rows * round_up(c.cols, Vec<T>::size);

    // A small output has too few tiles to share out, so its depth is cut into parts.
    constexpr Index small_output = 128 * 128;
    constexpr Index shortest_part = 2 * detail::block_depth;
    constexpr Index most_parts = 64;
    if (c.rows * c.cols <= small_output && depth >= 4 * shortest_part &&
        work > least_parallel_work) {
        const Index grain =
            round_up(std::max(shortest_part, ceil_div(depth, most_parts)), detail::block_depth);
        Matrix<T> parts = Matrix<T>::Zero(ceil_div(depth, grain) * c.rows, c.cols);
        const auto part = [&](Index i) { return parts.middleRows(i * c.rows, c.rows); };
        parallel_ranges(context, depth, grain, [&](Range r) {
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
    constexpr Index shortest_tile = 8 * detail::block_rows;
    const Index columns = ceil_div(c.cols, detail::block_width<T>);
    const Index width = round_up(ceil_div(c.cols, columns), 2 * Vec<T>::size);
    const Index threads = work < least_parallel_work ? 1 : context.thread_count();
    const Index tiles =
        std::max(threads == 1 ? 1 : tiles_per_thread * threads, work / most_tile_work);
    const Index height = std::max<Index>(
        shortest_tile, round_up(ceil_div(c.rows, ceil_div(tiles, columns)), detail::block_rows));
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

inline void multiply(ConstView a, ConstView b, View<double> c, const Context& context,
                     ProductOptions options = {}) {
    multiply<double>(a, b, c, context, options);
}

/// A * B as a new matrix.
template <class Result = Rows>
Result product(ConstView a, ConstView b, const Context& context) {
    auto c = uninitialized<Result>(a.rows, b.cols);
    multiply(a, b, c, context);
    return c;
}

/// Copies the lower triangle of a square matrix onto the upper one.
inline void mirror_lower(View<double> a, const Context& context) {
    // A smaller matrix is in this core's cache already.
    constexpr Index cached_order = 512;
    parallel_ranges(a.rows < cached_order ? serial() : context, a.rows, problems_per_task,
                    [&](Range rows) {
                        for (Index j = rows.begin; j < a.rows; ++j)
                            for (Index i = rows.begin; i < std::min(j, rows.end); ++i)
                                a(i, j) = a(j, i);
                    });
}

/// `b` with zero columns added up to a whole number of vectors.
inline Rows padded_to_lanes(ConstView b) {
    Rows padded = zeros<Rows>(b.rows, round_up(b.cols, Doubles::size));
    padded.leftCols(b.cols) = b.map();
    return padded;
}

namespace detail {

template <int V>
LOWDIM_INLINE void sparse_row_times(SparseView a, Index row, const double* b, Index stride,
                                    double* out) {
    // Independent chains hide the latency of the additions.
    constexpr int chains = 4 / V;
    Doubles sums[chains][V];
    const auto add = [&](int chain, Index e) {
        LOWDIM_UNROLL for (int v = 0; v < V; ++v) {
            const Doubles x = Doubles::load(b + a.indices[e] * stride + v * Doubles::size);
            sums[chain][v] = fma(a.values[e], x, sums[chain][v]);
        }
    };
    LOWDIM_UNROLL for (int i = 0; i < chains * V; ++i) sums[i / V][i % V] = 0.0;
    Index e = a.starts[row];
    for (; e + chains <= a.starts[row + 1]; e += chains) {
        LOWDIM_UNROLL for (int chain = 0; chain < chains; ++chain) add(chain, e + chain);
    }
    for (; e < a.starts[row + 1]; ++e) add(0, e);
    LOWDIM_UNROLL for (int v = 0; v < V; ++v) {
        LOWDIM_UNROLL for (int chain = 1; chain < chains; ++chain) sums[0][v] += sums[chain][v];
        sums[0][v].store(out + v * Doubles::size);
    }
}

}  // namespace detail

/// Writes row `row` of A * B to `out`. B's width is a whole number of vectors.
LOWDIM_INLINE void sparse_row_times(SparseView a, Index row, const Rows& b, double* out) {
    constexpr int lanes = Doubles::size;
    const Index width = b.cols();
    Index j = 0;
    for (; j + 4 * lanes <= width; j += 4 * lanes)
        detail::sparse_row_times<4>(a, row, b.data() + j, width, out + j);
    for (; j + 2 * lanes <= width; j += 2 * lanes)
        detail::sparse_row_times<2>(a, row, b.data() + j, width, out + j);
    if (j < width) detail::sparse_row_times<1>(a, row, b.data() + j, width, out + j);
}

/// Sparse A times dense B.
inline Rows product(SparseView a, ConstView b, const Context& context) {
    const Rows padded = padded_to_lanes(b);
    auto c = uninitialized<Rows>(a.rows, padded.cols());
    const Index grain = grain_for((1 + a.entries() / std::max<Index>(1, a.rows)) * b.cols / 2);
    parallel_ranges(context, a.rows, grain, [&](Range rows) {
        for (Index i = rows.begin; i < rows.end; ++i)
            sparse_row_times(a, i, padded, c.data() + i * c.cols());
    });
    if (c.cols() == b.cols) return c;
    return c.leftCols(b.cols);
}

}  // namespace lowdim
