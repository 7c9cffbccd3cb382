// T^T (T B) for a block B of one or two vectors' width, as the Krylov solver has. Such a product
// takes about as long as fetching its rows, so the next ones are fetched while it runs.
#pragma once

#include "lowdim/detail/support/simd.hpp"

namespace lowdim::detail {

/// The rows that `add_narrow_gram` takes at a time.
inline constexpr Index narrow_rows = 8;

template <int V>
void add_narrow_gram(const double* tile, Index cols, const double* b, double* sums,
                     std::span<const std::byte> next) {
    constexpr int lanes = Doubles::size;
    constexpr int height = narrow_rows / V;
    // Each of the 2 V loops below fetches its share, a step for each column.
    const Index step = std::ssize(next) / (2 * V * cols);
    const std::byte* ahead = next.data();
    for (const double* rows = tile; rows < tile + narrow_rows * cols; rows += height * cols) {
        Doubles images[height][V];
        LOWDIM_UNROLL for (int i = 0; i < height * V; ++i) images[i / V][i % V] = 0.0;
        for (Index j = 0; j < cols; ++j, ahead += step) {
            prefetch_far(ahead);
            LOWDIM_UNROLL for (int v = 0; v < V; ++v) {
                const Doubles across = Doubles::load(b + (j * V + v) * lanes);
                LOWDIM_UNROLL for (int r = 0; r < height; ++r) {
                    images[r][v] = fma(rows[r * cols + j], across, images[r][v]);
                }
            }
        }
        for (Index j = 0; j < cols; ++j, ahead += step) {
            prefetch_far(ahead);
            Doubles totals[V];
            LOWDIM_UNROLL for (int v = 0; v < V; ++v) {
                totals[v] = Doubles::load(sums + (j * V + v) * lanes);
                LOWDIM_UNROLL for (int r = 0; r < height; ++r) {
                    totals[v] = fma(rows[r * cols + j], images[r][v], totals[v]);
                }
            }
            LOWDIM_UNROLL for (int v = 0; v < V; ++v) totals[v].store(sums + (j * V + v) * lanes);
        }
    }
}

/// sums += T^T (T B), for a contiguous tile T of `narrow_rows` rows. `next` is fetched meanwhile.
inline void add_narrow_gram(const double* tile, const Rows& b, Rows& sums,
                            std::span<const std::byte> next) {
    if (b.cols() == Doubles::size)
        return add_narrow_gram<1>(tile, b.rows(), b.data(), sums.data(), next);
    add_narrow_gram<2>(tile, b.rows(), b.data(), sums.data(), next);
}

}  // namespace lowdim::detail
