// The definitions for svd.hpp.
#pragma once

#include "lowdim/detail/dense/householder.hpp"
#include "lowdim/detail/dense/svd.hpp"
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

LOWDIM_DEFINE Svd square_svd(const Columns& a, const Context& context) {
    const Index n = a.rows();
    auto augmented = uninitialized<Columns>(2 * n, 2 * n);
    augmented.setZero();
    augmented.bottomLeftCorner(n, n) = a;
    const Eigenpairs pairs = symmetric_eigen(std::move(augmented), n, context);
    return {orthonormalized(pairs.vectors.bottomRows(n), context), pairs.values.cwiseMax(0.0),
            orthonormalized(pairs.vectors.topRows(n), context)};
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
