// The definitions for eigh.hpp.
#pragma once

#include "lowdim/detail/dense/eigh.hpp"
#include "lowdim/detail/dense/symmetry.hpp"
#include "lowdim/detail/dense/tridiagonal_eigen.hpp"
#include "lowdim/detail/dense/tridiagonalize.hpp"
#include "lowdim/detail/support/columns.hpp"

namespace lowdim {
namespace detail {

LOWDIM_DEFINE double leading_sign(ConstView x) {
    double largest = 0;
    for (Index i = 0; i < x.rows; ++i) largest = std::max(largest, std::abs(x(i, 0)));
    // Wider than any solver's error in a vector that is well apart from the others.
    constexpr double tie = 1e-11;
    for (Index i = 0; i < x.rows; ++i)
        if (std::abs(x(i, 0)) >= largest * (1 - tie)) return x(i, 0) < 0 ? -1 : 1;
    return 1;
}

LOWDIM_DEFINE void fix_signs(View<double> vectors, const Context& context) {
    parallel_ranges(context, vectors.cols, grain_for(4 * vectors.rows), [&](Range cols) {
        for (Index j = cols.begin; j < cols.end; ++j)
            if (leading_sign(vectors.col_range({j, j + 1})) < 0) vectors.map().col(j) *= -1;
    });
}

LOWDIM_DEFINE Eigenpairs symmetric_eigen(Columns a, const VectorCount& count,
                                         const Context& context) {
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

LOWDIM_DEFINE Eigenpairs symmetric_eigen(Columns a, Index k, const Context& context) {
    Eigenpairs pairs = symmetric_eigen(std::move(a), [k](const Vector&) { return k; }, context);
    pairs.values.conservativeResize(k);
    return pairs;
}

}  // namespace detail

LOWDIM_DEFINE Eigenpairs eigh(const Data& a, OptionalIndex k, const Context& context) {
    using namespace detail;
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
    const double tolerance = size * (a.is_float32() ? asymmetry_in_float : asymmetry_in_double);
    parallel_ranges(context, n, problems_per_task,
                    [&](Range rows) { symmetrize_upper(by_rows, rows, tolerance, "A"); });
    Eigenpairs pairs = symmetric_eigen(std::move(copy), count, context.phase("eigenvectors"));
    fix_signs(pairs.vectors);
    return pairs;
}

}  // namespace lowdim
