// Rows, less a mean, times a matrix of weights: the transform of every linear method.
#pragma once

#include "lowdim/data.hpp"

namespace lowdim::detail {

/// (X - 1 mean^T) W, multiplied in `Working` precision. Columns with no weight are never read.
template <class T, class Working = double>
Matrix<T> project(const Data& x, const Vector& mean, const Rows& weights, const Context& context);

}  // namespace lowdim::detail
