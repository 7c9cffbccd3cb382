// Dense Cholesky factorisation, A = L L^T, and its triangular solves.
#pragma once

#include "lowdim/detail/dense/product.hpp"

namespace lowdim::detail {

/// The widest diagonal block that the unblocked routines take.
inline constexpr Index cholesky_panel = 96;

/// Factorises a small row-major block in its lower triangle. False if it is not positive definite.
[[nodiscard]] bool factorize_block(View<double> a);

/// Replaces each row x of `b` by the solution y of L y = x, or of L^T y = x, for a small L.
/// The lanes of a vector hold different rows.
void solve_rows(ConstView l, View<double> b, bool transposed = false);

/// Overwrites the lower triangle of `a` with L. False if `a` is not positive definite.
[[nodiscard]] bool cholesky(Rows& a, const Context& context);

/// F with F^T F = A and a row per unit of rank, for a positive semi-definite A with both its
/// triangles. Each column keeps its own accuracy, whatever the others' scales.
Rows pivoted_cholesky(const Rows& a, const Context& context);

/// Overwrites `b` with the solution of L L^T x = b.
void cholesky_solve(ConstView l, View<double> b, const Context& context);

}  // namespace lowdim::detail
