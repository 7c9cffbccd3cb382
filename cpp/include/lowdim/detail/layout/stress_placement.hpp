// The place that minimises one new point's stress against fixed points, by SMACOF's majorisation.
#pragma once

#include "lowdim/detail/support/memory.hpp"
#include "lowdim/detail/support/simd.hpp"

namespace lowdim::detail {

class StressPlacement {
public:
    explicit StressPlacement(const Rows& points)
        : n_(points.rows()), points_(Columns::Zero(round_up(n_, Doubles::size), points.cols())) {
        points_.topRows(n_) = points;
    }

    /// `targets` has the point's distance to each of the fixed ones, or NaN where that is unknown.
    Vector place(const Vector& targets) const {
        Vector wanted = Vector::Zero(points_.rows());
        Vector centre = Vector::Zero(points_.cols());
        double known = 0;
        Index nearest = -1;
        for (Index j = 0; j < n_; ++j) {
            if (std::isnan(targets[j])) continue;
            wanted[j] = targets[j];
            ++known;
            for (Index c = 0; c < centre.size(); ++c) centre[c] += points_(j, c);
            if (nearest < 0 || targets[j] < targets[nearest]) nearest = j;
        }
        // As many steps as a fit takes at most, or until the place has settled to nine digits.
        constexpr int most_steps = 300;
        const double settled = 1e-9 * wanted.sum() / known;
        Vector y = points_.row(nearest);
        Vector next(y.size());
        Vector pulls(points_.rows());
        for (int step = 0; step < most_steps; ++step) {
            set_pulls(y, wanted, pulls);
            for (Index c = 0; c < y.size(); ++c)
                next[c] = (centre[c] + pull_along(c, y[c], pulls)) / known;
            y.swap(next);
            if ((next - y).norm() <= settled) break;
        }
        return y;
    }

private:
    /// Each target over its present distance.
    void set_pulls(const Vector& y, const Vector& wanted, Vector& pulls) const {
        for (Index j = 0; j < points_.rows(); j += Doubles::size) {
            Doubles squared = 0.0;
            for (Index c = 0; c < y.size(); ++c) {
                const Doubles gap = y[c] - Doubles::load(&points_(j, c));
                squared = fma(gap, gap, squared);
            }
            ((0.0 < squared) & (Doubles::load(&wanted[j]) / sqrt(squared))).store(&pulls[j]);
        }
    }

    double pull_along(Index c, double y, const Vector& pulls) const {
        Doubles sum = 0.0;
        for (Index j = 0; j < points_.rows(); j += Doubles::size)
            sum = fma(Doubles::load(&pulls[j]), y - Doubles::load(&points_(j, c)), sum);
        return sum.sum();
    }

    Index n_;
    Columns points_;
};

}  // namespace lowdim::detail
