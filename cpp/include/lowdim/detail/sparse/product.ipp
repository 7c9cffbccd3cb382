// The definitions for product.hpp.
#pragma once

#include "lowdim/detail/sparse/product.hpp"

namespace lowdim::detail {

LOWDIM_DEFINE Rows padded_to_lanes(ConstView b) {
    Rows padded = zeros<Rows>(b.rows, round_up(b.cols, Doubles::size));
    padded.leftCols(b.cols) = b.map();
    return padded;
}

LOWDIM_DEFINE Rows product(SparseView a, ConstView b, const Context& context) {
    const bool is_ready = b.col_stride == 1 && b.cols % Doubles::size == 0;
    const Rows copy = is_ready ? Rows() : padded_to_lanes(b);
    const ConstView padded = is_ready ? b : ConstView(copy);
    auto c = uninitialized<Rows>(a.rows, b.cols);
    const Index grain = grain_for((1 + a.entries() / std::max<Index>(1, a.rows)) * b.cols / 2);
    parallel_ranges<Buffer<double>>(
        context, a.rows, grain, [&](Range rows, Buffer<double>& scratch) {
            double* const whole = scratch.reserve(padded.cols);
            for (Index i = rows.begin; i < rows.end; ++i) {
                double* const row = c.data() + i * b.cols;
                sparse_row_times(a, i, padded, padded.cols == b.cols ? row : whole);
                if (padded.cols > b.cols) std::copy_n(whole, b.cols, row);
            }
        });
    return c;
}

}  // namespace lowdim::detail
