// Diffusion maps (Coifman and Lafon), with a bandwidth for each row (Berry and Harlim).
//
// On a manifold of dimension d with density p, let a row's bandwidth be r times the typical one.
// Its kernel then sums to s = p r^d. With affinities K_ij a_i a_j, the graph's energy approaches
// the integral of p a^2 s r^2 |grad f|^2, and with masses of r^2 times the degrees, its norm that
// of p a^2 s r^2 f^2. So a = p^-alpha r^-(d + 2)/2 weighs both by p^(2 - 2 alpha), as a fixed
// bandwidth does, and alpha = 1 gives the Laplace-Beltrami operator.
#pragma once

#include "lowdim/detail/graph/weights.hpp"
#include "lowdim/detail/methods/graph_map.hpp"
#include "lowdim/detail/neighbors/search.hpp"
#include "lowdim/detail/pairwise/precomputed.hpp"
#include "lowdim/spectral.hpp"

namespace lowdim {
namespace detail {

/// The exponent of the kernel between rows whose last neighbours are `own` and `other` away.
inline double kernel_exponent(double distance, double own, double other,
                              const DiffusionOptions& options) {
    // The kernel falls to a seventh at the last neighbour.
    constexpr double at_last_neighbor = 2;
    if (options.bandwidth) return square(distance / *options.bandwidth);
    // Under the root mean square of the two, an outlier still reaches its neighbours.
    return 2 * at_last_neighbor * square(distance / std::hypot(own, other));
}

/// Levina and Bickel's estimate, as a whole number, from how the neighbours' distances grow.
inline double local_dimension(const Rows& distances, const Context& context) {
    // In more dimensions, the true power of the bandwidth would give a few rows all the weight.
    constexpr double highest = 3;
    const Index k = distances.cols();
    const auto total = [&](auto term) {
        return parallel_sum(context, distances.rows(), lists_per_task, [&](Range rows) {
            double sum = 0;
            for (Index i = rows.begin; i < rows.end; ++i)
                for (Index j = 0; j + 1 < k; ++j)
                    if (distances(i, j) > 0) sum += term(distances(i, k - 1) / distances(i, j));
            return sum;
        });
    };
    const double logs = total([](double ratio) { return std::log(ratio); });
    return logs > 0 ? std::clamp(std::round(total([](double) { return 1; }) / logs), 1.0, highest)
                    : 1;
}

/// Each row's r, as far as it tells the density. An outlier's would make it a slow mode of its own.
inline Vector relative_bandwidths(const Neighbors& nearby, const Vector& radii, double typical,
                                  const Context& context) {
    constexpr double most_above_neighbors = 1.5;
    // The solver's steps grow as the inverse of this.
    constexpr double least = 0.125;
    Vector relative(radii.size());
    parallel_ranges<Vector>(context, radii.size(), lists_per_task, [&](Range rows, Vector& around) {
        for (Index i = rows.begin; i < rows.end; ++i) {
            around = radii(nearby.indices.row(i));
            const Index middle = around.size() / 2;
            std::nth_element(around.begin(), around.begin() + middle, around.end());
            relative[i] = std::max(
                std::min(radii[i], most_above_neighbors * around[middle]) / typical, least);
        }
    });
    return relative;
}

inline void check_options(const DiffusionOptions& options, Index rows) {
    check_graph_size(rows, options.n_components);
    require_within("alpha", options.alpha, 0, 1);
    require_at_least("t", options.t, 0);
    require_at_least("bandwidth", options.bandwidth.value_or(1), tiny);
}

}  // namespace detail

LOWDIM_DEFINE DiffusionModel diffusion_map(const Data& x, const DiffusionOptions& options,
                                           const Context& context) {
    using namespace detail;
    const Index n = x.rows();
    const NeighborIndex index(borrowed(x), options.metric, options.search);
    index.check(context);
    check_options(options, n);
    DiffusionModel model;
    model.options = options;
    const Index k = model.options.n_neighbors = std::min(options.n_neighbors, n - 1);
    const Neighbors nearby = index.nearest(k, context);
    const Context phase = context.phase("affinities");

    // A row among copies of itself takes the typical bandwidth.
    const Vector last = nearby.distances.col(k - 1);
    const double typical = last.any() ? typical_value({last.begin(), last.end()}) : 1;
    const Vector& radii = model.radii = (last.array() > 0).select(last, typical);
    FixedSparse w = symmetrized(
        EvenLists(nearby.indices, nearby.distances), infinity, phase,
        [&](Id i, Id j, double out, double in) {
            return std::exp(-kernel_exponent(std::min(out, in), radii[i], radii[j], options));
        });

    // Each row also has a kernel of 1 with itself.
    const Eigen::ArrayXd r =
        options.bandwidth ? Vector::Ones(n) : relative_bandwidths(nearby, radii, typical, phase);
    const double dims = options.bandwidth ? 0 : local_dimension(nearby.distances, phase);
    const Vector sums = degrees_of(SparseView(w), phase).array() + 1;
    Vector& a = model.weights = Vector(n);
    parallel_ranges(phase, n, lists_per_task, [&](Range rows) {
        for (Index i = rows.begin; i < rows.end; ++i)
            a[i] = std::pow(sums[i], -options.alpha) *
                   std::pow(r[i], options.alpha * dims - (dims + 2) / 2);
    });
    parallel_ranges(phase, n, lists_per_task, [&](Range rows) {
        for (Index i = rows.begin; i < rows.end; ++i)
            for (Index e = w.starts[i]; e < w.starts[i + 1]; ++e)
                w.values[e] *= a[i] * a[w.indices[e]];
    });
    const Vector degrees = degrees_of(SparseView(w), phase);
    const Vector masses = (degrees + a.cwiseAbs2()).array() * r.square();

    lay_out(slowest_modes(SparseView(w), degrees, masses, options.n_components, options.tolerance,
                          context),
            options.n_components, masses.sum(), options.t, model, context);
    model.index = NeighborIndex(index, x, context);
    return model;
}

LOWDIM_DEFINE Rows DiffusionModel::transform(const Data& x, const Context& context) const {
    using namespace detail;
    const Search search = checked_search(index, x, context);
    require_sound(weights.size() == index.rows().rows(), "weights");
    const auto weigh = [this](std::span<const Candidate> linked, std::span<Edge> edges) {
        const Candidate last = linked[std::min(options.n_neighbors, std::ssize(linked)) - 1];
        const double own = last.distance > 0 ? last.distance : radii[last.id];
        for (std::size_t e = 0; e < edges.size(); ++e)
            edges[e].weight = std::min(
                kernel_exponent(linked[e].distance, own, radii[linked[e].id], options), 1 / tiny);
        // Relative to the largest, so that a far row's do not all underflow.
        const double least = std::ranges::min(edges, {}, &Edge::weight).weight;
        for (Edge& edge : edges) edge.weight = std::exp(least - edge.weight) * weights[edge.row];
    };
    return place_by_neighbors(*this, search, options.n_neighbors, weigh, context);
}

}  // namespace lowdim
