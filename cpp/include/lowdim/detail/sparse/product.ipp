// The definitions for product.hpp.
#pragma once

#include "lowdim/detail/sparse/product.hpp"

namespace lowdim::detail {

LOWDIM_DEFINE Rows padded_to_lanes(ConstView b, const Context& context) {
    auto padded = uninitialized<Rows>(b.rows, round_up(b.cols, Doubles::size));
    parallel_ranges(context, b.rows, grain_for(2 * padded.cols()), [&](Range rows) {
        auto own = padded.middleRows(rows.begin, rows.size());
        own.setZero();
        copy(b.row_range(rows), own.leftCols(b.cols), serial());
    });
    return padded;
}

LOWDIM_DEFINE Rows product(SparseView a, ConstView b, const Context& context) {
    const bool is_ready = b.col_stride == 1 && b.cols % Doubles::size == 0;
    const Rows widened = is_ready ? Rows() : padded_to_lanes(b, context);
    const ConstView padded = is_ready ? b : ConstView(widened);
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
