// UMAP's similarity of two points on the map, 1 / (1 + a d^2b).
#pragma once

#include <Eigen/LU>

#include "lowdim/detail/support/numbers.hpp"

namespace lowdim::detail {

struct UmapCurve {
    double a = 1;
    double b = 1;

    /// The distance at which the similarity is a half.
    double unit() const { return std::pow(a, -0.5 / b); }
};

/// The curve nearest, in least squares, to 1 up to `min_dist` and exp(-(d - min_dist) / spread)
/// beyond. It is compared where umap-learn compares it, so that the parameters mean the same.
inline UmapCurve fitted_curve(double min_dist, double spread) {
    constexpr int points = 300;
    constexpr double spreads = 3;
    constexpr int steps = 30;  // of Gauss-Newton, which gains half a digit or more in each
    // log(a) and b, in units of the spread.
    Eigen::Vector2d fit(0, 1);
    for (int step = 0; step < steps; ++step) {
        Eigen::Matrix2d normal = Eigen::Matrix2d::Zero();
        Eigen::Vector2d downhill = Eigen::Vector2d::Zero();
        for (int p = 1; p < points; ++p) {
            const double d = spreads * p / (points - 1);
            const Eigen::Vector2d terms(1, 2 * std::log(d));
            const double q = 1 / (1 + std::exp(terms.dot(fit)));
            const Eigen::Vector2d slope = -q * (1 - q) * terms;
            normal += slope * slope.transpose();
            downhill += slope * (std::min(std::exp(min_dist / spread - d), 1.0) - q);
        }
        fit += normal.inverse() * downhill;
    }
    return {std::exp(fit[0]) * std::pow(spread, -2 * fit[1]), fit[1]};
}

}  // namespace lowdim::detail
