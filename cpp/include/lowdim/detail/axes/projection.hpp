// Rows, less a mean, times a matrix of weights: the transform of every linear method.
#pragma once

#include "lowdim/data.hpp"

namespace lowdim::detail {

/// (X - 1 mean^T) W, multiplied in `Working` precision. Columns with no weight are never read.
template <class T, class Working = double>
Matrix<T> project(const Data& x, const Vector& mean, const Rows& weights, const Context& context);

/// Whether laying out the weights for `project` would take longer than using them on these rows.
inline bool has_few_rows(const Data& x) {
    // `project_few` makes sparse rows dense.
    constexpr Index few_sparse = 16;
    constexpr Index few_dense = 96;
    return x.rows() <= (x.sparse() ? few_sparse : few_dense);
}

/// (X - 1 mean^T) A^T for a few rows, in one pass over `axes` as they are stored. An entry of A or
/// of the mean that is not finite always shows in the result.
Rows project_few(const Data& x, const double* mean, const Data& axes, const Context& context);

}  // namespace lowdim::detail
