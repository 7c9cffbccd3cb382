// The dense symmetric eigensolver.
#pragma once

#include <optional>

#include "lowdim/linalg/symmetry.hpp"
#include "lowdim/linalg/tridiagonal_eigen.hpp"
#include "lowdim/linalg/tridiagonalize.hpp"
#include "lowdim/support/columns.hpp"

namespace lowdim {

/// The power of two that brings `magnitude` into [1, 2). Multiplying by it rounds nothing.
inline double normalizing_scale(double magnitude) {
    constexpr int lowest_exponent = std::numeric_limits<double>::min_exponent - 1;
    return magnitude > 0 ? std::ldexp(1.0, -std::max(std::ilogb(magnitude), lowest_exponent)) : 1.0;
}

/// -1 if the largest entry of `x` is negative, else 1. Of entries equal to within rounding, the
/// first decides, so that symmetric data gets the same signs from every solver.
inline double leading_sign(ConstView x) {
    double largest = 0;
    for (Index i = 0; i < x.rows; ++i) largest = std::max(largest, std::abs(x(i, 0)));
    // Wider than any solver's error in a vector that is well apart from the others.
    constexpr double tie = 1e-11;
    for (Index i = 0; i < x.rows; ++i)
        if (std::abs(x(i, 0)) >= largest * (1 - tie)) return x(i, 0) < 0 ? -1 : 1;
    return 1;
}

/// Makes the largest entry of each column positive: the sign convention of every method.
inline void fix_signs(View<double> vectors) {
    for (Index j = 0; j < vectors.cols; ++j)
        if (leading_sign(vectors.col_range({j, j + 1})) < 0) vectors.map().col(j) *= -1;
}

/// Bytes that `symmetric_eigen` needs at its peak, its argument included.
inline double symmetric_eigen_bytes(Index n, Index k) {
    return 8 * double(n) * (2.5 * double(n) + 2.5 * double(k));
}

/// Its time, in the floating-point operations that a matrix product does in as long.
/// The factors are rough, and only steer the choice of a route.
inline double symmetric_eigen_cost(Index n, Index k) {
    return square(double(n)) * (3.5 * double(n) + 3 * double(k) + 1500);
}

/// All the eigenvalues of the matrix whose lower triangle is in `a`, and as many of the leading
/// eigenvectors as `count` asks for when it has seen them.
inline Eigenpairs symmetric_eigen(Columns a, const VectorCount& count, const Context& context) {
    const Index n = a.rows();
    if (n == 0) return {};
    double largest = 0;
    for (Index j = 0; j < n; ++j)
        largest = std::max(largest, a.col(j).tail(n - j).cwiseAbs().maxCoeff());
    const double scale = normalizing_scale(largest);
    for (Index j = 0; j < n; ++j) {
        a.col(j).head(j).setZero();
        a.col(j).tail(n - j) *= scale;
    }
    const Tridiagonal t = tridiagonalize(a, context);
    Eigenpairs pairs = tridiagonal_eigen(
        t.diagonal, t.off_diagonal, [&](const Vector& values) { return count(values / scale); },
        context);
    pairs.values /= scale;
    apply_reflectors(a.bottomLeftCorner(n - 1, n - 1), t.tau, pairs.vectors.bottomRows(n - 1),
                     context);
    return pairs;
}

/// The `k` largest eigenpairs of the matrix whose lower triangle is in `a`.
inline Eigenpairs symmetric_eigen(Columns a, Index k, const Context& context) {
    Eigenpairs pairs = symmetric_eigen(std::move(a), [k](const Vector&) { return k; }, context);
    pairs.values.conservativeResize(k);
    return pairs;
}

/// The `k` largest eigenvalues, by value, of a symmetric matrix (all of them by default), and
/// their eigenvectors. Throws if `a` is not symmetric to within its own rounding.
inline Eigenpairs eigh(const Data& a, OptionalIndex k = {}, const Context& context = {}) {
    const Index n = a.rows();
    const Index count = k.value_or(n);
    require(a.cols() == n, "A must be square, not ", n, " x ", a.cols());
    const double size = summarize_columns(a, context, "A").magnitude().maxCoeff();
    require(count >= 1 && count <= n, "k must be between 1 and ", n, ", not ", count);
    require_memory(symmetric_eigen_bytes(n, count), message("An eigendecomposition of order ", n),
                   "");
    auto copy = uninitialized<Columns>(n, n);
    const View<double> by_rows = View<double>(copy).transposed();
    a.read({0, n}, Range{0, n}, by_rows);
    const double tolerance =
        size * (a.is_float32() ? detail::asymmetry_in_float : detail::asymmetry_in_double);
    parallel_ranges(context, n, problems_per_task,
                    [&](Range rows) { detail::symmetrize_upper(by_rows, rows, tolerance, "A"); });
    Eigenpairs pairs = symmetric_eigen(std::move(copy), count, context.phase("eigenvectors"));
    fix_signs(pairs.vectors);
    return pairs;
}

}  // namespace lowdim
