// Sparse rows times a dense block.
#pragma once

#include "lowdim/data.hpp"
#include "lowdim/detail/dense/product.hpp"

namespace lowdim::detail {

/// `b` with zero columns added up to a whole number of vectors.
Rows padded_to_lanes(ConstView b, const Context& context);

/// For `Width` columns of B.
template <int Width>
LOWDIM_INLINE void sparse_row_times(SparseView a, Index row, const double* b, Index stride,
                                    double* out) {
    using Lanes = Vec<double, Width>;
    constexpr int V = Width / Lanes::size;
    // Independent chains hide the latency of the additions.
    constexpr int chains = std::max(4 / V, 1);
    Lanes sums[chains][V];
    const auto add = [&](int chain, Index e) {
        LOWDIM_UNROLL for (int v = 0; v < V; ++v) {
            const Lanes x = Lanes::load(b + a.indices[e] * stride + v * Lanes::size);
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
        sums[0][v].store(out + v * Lanes::size);
    }
}

/// Writes row `row` of A * B to `out`. B's rows are contiguous, and whole vectors.
LOWDIM_INLINE void sparse_row_times(SparseView a, Index row, ConstView b, double* out) {
    constexpr int lanes = Doubles::size;
    const Index width = b.cols;
    Index j = 0;
    for (; j + 4 * lanes <= width; j += 4 * lanes)
        sparse_row_times<4 * lanes>(a, row, b.data + j, b.row_stride, out + j);
    for (; j + 2 * lanes <= width; j += 2 * lanes)
        sparse_row_times<2 * lanes>(a, row, b.data + j, b.row_stride, out + j);
    if (j < width) sparse_row_times<lanes>(a, row, b.data + j, b.row_stride, out + j);
}

/// Sparse A times dense B.
Rows product(SparseView a, ConstView b, const Context& context);

}  // namespace lowdim::detail
