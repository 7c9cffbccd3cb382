// Kernel PCA's way back from coordinates to rows, by kernel ridge regression.
#pragma once

#include "lowdim/detail/dense/cholesky.hpp"
#include "lowdim/detail/dense/eigh.hpp"
#include "lowdim/detail/pairwise/kernels.hpp"
#include "lowdim/kernel_pca.hpp"

namespace lowdim::detail {

/// Refuses a map that cannot be learnt, before the fit that precedes it.
inline void check_pre_image_options(Index rows, Index cols, const KernelPcaOptions& options) {
    if (!options.fit_inverse_transform) return;
    require(options.kernel.kind != KernelKind::precomputed,
            "Cannot fit_inverse_transform with a precomputed kernel");
    require_at_least("alpha", options.alpha, 0);
    require_memory(8 * double(rows) * double(rows + cols),
                   message("The pre-image map of ", rows, " rows"), use_landmarks);
}

/// Solves (K(anchors) + alpha I) dual_coef = training - mean. The ridge shrinks towards the mean.
inline void fit_pre_image(KernelPcaModel& model, Rows anchors, double alpha,
                          const Context& context) {
    const Data& x = model.training;
    const Index n = x.rows();
    const Context phase = context.phase("pre-images");
    model.anchors = std::move(anchors);
    model.mean = summarize_columns(x, context).mean;
    model.dual_coef = zeros<Rows>(n, x.cols());
    if (model.anchors.cols() == 0) return;
    x.read({0, n}, Range{0, x.cols()}, View<double>(model.dual_coef), model.mean.data());
    const auto regularized = [&] {
        Rows k = to_matrix<double>(kernel_values(model.anchors, model.kernel, phase), true, phase);
        k.diagonal().array() += alpha;
        return k;
    };
    if (Rows l = regularized();
        alpha > double(n) * epsilon * l.diagonal().maxCoeff() && cholesky(l, phase)) {
        cholesky_solve(l, model.dual_coef, phase);
        return;
    }
    // An indefinite or singular system gets its least-squares solution.
    require_memory(symmetric_eigen_bytes(n, n), "The pre-image map of an indefinite kernel",
                   use_landmarks);
    const Eigenpairs pairs = symmetric_eigen(regularized(), n, phase);
    const auto values = pairs.values.array();
    const Vector inverses = (values.abs() > double(n) * epsilon * values.abs().maxCoeff())
                                .select(values.inverse(), 0.0);
    const Rows scaled =
        inverses.asDiagonal() * product(pairs.vectors.transpose(), model.dual_coef, phase);
    model.dual_coef = product(pairs.vectors, scaled, phase);
}

inline Rows pre_images(const KernelPcaModel& model, const Data& y, const Context& context) {
    require(model.mean.size() > 0, "pre-images need a fit with fit_inverse_transform");
    require_sound(model.dual_coef.rows() == model.anchors.rows() &&
                      model.dual_coef.cols() == model.mean.size() && model.anchors.rows() > 0 &&
                      model.dual_coef.allFinite() && model.mean.allFinite() &&
                      model.anchors.allFinite(),
                  "pre-image map");
    auto rows = zeros<Rows>(y.rows(), model.mean.size());
    if (model.anchors.cols() > 0 || y.cols() > 0) {
        check_rows(y, model.anchors.cols(), context);
        rows = product(kernel_values(y, model.anchors, model.kernel, context),
                       PackedFactor<double>(model.dual_coef), context.phase("pre-images"));
    }
    rows.rowwise() += model.mean.transpose();
    return rows;
}

}  // namespace lowdim::detail
