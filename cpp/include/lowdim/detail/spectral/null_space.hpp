// The smallest eigenpairs of a sparse, positive semi-definite matrix, apart from a known null
// vector.
#pragma once

#include "lowdim/detail/support/parallel.hpp"
#include "lowdim/linalg.hpp"

namespace lowdim::detail {

void require_dense_null_space(Index n, Index k);

/// -(M + beyond null null^T), whose largest eigenpairs are M's smallest, since the unit `null`
/// vector has moved past the others. `entries(j, scratch, add)` calls `add(i, value)` for column j
/// of M.
template <class Entries>
Columns dense_negated(const Vector& null, double beyond, const Context& context,
                      Entries&& entries) {
    const Index n = null.size();
    auto negated = uninitialized<Columns>(n, n);
    parallel_ranges<Buffer<double>>(
        context, n, grain_for(n), [&](Range cols, Buffer<double>& scratch) {
            for (Index j = cols.begin; j < cols.end; ++j) {
                negated.col(j) = -beyond * null[j] * null;
                entries(j, scratch, [&](Id i, double value) { negated(i, j) -= value; });
            }
        });
    return negated;
}

/// A factor that takes much work per entry of B belongs to a graph of high dimension, whose
/// eigenvalues are well apart. The limits are where the two routes took equally long.
inline bool tries_filter(SparseView b, double factor_operations, bool factor_fits) {
    // Sheets stay below the first, up to half a million rows.
    constexpr double light_fill = 2e4;
    constexpr double heavy_fill = 6e5;
    const double fill = factor_operations / double(b.entries());
    if (!factor_fits) return fill > light_fill;
    // More constraints than rows part the eigenvalues further. A solid's fill stays below n.
    if (b.rows > b.cols) return fill > std::max(light_fill, double(b.cols));
    return fill > heavy_fill;
}

/// The `k` smallest eigenvalues of B^T B apart from the constant vector's, ascending, and their
/// eigenvectors. The rows of B sum to zero, and `k` is less than the number of columns.
Eigenpairs smallest_eigenpairs(SparseView b, Index k, NullSpaceSolver solver,
                               const KrylovOptions& options, const Context& context);

/// The same for the scaled Laplacian of a connected graph, apart from its unit `null` vector.
Eigenpairs smallest_eigenpairs(SparseView laplacian, const Vector& null, Index k,
                               const KrylovOptions& options, const Context& context);

}  // namespace lowdim::detail
