// A Gaussian around one point, as wide as a perplexity asks.
#pragma once

#include <numbers>
#include <span>

#include "lowdim/detail/support/parallel.hpp"

namespace lowdim::detail {

/// Replaces one point's distances by probabilities p_j ~ exp(-beta d_j^2) whose entropy is
/// log(perplexity), or as near as ties allow. Returns the Gaussian's standard deviation.
/// With `counts`, distance j stands for that many equal ones, and gets the sum of their shares.
/// The search works in units of the row's own distances, so the data's scale does not matter.
inline double calibrate(std::span<double> row, double perplexity, Eigen::ArrayXd& scratch,
                        const double* counts = nullptr) {
    const Index k = std::ssize(row);
    auto excess = scratch.setZero(2 * round_up(k, 8)).head(k);
    auto weights = scratch.segment(round_up(k, 8), k);
    std::ranges::copy(row, excess.begin());
    const double nearest = excess.minCoeff();
    const double unit = std::max(excess.maxCoeff(), tiny);
    excess = ((excess - nearest) / unit) * ((excess + nearest) / unit);
    const double target = std::log(perplexity);
    // At one end of the bracket the weights are all equal, and at the other only ties have any.
    double low = -40;
    double high = 600;
    // A first guess that puts the mean distance where the weights have nearly died away.
    constexpr double mean_energy = 8;
    constexpr double highest_guess = 100;
    double log_beta =
        std::clamp(std::log(mean_energy / (excess.mean() + tiny)), 0.0, highest_guess);
    constexpr int most_steps = 80;              // enough to bisect the bracket to rounding
    constexpr double highest_energy = 200;      // keeps the weights from becoming subnormal
    constexpr double entropy_tolerance = 1e-7;  // the probabilities end up in float
    // Where ties leave the entropy flat it cannot reach the target, and a narrow bracket will do.
    constexpr double flat = 1e-12;
    constexpr double narrow = 1e-3;
    // Newton's method on log(beta), within the bracket: dH / dlog(beta) = -Var(beta d^2).
    for (int step = 0; step < most_steps; ++step) {
        const auto energy = (std::exp(log_beta) * excess).min(highest_energy);
        weights = (-energy).exp();
        if (counts) weights *= Eigen::Map<const Eigen::ArrayXd>(counts, k);
        const double total = weights.sum();
        weights *= 1 / total;
        const double mean = (weights * energy).sum();
        const double variance = (weights * energy.square()).sum() - mean * mean;
        const double surplus = mean + std::log(total) - target;
        (surplus > 0 ? low : high) = log_beta;
        if (std::abs(surplus) < entropy_tolerance || (variance < flat && high - low < narrow))
            break;
        const double next = log_beta + std::clamp(surplus / std::max(variance, tiny),
                                                  -1.0 - step * step, 1.0 + step * step);
        log_beta = next > low && next < high ? next : (low + high) / 2;
    }
    std::ranges::copy(weights, row.begin());
    return unit * std::exp(-log_beta / 2) / std::numbers::sqrt2;
}

/// Calibrates each row of `distances` in place.
inline void calibrate_rows(Rows& distances, double perplexity, const Context& context) {
    parallel_ranges<Eigen::ArrayXd>(
        context, distances.rows(), problems_per_task, [&](Range rows, Eigen::ArrayXd& scratch) {
            for (Index i = rows.begin; i < rows.end; ++i)
                calibrate({&distances(i, 0), std::size_t(distances.cols())}, perplexity, scratch);
        });
}

/// One of a point's Gaussians, which covers its first `reach` distances.
struct Scale {
    double perplexity;
    Index reach;
};

/// As `calibrate`, for the mean of several Gaussians (Lee et al. 2015), and of their deviations.
inline double calibrate_scales(std::span<double> row, std::span<const Scale> scales,
                               Eigen::ArrayXd& scratch, const double* counts = nullptr) {
    if (scales.size() == 1 && scales[0].reach == std::ssize(row))
        return calibrate(row, scales[0].perplexity, scratch, counts);
    const std::vector<double> distances(row.begin(), row.end());
    const double share = 1 / double(scales.size());
    std::ranges::fill(row, 0.0);
    double sigma = 0;
    for (const Scale scale : scales) {
        std::vector<double> own(distances.begin(), distances.begin() + scale.reach);
        sigma += share * calibrate(own, scale.perplexity, scratch, counts);
        for (Index j = 0; j < scale.reach; ++j) row[j] += share * own[j];
    }
    return sigma;
}

}  // namespace lowdim::detail
