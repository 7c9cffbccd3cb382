// t-SNE's input probabilities: a Gaussian around each point, as wide as the perplexity asks.
#pragma once

#include <numbers>

#include "lowdim/neighbors/nearest.hpp"
#include "lowdim/support/parallel.hpp"
#include "lowdim/support/simd.hpp"

namespace lowdim {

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
struct Affinities {
    std::vector<Index> starts;
    Buffer<Id> indices;
    Buffer<float> values;

    /// Allocates rows of the given lengths.
    explicit Affinities(std::vector<Index> lengths) : starts(std::move(lengths)) {
        starts.push_back(0);
        std::exclusive_scan(starts.begin(), starts.end(), starts.begin(), Index(0));
        indices.reserve(starts.back());
        values.reserve(starts.back());
    }

    Index rows() const { return std::ssize(starts) - 1; }

    /// The same matrix with point `order[i]` renamed to i.
    Affinities renumbered(const std::vector<Id>& order, const Context& context) const {
        const std::vector<Id> place = inverse_order(order);
        std::vector<Index> lengths;
        for (const Id i : order) lengths.push_back(starts[i + 1] - starts[i]);
        Affinities result(std::move(lengths));
        parallel_ranges(context, rows(), lists_per_task, [&](Range part) {
            for (Index i = part.begin; i < part.end; ++i)
                for (Index e = result.starts[i], from = starts[order[i]]; e < result.starts[i + 1];
                     ++e, ++from) {
                    result.indices[e] = place[indices[from]];
                    result.values[e] = values[from];
                }
        });
        return result;
    }
};

/// The joint probabilities, from neighbour lists whose distances have been calibrated.
inline Affinities joint_affinities(const Neighbors& conditional, const Context& context) {
    const Index n = conditional.indices.rows();
    const Index k = conditional.indices.cols();
    // Probabilities too small for float would be subnormal, and slow, in the force loop.
    constexpr double least_probability = 1e-22;
    const auto share = [&](Index i, Index c) {
        const double p = conditional.distances(i, c) / double(2 * n);
        return p > least_probability ? float(p) : 0.0f;
    };
    std::vector<Index> lengths(n, 0);
    for (Index e = 0; e < n * k; ++e) ++lengths[conditional.indices.data()[e]];
    Affinities incoming(lengths);
    std::vector<Index> next = incoming.starts;
    for (Index i = 0; i < n; ++i) {
        poll_now_and_then(context, i);
        for (Index c = 0; c < k; ++c) {
            const Index e = next[conditional.indices(i, c)]++;
            incoming.indices[e] = Id(i);
            incoming.values[e] = share(i, c);
        }
    }
    // Runs `visit(i, slots)` with slots[j] = where j stands among i's own neighbours, else -1.
    const auto for_each_row = [&](auto&& visit) {
        parallel_ranges<std::vector<Id>>(context, n, lists_per_task,
                                         [&](Range rows, std::vector<Id>& slots) {
                                             slots.resize(n, -1);
                                             for (Index i = rows.begin; i < rows.end; ++i) {
                                                 for (Id c = 0; c < k; ++c)
                                                     slots[conditional.indices(i, c)] = c;
                                                 visit(i, slots);
                                                 for (Id c = 0; c < k; ++c)
                                                     slots[conditional.indices(i, c)] = -1;
                                             }
                                         });
    };
    for_each_row([&](Index i, const std::vector<Id>& slots) {
        Index count = k;
        for (Index e = incoming.starts[i]; e < incoming.starts[i + 1]; ++e)
            count += slots[incoming.indices[e]] < 0;
        lengths[i] = round_up(count, Floats::size);
    });
    Affinities joint(lengths);
    for_each_row([&](Index i, const std::vector<Id>& slots) {
        Id* const ids = &joint.indices[joint.starts[i]];
        float* const values = &joint.values[joint.starts[i]];
        std::fill_n(ids, lengths[i], Id(i));
        std::fill_n(values, lengths[i], 0.0f);
        for (Index c = 0; c < k; ++c) {
            ids[c] = conditional.indices(i, c);
            values[c] = share(i, c);
        }
        for (Index e = incoming.starts[i], used = k; e < incoming.starts[i + 1]; ++e) {
            const Id j = incoming.indices[e];
            const Index slot = slots[j] < 0 ? used++ : slots[j];
            ids[slot] = j;
            values[slot] += incoming.values[e];
        }
    });
    return joint;
}

}  // namespace lowdim
