// The definitions for null_space.hpp. Both iterative routes hand the Krylov solver a function of
// the matrix M that makes the smallest eigenvalues the largest.
#pragma once

#include "lowdim/detail/dense/householder.hpp"
#include "lowdim/detail/dense/krylov.hpp"
#include "lowdim/detail/graph/diffusion_order.hpp"
#include "lowdim/detail/sparse/cholesky.hpp"
#include "lowdim/detail/sparse/gram.hpp"
#include "lowdim/detail/sparse/product.hpp"
#include "lowdim/detail/spectral/chebyshev_filter.hpp"
#include "lowdim/detail/spectral/filter_rounds.hpp"
#include "lowdim/detail/spectral/null_space.hpp"
#include "lowdim/detail/support/csr.hpp"

namespace lowdim::detail {

LOWDIM_DEFINE void require_dense_null_space(Index n, Index k) {
    require_memory(symmetric_eigen_bytes(n, k), message("The dense solver on ", n, " rows"),
                   "Use eigen_solver='auto', or fit on a sample of landmark rows.");
}

/// About the work per stored entry, in operations of a matrix product: of the two triangular
/// solves and of a sparse product; and of a step of the filter, for its least width of columns.
inline constexpr double solve_cost = 20;
inline constexpr double sparse_product_cost = 12;
inline constexpr double filter_cost = 64;

struct SingularMatrix {
    SparseView m;
    /// B and its transpose, if M = B^T B.
    SparseView b = {};
    SparseView transposed = {};
    /// Of unit length. If there is none, it is the constant vector.
    Vector null = {};
    /// A bound on the eigenvalues, if a close one is known.
    std::optional<double> top = {};
};

class NullSpace : SingularMatrix {
public:
    NullSpace(SingularMatrix matrix, Index k, const KrylovOptions& options, const Context& context)
        : SingularMatrix(std::move(matrix)),
          n_(m.rows),
          k_(k),
          options_(options),
          context_(context),
          bound_(std::max(1.0, largest_row_sum(m, context))) {}

    /// Up to here the Krylov basis would be about as large as the matrix.
    bool is_small() const {
        constexpr Index least_basis = 120;
        constexpr Index basis_per_pair = 4;
        return n_ <= least_basis + basis_per_pair * k_;
    }

    /// The Ritz pairs of M, ascending, within the span of some vectors. Going through B keeps tiny
    /// eigenvalues accurate and positive.
    Eigenpairs ritz_pairs(const Columns& vectors) const {
        const Columns basis = orthonormalized(without_null(vectors, context_), context_);
        const Rows image = product(b.rows > 0 ? b : m, basis, context_);
        const ConstView left = b.rows > 0 ? ConstView(image) : ConstView(basis);
        const Eigenpairs pairs =
            symmetric_eigen(-product<Columns>(left.transposed(), image, context_), k_, context_);
        return {pairs.values.cwiseAbs(), product<Columns>(basis, pairs.vectors, context_)};
    }

    Columns by_dense() const {
        require_dense_null_space(n_, k_);
        const Vector unit =
            null.size() > 0 ? null : Vector::Constant(n_, 1 / std::sqrt(double(n_)));
        Columns negated =
            dense_negated(unit, 2 * bound_, context_, [&](Index j, Buffer<double>&, auto add) {
                for (Index e = m.starts[j]; e < m.starts[j + 1]; ++e)
                    add(m.indices[e], m.values[e]);
            });
        return symmetric_eigen(std::move(negated), k_, context_.phase("eigenvectors")).vectors;
    }

    FactorStructure analyze() const { return analyze_pattern(m, context_.phase("ordering")); }

    /// M is singular, so it is shifted by as little as its rounding allows.
    Columns by_cholesky(FactorStructure structure) const {
        require_memory(8 * double(structure.entries), "The sparse factorisation", use_landmarks);
        const double cost = solve_cost * double(structure.entries);
        SparseCholesky factor(std::move(structure));
        // Each failure costs a factorisation, and a larger shift only a few more steps.
        constexpr double shift_growth = 8;
        for (double shift = epsilon * bound_;
             !factor.factorize(m, shift, context_.phase("factorisation")); shift *= shift_growth)
            if (!(shift < bound_)) throw NotConverged("the alignment matrix cannot be factorised");
        const auto apply = [&](const Rows& x, const Context& c) {
            return without_null(factor.solve(without_null(x, c), c), c);
        };
        return converged_krylov({n_, apply, cost}, k_, options_, context_.phase("eigenvectors"))
            .vectors;
    }

    /// The Chebyshev polynomial that stays within [-1, 1] on [cut, top] and rises steeply below.
    std::optional<Columns> by_polynomial(double budget) const {
        const Context phase = context_.phase("eigenvectors");
        const double highest = top ? *top : above_spectrum(phase);
        const bool through_b = b.rows > 0 && 2 * b.entries() < m.entries();
        const ChebyshevFilter filter(through_b ? b : SparseView(), through_b ? transposed : m,
                                     diffusion_order(m, phase), highest, phase);
        const Index block = least_krylov_block(k_);
        const double width = double(block);
        for (FilterRounds round(highest); round.can_go_on();) {
            const double cost =
                filter_cost * double(filter.entries() * round.degree()) / ChebyshevFilter::narrow;
            // No round converges in fewer.
            constexpr double fewest_steps = 10;
            if (fewest_steps * width * cost > budget) break;
            const auto apply = [&](const Rows& x, const Context& c) {
                return without_null(
                    filter.apply(without_null(x, c), round.cut(), round.degree(), c), c);
            };
            KrylovOptions options = options_;
            options.block_size = block;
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
    Rows without_null(ConstView vectors, const Context& context) const {
        if (null.size() == 0) return centered(vectors, context);
        Rows rest = copy_as<Rows>(vectors, context);
        multiply(null, product(null.transpose(), rest, context), rest, context, subtract_product);
        return rest;
    }

    /// The filter would blow up an eigenvalue above this, so a rough estimate gets a wide margin.
    double above_spectrum(const Context& context) const {
        constexpr double rough = 1e-4;
        constexpr double margin = 1.02;
        const SymmetricOperator plain{
            n_, [&](const Rows& x, const Context& c) { return product(m, x, c); },
            sparse_product_cost * double(m.entries())};
        return margin * converged_krylov(plain, 1, {.tolerance = rough}, context).values[0];
    }

    Index n_, k_;
    const KrylovOptions& options_;
    const Context& context_;
    double bound_;  // on the norm of M
};

LOWDIM_DEFINE Eigenpairs smallest_eigenpairs(SparseView b, Index k, NullSpaceSolver solver,
                                             const KrylovOptions& options, const Context& context) {
    const FixedSparse transposed = transpose(b, context);
    const FixedSparse m = gram_of_columns(b, transposed, context);
    const NullSpace problem({m, b, transposed}, k, options, context);
    const auto vectors = [&]() -> Columns {
        if (solver == NullSpaceSolver::dense || problem.is_small()) return problem.by_dense();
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

LOWDIM_DEFINE Eigenpairs smallest_eigenpairs(SparseView laplacian, const Vector& null, Index k,
                                             const KrylovOptions& options, const Context& context) {
    // No eigenvalue exceeds twice the largest diagonal entry, and the others are negative.
    const double top =
        2 * *std::max_element(laplacian.values, laplacian.values + laplacian.entries());
    const NullSpace problem({.m = laplacian, .null = null, .top = top}, k, options, context);
    const auto vectors = [&]() -> Columns {
        if (problem.is_small()) return problem.by_dense();
        // The filter takes about this many steps for each link across a graph without a bottleneck.
        constexpr double steps_per_hop = 30;
        const double hops = std::ranges::max(hops_from(laplacian, 0));
        const double step = filter_cost * double(laplacian.entries() * std::max<Index>(k / 2, 1));
        // A compact graph has a heavy factor, whose mere plan can take longer than the filter.
        constexpr double compact_hops = 32;
        constexpr double patience = 4;
        double spent = 0;
        if (hops <= compact_hops) {
            spent = patience * compact_hops * steps_per_hop * step;
            if (auto found = problem.by_polynomial(spent)) return *found;
        }
        FactorStructure structure = problem.analyze();
        if (structure.operations > std::max(hops * steps_per_hop * step, spent) ||
            !fits_in_memory(8 * double(structure.entries)))
            if (auto found = problem.by_polynomial(2 * structure.operations)) return *found;
        return problem.by_cholesky(std::move(structure));
    };
    return problem.ritz_pairs(vectors());
}

}  // namespace lowdim::detail
