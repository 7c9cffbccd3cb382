// The smallest eigenpairs of M = B^T B, for a sparse B whose rows sum to zero, leaving out the
// constant vector. Both iterative routes hand the Krylov solver a function of M that makes the
// smallest eigenvalues the largest.
#pragma once

#include "lowdim/detail/dense/householder.hpp"
#include "lowdim/detail/dense/krylov.hpp"
#include "lowdim/detail/graph/diffusion_order.hpp"
#include "lowdim/detail/sparse/cholesky.hpp"
#include "lowdim/detail/sparse/gram.hpp"
#include "lowdim/detail/sparse/product.hpp"
#include "lowdim/detail/spectral/chebyshev_filter.hpp"
#include "lowdim/detail/spectral/filter_rounds.hpp"
#include "lowdim/detail/support/csr.hpp"
#include "lowdim/lle.hpp"

namespace lowdim::detail {

inline void require_dense_null_space(Index n, Index k) {
    require_memory(symmetric_eigen_bytes(n, k), message("The dense solver on ", n, " rows"),
                   "Use eigen_solver='auto', or fit on a sample of landmark rows.");
}

/// About the work per stored entry, in operations of a matrix product: of the two triangular
/// solves and of a sparse product; and of a step of the filter, for a whole vector of columns.
inline constexpr double solve_cost = 20;
inline constexpr double sparse_product_cost = 12;
inline constexpr double filter_cost = 64;

class NullSpace {
public:
    NullSpace(SparseView b, Index k, const KrylovOptions& options, const Context& context)
        : b_(b),
          transposed_(transpose(b, context)),
          m_(gram_of_columns(b, transposed_, context)),
          n_(b.cols),
          k_(k),
          options_(options),
          context_(context),
          bound_(std::max(1.0, largest_row_sum(m_, context))) {}

    /// The Ritz pairs of M, ascending, within the span of some vectors. Going through B keeps tiny
    /// eigenvalues accurate and positive.
    Eigenpairs ritz_pairs(const Columns& vectors) const {
        const Columns basis = orthonormalized(centered(vectors, context_), context_);
        const Rows image = product(b_, basis, context_);
        const Eigenpairs pairs =
            symmetric_eigen(-product<Columns>(image.transpose(), image, context_), k_, context_);
        return {pairs.values.cwiseAbs(), product<Columns>(basis, pairs.vectors, context_)};
    }

    Columns by_dense() const {
        require_dense_null_space(n_, k_);
        // The constant vector is moved to the far end of the spectrum.
        Columns negated = uninitialized<Columns>(n_, n_);
        parallel_ranges(context_, n_, problems_per_task, [&](Range cols) {
            for (Index j = cols.begin; j < cols.end; ++j) {
                negated.col(j).setConstant(-2 * bound_ / double(n_));
                for (Index e = m_.starts[j]; e < m_.starts[j + 1]; ++e)
                    negated(m_.indices[e], j) -= m_.values[e];
            }
        });
        return symmetric_eigen(std::move(negated), k_, context_.phase("eigenvectors")).vectors;
    }

    FactorStructure analyze() const { return analyze_pattern(m_, context_.phase("ordering")); }

    /// M is singular, so it is shifted by as little as its rounding allows.
    Columns by_cholesky(FactorStructure structure) const {
        require_memory(8 * double(structure.entries), "The sparse factorisation", use_landmarks);
        const double cost = solve_cost * double(structure.entries);
        SparseCholesky factor(std::move(structure));
        // Each failure costs a factorisation, and a larger shift only a few more steps.
        constexpr double shift_growth = 8;
        for (double shift = epsilon * bound_;
             !factor.factorize(m_, shift, context_.phase("factorisation")); shift *= shift_growth)
            if (!(shift < bound_)) throw NotConverged("the alignment matrix cannot be factorised");
        const auto apply = [&](const Rows& x, const Context& c) {
            return centered(factor.solve(centered(x, c), c), c);
        };
        return converged_krylov({n_, apply, cost}, k_, options_, context_.phase("eigenvectors"))
            .vectors;
    }

    /// The Chebyshev polynomial that stays within [-1, 1] on [cut, top] and rises steeply below.
    std::optional<Columns> by_polynomial(double budget) const {
        const Context phase = context_.phase("eigenvectors");
        const double top = above_spectrum(phase);
        const bool through_b = 2 * b_.entries() < m_.starts.back();
        const ChebyshevFilter filter(through_b ? b_ : SparseView(), through_b ? transposed_ : m_,
                                     diffusion_order(m_, phase), top, phase);
        const double width = double(krylov_block(k_));
        for (FilterRounds round(top); round.can_go_on();) {
            const double cost =
                filter_cost * double(filter.entries() * round.degree()) / Doubles::size;
            // No round converges in fewer.
            constexpr double fewest_steps = 10;
            if (fewest_steps * width * cost > budget) break;
            const auto apply = [&](const Rows& x, const Context& c) {
                return centered(filter.apply(centered(x, c), round.cut(), round.degree(), c), c);
            };
            KrylovOptions options = options_;
            options.max_restarts = round.restarts(options_.max_restarts);
            options.max_cost = budget;
            const KrylovResult result = try_krylov({n_, apply, cost}, k_, options, phase);
            if (result.converged) return result.vectors;
            budget -= double(result.steps) * width * cost;
            round.advance(ritz_pairs(result.vectors).values[k_ - 1]);
        }
        return {};
    }

private:
    /// The filter would blow up an eigenvalue above this, so a rough estimate gets a wide margin.
    double above_spectrum(const Context& context) const {
        constexpr double rough = 1e-4;
        constexpr double margin = 1.02;
        const SymmetricOperator plain{
            n_, [&](const Rows& x, const Context& c) { return product(m_, x, c); },
            sparse_product_cost * double(m_.starts.back())};
        return margin * converged_krylov(plain, 1, {.tolerance = rough}, context).values[0];
    }

    SparseView b_;
    FixedSparse transposed_, m_;
    Index n_, k_;
    const KrylovOptions& options_;
    const Context& context_;
    double bound_;  // on the norm of M
};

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
/// eigenvectors. `k` must be less than the number of columns.
inline Eigenpairs smallest_eigenpairs(SparseView b, Index k, NullSpaceSolver solver,
                                      const KrylovOptions& options, const Context& context) {
    const NullSpace problem(b, k, options, context);
    const auto vectors = [&]() -> Columns {
        // Up to here the Krylov basis would be about as large as the matrix.
        constexpr Index least_basis = 120;
        constexpr Index basis_per_pair = 4;
        const Index krylov_size = least_basis + basis_per_pair * k;
        if (solver == NullSpaceSolver::dense || b.cols <= krylov_size) return problem.by_dense();
        if (solver == NullSpaceSolver::polynomial) {
            // Some minutes, after which the filter is not going to converge.
            constexpr double most_work = 1e13;
            if (auto found = problem.by_polynomial(most_work)) return *found;
            throw NotConverged("the polynomial filter did not converge; use another solver");
        }
        FactorStructure structure = problem.analyze();
        // The filter may spend what the factorisation would.
        if (solver == NullSpaceSolver::automatic &&
            tries_filter(b, structure.operations, fits_in_memory(8 * double(structure.entries))))
            if (auto found = problem.by_polynomial(2 * structure.operations)) return *found;
        return problem.by_cholesky(std::move(structure));
    };
    return problem.ritz_pairs(vectors());
}

}  // namespace lowdim::detail
