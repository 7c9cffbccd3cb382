// The kernel of a symmetric matrix times a few vectors. Each entry is read once, and serves both
// A(i, j) x_j and A(j, i) x_i.
#pragma once

#include "lowdim/detail/support/simd.hpp"

namespace lowdim::detail {

/// The rows that it takes at once. Each holds two registers.
inline constexpr int mirrored_group = has_32_registers ? 8 : 4;

/// One vector's worth of the columns of X and of the result, for some rows of those.
struct VectorRows {
    const double* x;
    double* y;
};

/// Adds the products of a group of `rows` to the results of its rows, `down`, and of its columns,
/// `across`. At each column it starts to fetch the address `ahead(j)`.
template <class Ahead>
LOWDIM_INLINE void add_mirrored_rows(ConstView rows, VectorRows down, VectorRows across,
                                     Ahead ahead) {
    constexpr int lanes = Doubles::size;
    Doubles own[mirrored_group], sums[mirrored_group];
    LOWDIM_UNROLL for (int r = 0; r < mirrored_group; ++r) {
        own[r] = Doubles::load(down.x + r * lanes);
        sums[r] = 0.0;
    }
    for (Index j = 0; j < rows.cols; ++j) {
        prefetch(ahead(j));
        const Doubles other = Doubles::load(across.x + j * lanes);
        Doubles mirrored = Doubles::load(across.y + j * lanes);
        LOWDIM_UNROLL for (int r = 0; r < mirrored_group; ++r) {
            const Doubles entry = rows.row(r)[j];
            sums[r] = fma(entry, other, sums[r]);
            mirrored = fma(entry, own[r], mirrored);
        }
        mirrored.store(across.y + j * lanes);
    }
    LOWDIM_UNROLL for (int r = 0; r < mirrored_group; ++r) {
        (Doubles::load(down.y + r * lanes) + sums[r]).store(down.y + r * lanes);
    }
}

}  // namespace lowdim::detail
