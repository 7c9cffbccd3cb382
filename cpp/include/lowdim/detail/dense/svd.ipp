// The definitions for svd.hpp.
#pragma once

#include "lowdim/detail/dense/bidiagonalize.hpp"
#include "lowdim/detail/dense/householder.hpp"
#include "lowdim/detail/dense/svd.hpp"
#include "lowdim/detail/dense/tridiagonal_eigen.hpp"
#include "lowdim/detail/support/columns.hpp"

namespace lowdim {
namespace detail {

LOWDIM_DEFINE void fix_signs(Svd& svd) {
    for (Index j = 0; j < svd.values.size(); ++j) {
        if (leading_sign(svd.u.col(j)) > 0) continue;
        svd.u.col(j) *= -1;
        svd.v.col(j) *= -1;
    }
}

/// The rows of `pairs.vectors` from `first` on, in steps of two, as orthonormal columns. The
/// vectors of sigma and -sigma mix by eps * sigma_1 / sigma, so the halves of small values lose
/// their orthogonality. Restoring it in descending order moves A by only eps * sigma_1.
inline Columns orthonormal_half(const Eigenpairs& pairs, Index first, const Context& context) {
    // Above the first share there is nothing to restore. Below the second, a half can be all zero.
    constexpr double unmixed = 1.0 / 16;
    constexpr double independent = 1e-10;
    const Index n = pairs.vectors.cols();
    Columns half = std::numbers::sqrt2 * ConstView(&pairs.vectors(first, 0), n, n, 2, 2 * n).map();
    const auto values = pairs.values.head(n).array();
    const Index good =
        values[n - 1] > independent * values[0] ? (values >= unmixed * values[0]).count() : 0;
    if (good < n) half.rightCols(n - good) = orthonormalized(half.rightCols(n - good), context);
    return half;
}

/// For a bidiagonal B, [0 B^T; B 0] is tridiagonal once v and u are interleaved. Its eigenpairs are
/// +-sigma and (v, +-u).
LOWDIM_DEFINE Svd square_svd(const Columns& a, const Context& context) {
    const Index n = a.rows();
    const double scale = normalizing_scale(a.cwiseAbs().maxCoeff());
    const Bidiagonalization reduced(a * scale, context);
    const Eigenpairs pairs = tridiagonal_eigen(
        Vector::Zero(2 * n), reduced.entries(), [n](const Vector&) { return n; }, context);
    Svd result{orthonormal_half(pairs, 1, context), pairs.values.head(n).cwiseMax(0.0) / scale,
               orthonormal_half(pairs, 0, context)};
    reduced.transform_back(result.u, result.v, context);
    return result;
}

LOWDIM_DEFINE Svd tall_svd(Columns a, bool full_matrices, const Context& context) {
    const Index m = a.rows();
    const Index n = a.cols();
    if (m == n) return square_svd(a, context);
    const Qr qr(std::move(a), context);
    Svd result = square_svd(qr.r(), context);
    if (full_matrices) {
        Columns extended = Columns::Identity(m, m);
        extended.topLeftCorner(n, n) = result.u;
        result.u = std::move(extended);
    }
    result.u = qr.q_times(result.u, context);
    return result;
}

}  // namespace detail

LOWDIM_DEFINE Svd svd(const Data& a, bool full_matrices, const Context& context) {
    using namespace detail;
    const double scale =
        normalizing_scale(summarize_columns(a, context, "A").magnitude().maxCoeff());
    const bool wide = a.rows() < a.cols();
    const Index m = std::max(a.rows(), a.cols());
    const Index n = std::min(a.rows(), a.cols());
    require_memory(square_svd_bytes(n) + 16 * double(m) * double(full_matrices ? m + n : n),
                   message("The SVD of a ", a.rows(), " x ", a.cols(), " matrix"),
                   "randomized_svd finds the leading part in less.");
    auto tall = uninitialized<Columns>(m, n);
    const View<double> target = tall;
    a.read({0, a.rows()}, Range{0, a.cols()}, wide ? target.transposed() : target);
    tall *= scale;
    Svd result = tall_svd(std::move(tall), full_matrices, context.phase("singular vectors"));
    result.values /= scale;
    if (wide) result.u.swap(result.v);
    fix_signs(result);
    return result;
}

}  // namespace lowdim
