// The one check that a matrix is symmetric. Its callers say how much rounding it may carry.
#pragma once

#include "lowdim/detail/support/numbers.hpp"
#include "lowdim/detail/support/require.hpp"

namespace lowdim::detail {

/// The mean of `entry`, at (row, col) of the matrix `name`, and its `mirror` at (col, row). Throws
/// if they differ by more than `tolerance`.
inline double symmetric_mean(double entry, double mirror, double tolerance, const char* name,
                             Index row, Index col) {
    if (same_value(entry, mirror)) return entry;
    require(std::abs(entry - mirror) <= tolerance, "Array must be symmetric, but ", name, "[", row,
            ", ", col, "] is ", entry, " and ", name, "[", col, ", ", row, "] is ", mirror);
    return entry / 2 + mirror / 2;
}

/// The asymmetry that a computed matrix may have, as a share of its largest entry: that of long
/// sums in its own type.
inline constexpr double asymmetry_in_float = 1e-5;
inline constexpr double asymmetry_in_double = 1e-10;

/// Sets each entry above the diagonal of `a`, in some `rows`, to the mean of it and its mirror.
inline void symmetrize_upper(View<double> a, Range rows, double tolerance, const char* name) {
    for (Index j = rows.begin; j < a.cols; ++j)
        for (Index i = rows.begin; i < std::min(j, rows.end); ++i)
            a(i, j) = symmetric_mean(a(i, j), a(j, i), tolerance, name, i, j);
}

}  // namespace lowdim::detail
