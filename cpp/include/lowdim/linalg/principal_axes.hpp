// Exact routes to the leading eigenpairs of M^T M: M's squared singular values and right vectors.
// Forming M^T M gives every eigenvalue an error of eps * lambda_1. Each route keeps the pairs that
// this leaves accurate, and finds the others from M itself.
#pragma once

#include "lowdim/linalg/krylov.hpp"
#include "lowdim/linalg/svd.hpp"
#include "lowdim/linalg/tall_matrix.hpp"

namespace lowdim {

struct PrincipalAxes : Eigenpairs {
    /// The sum of all the eigenvalues. There may be more `values` than `vectors`.
    double total = 0;
};

namespace detail {

/// How many of the descending eigenvalues keep about nine digits (four in float) when squared.
template <class T = double>
Index trusted_count(const Vector& values) {
    const double floor = values[0] * (std::is_same_v<T, float> ? 1e-3 : 1e-7);
    return (values.array() >= floor).count();
}

/// The axes within the span of the orthonormal `basis`, or of everything, with nothing squared.
inline Eigenpairs axes_by_svd(const TallMatrix& m, const Columns* basis, const Context& context) {
    const Svd factors = square_svd(m.triangular_factor(basis, context), context);
    return {factors.values.cwiseAbs2(),
            basis ? product<Columns>(*basis, factors.v, context) : factors.v};
}

/// Recomputes the pairs after the first `good`. Their vectors lean towards the good ones by
/// eps * lambda_1 / lambda; the cross terms of M^T M, taken from the data, measure and undo that.
inline void refine_tail(const TallMatrix& m, Eigenpairs& pairs, Index good,
                        const Context& context) {
    const Index count = pairs.values.size() - good;
    auto head = pairs.vectors.leftCols(good);
    Columns tail = pairs.vectors.rightCols(count);
    Rows lean = product(head.transpose(), m.gram_times(tail, context), context);
    lean = pairs.values.head(good).cwiseInverse().asDiagonal() * lean;
    multiply(head, lean, tail, context, subtract_product);
    multiply(pairs.vectors.rightCols(count), lean.transpose(), head, context, add_product);
    const Eigenpairs refined = axes_by_svd(m, &tail, context);
    pairs.values.tail(count) = refined.values.cwiseMin(pairs.values[good - 1]);
    pairs.vectors.rightCols(count) = refined.vectors;
}

}  // namespace detail

/// By QR and SVD: several times the work of the other routes, for the same answer.
inline PrincipalAxes axes_by_qr(const TallMatrix& m, const VectorCount& count,
                                const Context& context) {
    require_memory(square_svd_bytes(m.cols()), message("An SVD of order ", m.cols()),
                   "Ask for fewer components, with svd_solver='auto'.");
    PrincipalAxes axes{detail::axes_by_svd(m, nullptr, context.phase("QR and SVD"))};
    axes.total = axes.values.sum();
    axes.vectors.conservativeResize(Eigen::NoChange, count(axes.values));
    return axes;
}

/// From M^T M: the covariance of tall data, or the Gram matrix of wide data. `count` picks the
/// number of vectors; `reads_all` says that it needs even the smallest values to be accurate.
inline PrincipalAxes axes_by_gram(const TallMatrix& m, const VectorCount& count, bool reads_all,
                                  bool try_float, const Context& context) {
    const Index n = m.cols();
    require_memory(symmetric_eigen_bytes(n, 0), message("A covariance matrix of order ", n),
                   "Ask for fewer components, with svd_solver='auto'.");
    bool spoiled = false;
    const auto decompose = [&]<class T>(T) {
        Columns gram = m.gram<T>(context.phase("covariance"));
        const double total = gram.trace();
        const auto needed = [&](const Vector& values) {
            spoiled = detail::trusted_count<T>(values) < (reads_all ? n : count(values));
            return !spoiled ? count(values) : std::is_same_v<T, float> ? 0 : n;
        };
        return PrincipalAxes{
            symmetric_eigen(std::move(gram), needed, context.phase("eigenvectors")), total};
    };
    if (try_float)
        if (PrincipalAxes axes = decompose(float()); !spoiled) return axes;
    PrincipalAxes axes = decompose(double());
    if (spoiled) {
        detail::refine_tail(m, axes, detail::trusted_count(axes.values),
                            context.phase("small components"));
        axes.vectors.conservativeResize(Eigen::NoChange, count(axes.values));
    }
    return axes;
}

inline SymmetricOperator gram_operator(const TallMatrix& m) {
    return {m.cols(), [&m](const Rows& b, const Context& c) { return m.gram_times(b, c); },
            m.gram_times_cost()};
}

/// The `k` leading axes by the Krylov solver, or nothing if they take more than `options.max_cost`.
/// Axes too small to trust are sought again with the trusted ones projected out.
inline std::optional<Eigenpairs> axes_by_krylov(const TallMatrix& m, Index k, KrylovOptions options,
                                                const Context& context) {
    const Context phase = context.phase("eigenvectors");
    Columns found(m.cols(), 0);
    SymmetricOperator op = gram_operator(m);
    while (found.cols() < k) {
        const Index missing = k - found.cols();
        const KrylovResult pairs = options.max_cost < infinity
                                       ? try_krylov_eigh(op, missing, options, phase)
                                       : krylov_eigh(op, missing, options, phase);
        if (!pairs.converged) return {};
        const Index good =
            pairs.values[0] <= options.noise ? missing : detail::trusted_count(pairs.values);
        if (good == k) return Eigenpairs{pairs.values.cwiseMax(0.0), pairs.vectors};
        options.noise = std::max(options.noise, square(32 * epsilon) * pairs.values[0]);
        found.conservativeResize(Eigen::NoChange, found.cols() + good);
        found.rightCols(good) = pairs.vectors.leftCols(good);
        found = orthonormalized(found, phase);
        op.apply = [&](const Rows& b, const Context& c) {
            const auto outside = [&](Rows v) {
                multiply(found, product(found.transpose(), v, c), v, c, subtract_product);
                return v;
            };
            return outside(m.gram_times(outside(b), c));
        };
    }
    return detail::axes_by_svd(m, &found, context.phase("small components"));
}

}  // namespace lowdim
