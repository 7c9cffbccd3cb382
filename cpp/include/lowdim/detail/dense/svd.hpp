// The dense singular value decomposition.
#pragma once

#include "lowdim/detail/dense/eigh.hpp"

namespace lowdim::detail {

/// Makes the largest entry of each column of u positive.
void fix_signs(Svd& svd);

inline double square_svd_bytes(Index n) { return symmetric_eigen_bytes(2 * n, n); }

/// The eigenpairs of [0 A^T; A 0] are +-sigma and (v, +-u), which squares nothing. Where sigma is
/// tiny the two signs mix and the halves lose their orthogonality; restoring it in descending
/// order moves a vector by eps * sigma_1 / sigma, and so moves A by only eps * sigma_1.
Svd square_svd(const Columns& a, const Context& context);

/// The decomposition of a matrix with at least as many rows as columns.
Svd tall_svd(Columns a, bool full_matrices, const Context& context);

}  // namespace lowdim::detail
