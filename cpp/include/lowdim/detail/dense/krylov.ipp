// The definitions for krylov.hpp.
#pragma once

#include "lowdim/detail/dense/block_lanczos.hpp"
#include "lowdim/detail/dense/krylov.hpp"
#include "lowdim/detail/dense/symmetric_product.hpp"
#include "lowdim/detail/dense/symmetry.hpp"

namespace lowdim {
namespace detail {

LOWDIM_DEFINE Rows centered(ConstView vectors, const Context& context) {
    const Index n = vectors.rows;
    auto result = uninitialized<Rows>(n, vectors.cols);
    std::vector<Rows> sums(ceil_div(n, block_rows_per_task));
    parallel_ranges(context, n, block_rows_per_task, [&](Range rows) {
        copy(vectors.row_range(rows), View<double>(result).row_range(rows), serial());
        Rows sum = Rows::Zero(1, vectors.cols);
        for (Index i = rows.begin; i < rows.end; ++i) sum += result.row(i);
        sums[rows.begin / block_rows_per_task] = std::move(sum);
    });
    const Eigen::RowVectorXd mean = sum_of(std::move(sums), context) / double(n);
    parallel_ranges(context, n, block_rows_per_task, [&](Range rows) {
        result.middleRows(rows.begin, rows.size()).rowwise() -= mean;
    });
    return result;
}

LOWDIM_DEFINE double krylov_cost(const SymmetricOperator& a, Index k) {
    const Index basis = krylov_capacity(k, krylov_block(k));
    // Typical of kernels and covariances of real data.
    const double vectors = 100 + 7 * double(k);
    // Up to an order of a few hundred, these cost more than the vectors do.
    constexpr double ritz_problems = 3;
    return vectors * (a.cost + orthogonalization_cost * double(a.size) * double(basis)) +
           ritz_problems * symmetric_eigen_cost(basis, k);
}

LOWDIM_DEFINE KrylovResult by_dense_solver(const SymmetricOperator& a, Index k,
                                           const Context& context) {
    Columns dense(a.size, a.size);
    // The operator's own scratch grows with the width of a block.
    constexpr Index panel = 32;
    for (Index b = 0; b < ceil_div(a.size, panel); ++b) {
        const Range cols = piece(b, panel, a.size);
        dense.middleCols(cols.begin, cols.size()) =
            a.apply(Rows::Identity(a.size, a.size).middleCols(cols.begin, cols.size()), context);
    }
    require(dense.allFinite(), "the matrix overflows or holds NaN; rescale the data");
    return {symmetric_eigen(std::move(dense), k, context), ceil_div(a.size, panel), true};
}

LOWDIM_DEFINE KrylovResult try_krylov(const SymmetricOperator& a, Index k,
                                      const KrylovOptions& options, const Context& context) {
    require(k >= 1 && k <= a.size, "k must be between 1 and ", a.size, ", not ", k);
    require_at_least("tol", options.tolerance, 0);
    const Index block = options.block_size > 0 ? options.block_size : krylov_block(k);
    const Index capacity = krylov_capacity(k, block);
    const bool spans_everything = a.size < capacity + 2 * block;
    require_memory(spans_everything ? symmetric_eigen_bytes(a.size, a.size)
                                    : 8 * double(a.size) * double(capacity + 2 * k + 4 * block),
                   message("Finding ", k, " eigenvectors of length ", a.size),
                   "Ask for fewer components.");
    if (!spans_everything) return BlockLanczos(a, k, block, options, context).solve();
    return by_dense_solver(a, k, context);
}

LOWDIM_DEFINE double few_eigenpairs_cost(Index n, Index k) {
    return std::min(krylov_cost({.size = n, .cost = stored_product_cost(n)}, k),
                    symmetric_eigen_cost(n, k));
}

LOWDIM_DEFINE std::optional<Eigenpairs> few_eigenpairs(ConstView a, Index k,
                                                       const Context& context) {
    const Index n = a.rows;
    const auto apply = [a](const Rows& x, const Context& c) { return symmetric_product(a, x, c); };
    const SymmetricOperator matrix{n, apply, stored_product_cost(n)};
    const double budget = symmetric_eigen_cost(n, k);
    if (k < 1 || k >= n || few_eigenpairs_cost(n, k) >= budget) return {};
    KrylovResult pairs = try_krylov(matrix, k, {.max_cost = budget}, context);
    if (!pairs.converged) return {};
    return pairs;
}

LOWDIM_DEFINE KrylovResult converged_krylov(const SymmetricOperator& a, Index k,
                                            const KrylovOptions& options, const Context& context) {
    KrylovResult result = try_krylov(a, k, options, context);
    if (!result.converged)
        throw NotConverged(message("the eigensolver did not converge in ", result.steps,
                                   " steps; raise max_iter or tol, or use the dense solver"));
    return result;
}

/// For a symmetric A, the small matrix P^T A P is symmetric too, whatever the random probes P.
inline void require_symmetric(const SymmetricOperator& a, const Context& context) {
    constexpr Index probes = 4;
    const Rows p = Random().matrix(a.size, probes);
    const Rows image = a.apply(p, context);
    require(image.allFinite(), "the matrix overflows or holds NaN; rescale the data");
    Rows reduced = product(p.transpose(), image, context);
    const double size = image.cwiseAbs().maxCoeff() * std::sqrt(double(a.size));
    symmetrize_upper(reduced, {0, probes}, asymmetry_in_float * size, "for random P, (P^T A P)");
}

}  // namespace detail

LOWDIM_DEFINE KrylovResult krylov_eigh(const SymmetricOperator& a, Index k,
                                       const KrylovOptions& options, const Context& context) {
    using namespace detail;
    require(a.size >= 1 && a.apply, "the operator needs its size and its function");
    const Context phase = context.phase("eigenvectors");
    require_symmetric(a, phase);
    KrylovResult result = converged_krylov(a, k, options, phase);
    fix_signs(result.vectors);
    return result;
}

}  // namespace lowdim
