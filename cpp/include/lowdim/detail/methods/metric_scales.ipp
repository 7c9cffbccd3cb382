// The definitions for metric_scales.hpp.
#pragma once

#include "lowdim/detail/axes/summary.hpp"
#include "lowdim/detail/dense/cholesky.hpp"
#include "lowdim/detail/dense/symmetry.hpp"
#include "lowdim/detail/methods/metric_scales.hpp"
#include "lowdim/detail/methods/pca_model.hpp"
#include "lowdim/detail/support/columns.hpp"

namespace lowdim::detail {

LOWDIM_DEFINE Vector column_scales(const Summary& summary) {
    const double freedom = double(std::max<Index>(summary.count - 1, 1));
    return (summary.squares.array() > 0).select(summary.squares / freedom, infinity);
}

LOWDIM_DEFINE Rows inverse_covariance(const PcaModel& all, const Context& context) {
    const auto variances = all.explained_variance.array();
    return with_spectrum(all, (variances > 0).select(variances.inverse(), 0.0), 0, context);
}

LOWDIM_DEFINE Rows inverse_covariance(const Data& covariance, const Context& context) {
    const Index d = covariance.rows();
    check_rows(covariance, d, context, "V");
    Rows factor = covariance.dense();
    const double size = factor.cwiseAbs().maxCoeff();
    symmetrize_upper(View<double>(factor).transposed(), {0, d}, asymmetry_in_float * size, "V");
    require(cholesky(factor, context), "V must be positive definite");
    Rows inverse = Rows::Identity(d, d);
    cholesky_solve(factor, inverse, context);
    return inverse;
}

}  // namespace lowdim::detail
