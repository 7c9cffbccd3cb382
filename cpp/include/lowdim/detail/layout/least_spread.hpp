// Keeps an exaggerated t-SNE map within float's resolution. Where the attraction outweighs the
// repulsion, a map, one of its axes or one of its clusters shrinks by a factor at each step. Points
// that have become equal feel the same forces, and would never part again.
#pragma once

#include "lowdim/detail/dense/eigh.hpp"
#include "lowdim/detail/support/random.hpp"

namespace lowdim::detail {

/// The deviation that every axis keeps. The kernel is flat at this size, so the forces are linear
/// in the map, and stretching it changes nothing but its scale.
inline constexpr double least_spread = 1e-4;
/// A map whose mean is this many deviations from the origin loses two of float's seven digits.
inline constexpr double furthest_drift = 100;
/// The size of a shake, as a share of a point's distance from the centre: a few roundings.
inline constexpr double shake_size = 8 * double(std::numeric_limits<float>::epsilon());

/// Centres a map that has drifted or grown thin, and stretches it and its `velocity` along the thin
/// axes. Any other map stays as it is.
inline void keep_least_spread(Matrix<float>& y, Matrix<float>& velocity, const Context& context) {
    Rows centred = y.cast<double>();
    const Eigen::RowVectorXd mean = centred.colwise().mean();
    centred.rowwise() -= mean;
    const Columns covariance =
        product<Columns>(centred.transpose(), centred, context) / double(y.rows());
    if (!covariance.allFinite()) return;
    const Eigenpairs axes = symmetric_eigen(covariance, y.cols(), context);
    const Vector deviations = square_roots(axes.values.cwiseMax(0.0));
    // An axis that is lost in the others' rounding has no shape to stretch.
    const double rounding = std::sqrt(epsilon) * deviations[0];
    const Vector stretch = deviations.unaryExpr([rounding](double deviation) {
        return deviation > rounding ? std::max(least_spread / deviation, 1.0) : 1.0;
    });
    if (stretch.maxCoeff() == 1 && mean.norm() <= furthest_drift * deviations[0]) return;
    const Columns stretched = axes.vectors * stretch.asDiagonal();
    const Rows map = product(stretched, axes.vectors.transpose(), context);
    y = product(centred, map, context).cast<float>();
    velocity = product(Rows(velocity.cast<double>()), map, context).cast<float>();
}

/// Moves each point by a few roundings, so that a cluster far from the centre can unfold again.
inline void shake(Matrix<float>& y, Random random) {
    for (auto point : y.rowwise()) {
        const double size = shake_size * double(point.cwiseAbs().maxCoeff());
        for (float& coordinate : point) coordinate += float(size * (2 * random.uniform() - 1));
    }
}

}  // namespace lowdim::detail
