// The largest eigenpairs of a symmetric operator, by the Krylov solver.
#pragma once

#include "lowdim/detail/dense/eigh.hpp"

namespace lowdim::detail {

/// Subtracts from each column its mean, which projects out the constant vector.
Rows centered(ConstView vectors, const Context& context);

/// Wide blocks run faster per vector, but need more vectors, which only many wanted pairs repay.
inline Index least_krylov_block(Index k) {
    constexpr Index few_pairs = 12;
    return k <= few_pairs ? 4 : 8;
}

/// With a dense matrix, the columns up to the width of a vector cost nothing.
inline Index krylov_block(Index k) { return std::max<Index>(least_krylov_block(k), Doubles::size); }

/// The size of the basis. With fewer steps between restarts, each loses too much of the progress.
inline Index krylov_capacity(Index k, Index block) {
    constexpr Index least_steps = 20;
    return round_up(std::max(3 * k, k + least_steps * block), block);
}

/// The work per vector of a stored matrix of order `n`, whose passes wait for the memory.
inline double stored_product_cost(Index n) {
    constexpr double per_entry = 3;
    return per_entry * square(double(n));
}

/// The usual work for `k` pairs, in the unit of `SymmetricOperator::cost`.
double krylov_cost(const SymmetricOperator& a, Index k);

/// The `k` largest eigenpairs. Running out of steps is reported in `converged` alone.
[[nodiscard]] KrylovResult try_krylov(const SymmetricOperator& a, Index k,
                                      const KrylovOptions& options, const Context& context);

/// The same from the whole matrix, which it forms column by column.
KrylovResult by_dense_solver(const SymmetricOperator& a, Index k, const Context& context);

/// The work of the cheaper of `few_eigenpairs` and the dense solver.
double few_eigenpairs_cost(Index n, Index k);

/// The `k` largest eigenpairs of the matrix whose lower triangle is in `a`, unless the dense solver
/// would find them sooner.
std::optional<Eigenpairs> few_eigenpairs(ConstView a, Index k, const Context& context);

/// As `try_krylov`, but running out of steps throws NotConverged.
KrylovResult converged_krylov(const SymmetricOperator& a, Index k, const KrylovOptions& options,
                              const Context& context);

}  // namespace lowdim::detail
