// The dense singular value decomposition.
#pragma once

#include "lowdim/detail/dense/eigh.hpp"

namespace lowdim::detail {

/// Makes the largest entry of each column of u positive.
void fix_signs(Svd& svd);

inline double square_svd_bytes(Index n) { return symmetric_eigen_bytes(2 * n, n); }

/// It squares nothing, so each value errs by eps times the largest.
Svd square_svd(const Columns& a, const Context& context);

/// The decomposition of a matrix with at least as many rows as columns.
Svd tall_svd(Columns a, bool full_matrices, const Context& context);

}  // namespace lowdim::detail
