// t-SNE's joint probabilities, from conditional ones or from any weights.
#pragma once

#include "lowdim/detail/graph/weights.hpp"

namespace lowdim::detail {

/// The symmetric P, which sums to 1. Its columns rise, and it has no zeros and no diagonal.
using Affinities = FixedCsr<float>;

/// Smaller ones would be subnormal, and slow, in the force loop.
inline constexpr float least_affinity = 1e-22f;

/// P = `halves` + its transpose. Their columns must rise.
inline Affinities joint_affinities(FixedCsr<float> halves, const Context& context) {
    const Index n = halves.rows();
    FixedCsr<float> mirrored = transpose<float>(halves, context);
    const auto for_each_sum = [&](Index i, auto visit) {
        merge_rows<float>(halves, i, mirrored, i, 0, [&](Id j, float out, float in) {
            if (out + in > least_affinity) visit(j, out + in);
        });
    };
    std::vector<Index> starts(n + 1, 0);
    parallel_ranges(context, n, lists_per_task, [&](Range rows) {
        for (Index i = rows.begin; i < rows.end; ++i) {
            Index count = 0;
            for_each_sum(i, [&](Id, float) { ++count; });
            starts[i + 1] = count;
        }
    });
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    Affinities joint(n, std::move(starts));
    // The terms take more memory than their sum, so they are given back band by band.
    constexpr Index band_rows = 1 << 15;
    for (Index first = 0; first < n; first += band_rows) {
        const Index last = std::min(first + band_rows, n);
        parallel_ranges(context, last - first, lists_per_task, [&](Range rows) {
            for (Index i = first + rows.begin; i < first + rows.end; ++i) {
                Index next = joint.starts[i];
                for_each_sum(i, [&](Id j, float value) {
                    joint.indices[next] = j;
                    joint.values[next++] = value;
                });
            }
        });
        if (last == n) break;
        halves.discard({first, last});
        mirrored.discard({first, last});
    }
    return joint;
}

/// The sum of the `weights` off the diagonal, in units of the largest, and that one.
inline std::pair<double, double> checked_total(const Data& weights, const Context& context) {
    Vector sums(weights.rows());
    Vector largest(weights.rows());
    for_each_row(weights, context, [&](Index i, Buffer<double>& scratch) {
        double most = tiny;
        for_each_entry(weights, i, scratch, [&](Id j, double value) {
            require(value >= 0 && value < infinity,
                    "affinities must be finite and not negative, but row ", i, " has ", value);
            if (j != i) most = std::max(most, value);
        });
        double sum = 0;
        for_each_entry(weights, i, scratch,
                       [&](Id j, double value) { sum += j == i ? 0 : value / most; });
        sums[i] = sum;
        largest[i] = most;
    });
    const double unit = largest.maxCoeff();
    const double total = sums.dot(largest / unit);
    require(total > 0, "affinities must have an entry above 0 off the diagonal");
    return {total, unit};
}

/// P from square `weights`, dense or sparse: made symmetric, and scaled to a sum of 1.
inline Affinities affinities_from(const Data& weights, const Context& context) {
    auto [total, unit] = checked_total(weights, context);
    // A P that was computed here is left with its own bits, and so gives the same map.
    constexpr double rounding_of_sum = 1e-6;
    if (std::abs(total * unit - 1) < rounding_of_sum) total = unit = 1;
    const auto halve = [&weights, total = total, unit = unit](Index i, Buffer<double>& scratch,
                                                              auto add) {
        for_each_nonzero(weights, i, scratch, [&](Id j, double value) {
            if (j != i) add(j, value / unit * (0.5 / total));
        });
    };
    return joint_affinities(sparse_rows<float>(weights.rows(), weights.cols(), context, halve),
                            context);
}

}  // namespace lowdim::detail
