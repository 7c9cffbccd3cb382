// The smallest eigenpairs of a sparse, positive semi-definite matrix, apart from a known null
// vector.
#pragma once

#include "lowdim/linalg.hpp"

namespace lowdim::detail {

void require_dense_null_space(Index n, Index k);

/// The `k` smallest eigenvalues of B^T B apart from the constant vector's, ascending, and their
/// eigenvectors. The rows of B sum to zero, and `k` is less than the number of columns.
Eigenpairs smallest_eigenpairs(SparseView b, Index k, NullSpaceSolver solver,
                               const KrylovOptions& options, const Context& context);

/// The same for the scaled Laplacian of a connected graph, apart from its unit `null` vector.
Eigenpairs smallest_eigenpairs(SparseView laplacian, const Vector& null, Index k,
                               const KrylovOptions& options, const Context& context);

}  // namespace lowdim::detail
