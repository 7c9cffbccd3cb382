// Exact routes to the leading eigenpairs of S = M^T M: M's squared singular values and right
// vectors. Each route keeps the pairs that its rounding leaves accurate, and finds the smaller ones
// again from M itself, with the larger ones taken out.
#pragma once

#include "lowdim/detail/axes/rounding.hpp"
#include "lowdim/detail/axes/tall_matrix.hpp"
#include "lowdim/detail/dense/krylov.hpp"

namespace lowdim::detail {

struct PrincipalAxes : Eigenpairs {
    /// The sum of all the eigenvalues. There may be more `values` than `vectors`.
    double total = 0;
};

/// A row for each of the `vectors`, which are over the `kept` of `cols` columns, with zeros
/// between.
Rows as_whole_rows(ConstView vectors, const std::vector<Index>& kept, Index cols,
                   const Context& context);

/// Given all the eigenvalues and their total, says how many of the leading axes to find.
using AxisCount = std::function<Index(const Vector& values, double total)>;

/// M, known by passes over its rows.
struct RowPasses {
    /// S, applied as M^T (M B).
    SymmetricOperator scatter;
    /// A square R with R^T R = (M B)^T (M B), found with nothing squared.
    std::function<Columns(const Columns& b, const Context&)> factor;
    /// For directions among M's columns.
    RoundingLevel rounding;
};

RowPasses passes_over(const TallMatrix& m, RoundingLevel rounding);

/// The shares of the largest eigenvalue down to which a route in float keeps four digits, and one
/// that squares nothing keeps nine.
inline constexpr double trusted_in_float = 1e-3;
inline constexpr double trusted_by_svd = square(trusted_when_squared);

/// How many of the descending `values` are at least `share` of the first.
Index trusted_count(const Vector& values, double share);

/// Where the axes hold all but a `share` of the total, their own small errors would pass for
/// scatter that they leave out. One power step, outside their span, removes those.
void polish(const RowPasses& m, PrincipalAxes& axes, double share, const Context& context);

/// By QR and SVD: several times the work of the other routes, for the same answer.
PrincipalAxes axes_by_qr(const TallMatrix& m, const RowPasses& passes, const AxisCount& count,
                         const Context& context);

/// From S itself: the covariance of tall data, or the Gram matrix of wide data. `count` picks the
/// number of vectors, which may be `known` beforehand.
PrincipalAxes axes_by_gram(const TallMatrix& m, const RowPasses& passes, const AxisCount& count,
                           OptionalIndex known, bool try_float, const Context& context);

/// A square F with F^T F = S, in which each column keeps its own accuracy whatever the others'
/// scales. It takes one pass, and two more for any columns that depend on others.
Rows graded_factor(const TallMatrix& m, const RowPasses& passes, const Context& context);

/// The `k` best axes within the span of the orthonormal `basis`, each accurate on its own scale.
Eigenpairs best_axes_within(const RowPasses& m, const Columns& basis, Index k,
                            const Context& context);

/// The `k` leading axes by the Krylov solver, or nothing if they take more than `options.max_cost`.
/// Axes too small to trust are sought again with the trusted ones taken out.
std::optional<Eigenpairs> axes_by_krylov(const RowPasses& m, Index k, KrylovOptions options,
                                         const Context& context);

}  // namespace lowdim::detail
