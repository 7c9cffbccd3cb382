// The eigenproblem of a diagonal matrix plus a rank-one term, D + rho z z^T with rho > 0.
#pragma once

#include "lowdim/detail/support/parallel.hpp"
#include "lowdim/detail/support/simd.hpp"

namespace lowdim::detail {

/// The eigenvalues are the roots of f(x) = 1/rho + sum z_j^2 / (d_j - x): one between each two
/// poles, and one after the last. `poles` ascend strictly and no weight is zero.
class SecularEquation {
public:
    SecularEquation(Vector poles, Vector weights, double rho, const Context& context)
        : d_(std::move(poles)),
          z_(std::move(weights)),
          rho_(rho),
          origin_(size()),
          offset_(size()) {
        parallel_ranges(context, size(), grain_for(4 * size()), [&](Range roots) {
            for (Index i = roots.begin; i < roots.end; ++i) find_root(i);
        });
        recompute_weights(context);
    }

    Index size() const { return d_.size(); }
    double eigenvalue(Index i) const { return origin_[i] + offset_[i]; }
    Vector eigenvector(Index i) const {
        return (z_.array() / ((d_.array() - origin_[i]) - offset_[i])).matrix().normalized();
    }

private:
    struct Terms {
        double value = 0;
        double slope = 0;
    };

    /// The terms of f and f' for a range of poles, at x = origin + offset.
    Terms terms(Range poles, double origin, double offset) const {
        Doubles values = 0.0;
        Doubles slopes = 0.0;
        Index j = poles.begin;
        for (; j + Doubles::size <= poles.end; j += Doubles::size) {
            const Doubles z = Doubles::load(&z_[j]);
            const Doubles ratio = z / ((Doubles::load(&d_[j]) - origin) - offset);
            values = fma(z, ratio, values);
            slopes = fma(ratio, ratio, slopes);
        }
        Terms sum{values.sum(), slopes.sum()};
        for (; j < poles.end; ++j) {
            const double ratio = z_[j] / ((d_[j] - origin) - offset);
            sum.value += z_[j] * ratio;
            sum.slope += ratio * ratio;
        }
        return sum;
    }

    /// A root is kept as an offset from its nearer pole, so that d_j - x keeps its relative
    /// accuracy. Each step solves a model of f with two poles, within a shrinking bracket.
    void find_root(Index i) {
        const Index n = size();
        const bool last = i == n - 1;
        double origin = d_[i];
        double low = 0;
        double high = last ? rho_ * z_.squaredNorm() : (d_[i + 1] - d_[i]) / 2;
        double x = high;
        const Index split = last ? i : i + 1;
        // A handful are usual; the rest is room for bisection.
        constexpr int most_steps = 400;
        for (int step = 0; n > 1 && step < most_steps; ++step) {
            const Terms left = terms({0, split}, origin, x);
            const Terms right = terms({split, n}, origin, x);
            const double f = 1 / rho_ + left.value + right.value;
            if (std::abs(f) <= 2 * epsilon * (1 / rho_ - left.value + std::abs(right.value))) break;
            if (step == 0 && !last && f < 0) {
                origin = d_[i + 1];
                x = -x;
                high = 0;
            }
            (f < 0 ? low : high) = x;
            const double p = (d_[split - 1] - origin) - x;
            const double q = (d_[split] - origin) - x;
            const double a = (p + q) * f - p * q * (left.slope + right.slope);
            const double b = p * q * f;
            const double c = f - p * left.slope - q * right.slope;
            const double root = (last ? 1 : -1) * std::sqrt(std::abs(a * a - 4 * b * c));
            double next = x + (a * root >= 0 ? (a + root) / (2 * c) : 2 * b / (a - root));
            if (next == x) break;
            if (!(next > low && next < high)) next = (low + high) / 2;
            if (next == low || next == high) break;
            x = next;
        }
        origin_[i] = origin;
        offset_[i] = x;
    }

    /// Replaces z by the vector for which the computed roots are exact (Gu and Eisenstat), which
    /// makes the eigenvectors orthogonal: z_j^2 ~ prod_i (x_i - d_j) / prod_{i != j} (d_i - d_j).
    void recompute_weights(const Context& context) {
        const Index n = size();
        parallel_ranges(context, n, grain_for(n), [&](Range poles) {
            for (Index j = poles.begin; j < poles.end; ++j) {
                const auto factors = [&](Index first, Index count) {
                    const auto gaps = (origin_.segment(first, count).array() - d_[j]) +
                                      offset_.segment(first, count).array();
                    return (gaps / (d_.segment(first, count).array() - d_[j])).eval().prod();
                };
                const double own = (origin_[j] - d_[j]) + offset_[j];
                const double squared = own * factors(0, j) * factors(j + 1, n - j - 1);
                z_[j] = std::copysign(std::sqrt(std::abs(squared)), z_[j]);
            }
        });
    }

    Vector d_, z_;
    double rho_;
    Vector origin_, offset_;
};

}  // namespace lowdim::detail
