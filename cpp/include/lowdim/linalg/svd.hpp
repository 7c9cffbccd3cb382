// The dense singular value decomposition.
#pragma once

#include "lowdim/linalg/eigh.hpp"

namespace lowdim {

/// A = u * diag(values) * v^T, with descending values.
struct Svd {
    Columns u;
    Vector values;
    Columns v;

    /// Makes the largest entry of each column of u positive.
    void fix_signs() {
        for (Index j = 0; j < values.size(); ++j)
            if (leading_sign(u.col(j)) < 0) {
                u.col(j) *= -1;
                v.col(j) *= -1;
            }
    }
};

inline double square_svd_bytes(Index n) { return symmetric_eigen_bytes(2 * n, n); }

/// The eigenpairs of [0 A^T; A 0] are +-sigma and (v, +-u), which squares nothing. Where sigma is
/// tiny the two signs mix and the halves lose their orthogonality; restoring it in descending
/// order moves a vector by eps * sigma_1 / sigma, and so moves A by only eps * sigma_1.
inline Svd square_svd(const Columns& a, const Context& context) {
    const Index n = a.rows();
    auto augmented = uninitialized<Columns>(2 * n, 2 * n);
    augmented.setZero();
    augmented.bottomLeftCorner(n, n) = a;
    const Eigenpairs pairs = symmetric_eigen(std::move(augmented), n, context);
    return {orthonormalized(pairs.vectors.bottomRows(n), context), pairs.values.cwiseMax(0.0),
            orthonormalized(pairs.vectors.topRows(n), context)};
}

/// The decomposition of a matrix with at least as many rows as columns.
inline Svd tall_svd(Columns a, bool full_matrices, const Context& context) {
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

/// The singular value decomposition: thin, or with square u and v if `full_matrices`.
inline Svd svd(const Data& a, bool full_matrices = false, const Context& context = {}) {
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
    result.fix_signs();
    return result;
}

}  // namespace lowdim
