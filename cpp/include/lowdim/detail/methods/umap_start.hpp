// Where UMAP's coarsest graph starts. Its vertices stay weakly anchored there, so this decides how
// the clusters lie to each other.
#pragma once

#include "lowdim/detail/layout/start_shape.hpp"
#include "lowdim/detail/methods/spectral_start.hpp"
#include "lowdim/detail/neighbors/index_parts.hpp"
#include "lowdim/detail/pairwise/precomputed.hpp"
#include "lowdim/umap.hpp"

namespace lowdim::detail {

/// Coarsening stops here: few enough for all their distances, and enough to show the clusters.
inline constexpr Index coarsest_vertices = 1000;

/// A row for each vertex of the last level, from the largest part of its largest part, and so on.
inline std::vector<Index> representatives(const std::vector<GraphLevel>& levels) {
    std::vector<Index> rows(levels.back().graph.rows());
    std::iota(rows.begin(), rows.end(), 0);
    for (Index l = std::ssize(levels) - 2; l >= 0; --l)
        for (Index& row : rows)
            row = std::ranges::max((*levels[l].groups)[row], {},
                                   [&](Id member) { return levels[l].sizes[member]; });
    return rows;
}

/// Given distances among the `chosen` rows, made symmetric.
inline Rows chosen_distances(const Data& given, const std::vector<Index>& chosen,
                             const Context& context) {
    const Pairs all = given_among(given);
    const Index count = std::ssize(chosen);
    auto some = uninitialized<Rows>(count, count);
    parallel_for<Buffer<double>>(context, count, [&](Index i, Buffer<double>& scratch) {
        const View<double> row = scratch.shaped(1, all.cols);
        all.fill({chosen[i], chosen[i] + 1}, {0, all.cols}, row);
        for (Index j = 0; j < count; ++j) some(i, j) = row(0, chosen[j]);
    });
    return to_matrix<double>(symmetrized_pairs(some), true, context);
}

/// A few far rows would take up the whole start, and leave the rest in one place.
inline Rows without_far_outliers(Rows distances) {
    constexpr double most_medians = 4;  // the ends of an even line are 3.4 apart
    const double typical = typical_value(stored_pairs(distances));
    distances = distances.cwiseMin(most_medians * typical);
    return distances;
}

/// Coordinates that keep the distances among the `chosen` rows. Metric MDS keeps their order better
/// than the classical kind, which only a graph of very many pieces has to settle for.
inline Rows scaled_rows(const NeighborIndex& index, const std::vector<Index>& chosen, Index dims,
                        const Context& context) {
    constexpr Index steps = 50;  // the layout is found by then
    constexpr Index least_landmarks = 256;
    const Metric given{MetricKind::precomputed};
    const bool is_given = index.metric().kind == MetricKind::precomputed;
    const bool are_many = std::ssize(chosen) > 2 * coarsest_vertices;
    if (are_many && !is_given) {
        const LandmarkOptions landmarks{std::max(least_landmarks, 2 * dims)};
        return classical_mds(index.rows().select_rows(chosen), {dims, index.metric(), landmarks},
                             context)
            .embedding;
    }
    const Data apart = Data::owning(without_far_outliers(
        is_given ? chosen_distances(index.rows(), chosen, context)
                 : distance_matrix(index.rows().select_rows(chosen), index.metric(), context)));
    if (are_many) return classical_mds(apart, {dims, given}, context).embedding;
    return mds(apart, {.n_components = dims, .metric = given, .smacof = {.max_iter = steps}},
               context)
        .embedding;
}

/// The mean of the `points` of the first level within each vertex of the last.
inline Rows group_means(Rows points, const std::vector<GraphLevel>& levels) {
    for (const GraphLevel& level : levels) {
        if (!level.groups) break;
        Rows sums = zeros<Rows>(level.groups->count(), points.cols());
        for (Index v = 0; v < points.rows(); ++v)
            sums.row(level.groups->labels[v]) += points.row(v);
        points = std::move(sums);
    }
    return levels.back().sizes.cwiseInverse().asDiagonal() * points;
}

/// `index` holds the rows of the first level, or their distances. `init` may have their places.
inline Matrix<float> umap_start(const NeighborIndex& index, const std::vector<GraphLevel>& levels,
                                double degree, const std::optional<Rows>& init,
                                const UmapOptions& options, const Context& outer) {
    const Context context = without_phases(outer);
    const GraphLevel& last = levels.back();
    const Index count = last.graph.rows();
    const Index dims = std::min(options.n_components, count - 1);
    const bool is_given = index.metric().kind == MetricKind::precomputed;
    // A function's rows may have gaps, or be no coordinates at all.
    const bool has_coordinates = !is_given && index.metric().kind != MetricKind::custom;
    Rows start = zeros<Rows>(count, options.n_components);
    if (dims == 0) return start.cast<float>();
    if (init) {
        start = group_means(*init, levels);
    } else if (options.start == UmapStart::random) {
        start = Random(options.seed).matrix(count, options.n_components);
    } else if (options.start == UmapStart::spectral || (is_given && index.rows().sparse())) {
        start.leftCols(dims) = spectral_start(last, dims, context);
    } else if (options.start == UmapStart::pca && has_coordinates) {
        const Data rows = index.rows().select_rows(representatives(levels));
        start.leftCols(dims) = classical_mds(rows, {dims}, context).embedding;
    } else {
        start.leftCols(dims) = scaled_rows(index, representatives(levels), dims, context);
    }
    const SparseView graph = *last.graph.sparse();
    return at_start_size(smoothed(graph, std::move(start), context), graph, last.sizes, degree,
                         *options.b, context);
}

}  // namespace lowdim::detail
