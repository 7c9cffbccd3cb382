// Copying a block whose columns are contiguous to one whose rows are, a square of vectors at a
// time.
#pragma once

#include "lowdim/detail/support/simd.hpp"

namespace lowdim::detail {

/// to = from, where `from` has contiguous columns and `to` has contiguous rows.
template <class T>
void copy_turning(View<const T> from, View<T> to) {
    constexpr int lanes = Vec<T>::size;
    const Index rows = from.rows / lanes * lanes;
    const Index cols = from.cols / lanes * lanes;
    for (Index j = 0; j < cols; j += lanes)
        for (Index i = 0; i < rows; i += lanes) {
            Vec<T> square[lanes];
            LOWDIM_UNROLL for (int l = 0; l < lanes; ++l) {
                square[l] = Vec<T>::load(from.data + (j + l) * from.col_stride + i);
            }
            transpose_square(square);
            LOWDIM_UNROLL for (int l = 0; l < lanes; ++l) square[l].store(to.row(i + l) + j);
        }
    for (Index j = 0; j < from.cols; ++j)
        for (Index i = j < cols ? rows : 0; i < from.rows; ++i) to(i, j) = from(i, j);
}

}  // namespace lowdim::detail
