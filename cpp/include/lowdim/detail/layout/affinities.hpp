// t-SNE's input probabilities: a Gaussian around each point, as wide as the perplexity asks.
#pragma once

#include <numbers>

#include "lowdim/detail/neighbors/nearest.hpp"
#include "lowdim/detail/support/csr.hpp"

namespace lowdim::detail {

/// Replaces one point's distances by probabilities p_j ~ exp(-beta d_j^2) whose entropy is
/// log(perplexity), or as near as ties allow. Returns the Gaussian's standard deviation.
/// The search works in units of the row's own distances, so the data's scale does not matter.
inline double calibrate(std::span<double> row, double perplexity, Eigen::ArrayXd& scratch) {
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
        weights /= weights.sum();
        const double mean = (weights * energy).sum();
        const double variance = (weights * energy.square()).sum() - mean * mean;
        const double surplus = mean - std::log(weights.maxCoeff()) - target;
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

/// Calibrates each row of `distances` in place. Returns the mean standard deviation.
inline double calibrate_rows(Rows& distances, double perplexity, const Context& context) {
    return parallel_sum(context, distances.rows(), problems_per_task,
                        [&](Range rows) {
                            Eigen::ArrayXd scratch;
                            double sum = 0;
                            for (Index i = rows.begin; i < rows.end; ++i)
                                sum += calibrate({&distances(i, 0), std::size_t(distances.cols())},
                                                 perplexity, scratch);
                            return sum;
                        }) /
           double(distances.rows());
}

/// The sparse symmetric P = (p_{j|i} + p_{i|j}) / 2n. Rows are padded with zeros to whole vectors.
using Affinities = FixedCsr<float>;

/// p_{j|i} / 2n, from neighbour lists whose distances have been calibrated. It frees them.
inline Affinities conditional_shares(Neighbors calibrated, const Context& context) {
    // Probabilities too small for float would be subnormal, and slow, in the force loop.
    constexpr double least_probability = 1e-22;
    const Index n = calibrated.indices.rows();
    const Index k = calibrated.indices.cols();
    Affinities shares(n, starts_of(n, [k](Index) { return k; }));
    parallel_ranges(context, n * k, grain_for(1), [&](Range entries) {
        for (Index e = entries.begin; e < entries.end; ++e) {
            const double p = calibrated.distances.data()[e] / double(2 * n);
            shares.indices[e] = calibrated.indices.data()[e];
            shares.values[e] = p > least_probability ? float(p) : 0.0f;
        }
    });
    calibrated = {};
    return shares;
}

/// The joint probabilities, from neighbour lists whose distances have been calibrated.
inline Affinities joint_affinities(Neighbors calibrated, const Context& context) {
    const Index n = calibrated.indices.rows();
    const Index k = calibrated.indices.cols();
    const Affinities own = conditional_shares(std::move(calibrated), context);
    const Affinities incoming = transpose<float>(own, context);
    std::vector<Index> starts(n + 1, 0);
    // Runs `visit(i, slots)` with slots[j] = where j stands among i's own neighbours, else -1.
    const auto for_each_row = [&](auto&& visit) {
        parallel_ranges<std::vector<Id>>(context, n, lists_per_task,
                                         [&](Range rows, std::vector<Id>& slots) {
                                             slots.resize(n, -1);
                                             for (Index i = rows.begin; i < rows.end; ++i) {
                                                 for (Id c = 0; c < k; ++c)
                                                     slots[own.indices[i * k + c]] = c;
                                                 visit(i, slots);
                                                 for (Id c = 0; c < k; ++c)
                                                     slots[own.indices[i * k + c]] = -1;
                                             }
                                         });
    };
    for_each_row([&](Index i, const std::vector<Id>& slots) {
        Index count = k;
        for (Index e = incoming.starts[i]; e < incoming.starts[i + 1]; ++e)
            count += slots[incoming.indices[e]] < 0;
        starts[i + 1] = round_up(count, Floats::size);
    });
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    Affinities joint(n, std::move(starts));
    for_each_row([&](Index i, const std::vector<Id>& slots) {
        Id* const ids = &joint.indices[joint.starts[i]];
        float* const values = &joint.values[joint.starts[i]];
        std::fill_n(ids, joint.starts[i + 1] - joint.starts[i], Id(i));
        std::fill_n(values, joint.starts[i + 1] - joint.starts[i], 0.0f);
        std::copy_n(&own.indices[i * k], k, ids);
        std::copy_n(&own.values[i * k], k, values);
        for (Index e = incoming.starts[i], used = k; e < incoming.starts[i + 1]; ++e) {
            const Id j = incoming.indices[e];
            const Index slot = slots[j] < 0 ? used++ : slots[j];
            ids[slot] = j;
            values[slot] += incoming.values[e];
        }
    });
    return joint;
}

}  // namespace lowdim::detail
