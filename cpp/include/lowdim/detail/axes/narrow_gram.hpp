// T^T (T B) for a block B of one or two vectors' width, as the Krylov solver has. Such a product
// takes about as long as fetching its rows, so the next ones are fetched while it runs.
#pragma once

#include <span>

#include "lowdim/detail/support/simd.hpp"

namespace lowdim::detail {

/// The rows that `add_narrow_gram` takes at a time.
inline constexpr Index narrow_rows = 8;

/// The tile has contiguous rows, or contiguous columns if it is `Turned`.
template <int V, bool Turned>
void add_narrow_gram(ConstView tile, const double* b, double* sums,
                     std::span<const std::byte> next) {
    constexpr int lanes = Doubles::size;
    constexpr int height = narrow_rows / V;
    const Index cols = tile.cols;
    const Index down = Turned ? 1 : tile.row_stride;
    const Index along = Turned ? tile.col_stride : 1;
    // Each of the 2 V loops below fetches its share, a step for each column.
    const Index step = std::ssize(next) / (2 * V * cols);
    const std::byte* ahead = next.data();
    for (Index top = 0; top < narrow_rows; top += height) {
        const double* const rows = tile.row(top);
        Doubles images[height][V];
        LOWDIM_UNROLL for (int i = 0; i < height * V; ++i) images[i / V][i % V] = 0.0;
        for (Index j = 0; j < cols; ++j, ahead += step) {
            prefetch_far(ahead);
            LOWDIM_UNROLL for (int v = 0; v < V; ++v) {
                const Doubles across = Doubles::load(b + (j * V + v) * lanes);
                LOWDIM_UNROLL for (int r = 0; r < height; ++r) {
                    images[r][v] = fma(rows[r * down + j * along], across, images[r][v]);
                }
            }
        }
        for (Index j = 0; j < cols; ++j, ahead += step) {
            prefetch_far(ahead);
            Doubles totals[V];
            LOWDIM_UNROLL for (int v = 0; v < V; ++v) {
                totals[v] = Doubles::load(sums + (j * V + v) * lanes);
                LOWDIM_UNROLL for (int r = 0; r < height; ++r) {
                    totals[v] = fma(rows[r * down + j * along], images[r][v], totals[v]);
                }
            }
            LOWDIM_UNROLL for (int v = 0; v < V; ++v) totals[v].store(sums + (j * V + v) * lanes);
        }
    }
}

/// sums += T^T (T B), for a tile T of `narrow_rows` rows. `next` is fetched meanwhile.
inline void add_narrow_gram(ConstView tile, const Rows& b, Rows& sums,
                            std::span<const std::byte> next) {
    const bool is_single = b.cols() == Doubles::size;
    const auto kernel = tile.col_stride == 1
                            ? (is_single ? add_narrow_gram<1, false> : add_narrow_gram<2, false>)
                            : (is_single ? add_narrow_gram<1, true> : add_narrow_gram<2, true>);
    kernel(tile, b.data(), sums.data(), next);
}

}  // namespace lowdim::detail
