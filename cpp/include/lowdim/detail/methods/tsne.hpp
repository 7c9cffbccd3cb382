// t-distributed stochastic neighbour embedding.
#pragma once

#include "lowdim/detail/layout/tsne_descent.hpp"
#include "lowdim/detail/layout/tsne_placement.hpp"
#include "lowdim/detail/methods/pca.hpp"
#include "lowdim/detail/neighbors/approximate_search.hpp"
#include "lowdim/detail/neighbors/search.hpp"
#include "lowdim/detail/support/matching.hpp"

namespace lowdim::detail {

struct TsneOptions {
    /// At most 3, unless `exact`.
    Index n_components = 2;
    /// The effective number of neighbours of each point.
    double perplexity = 30;
    Metric metric = {};
    /// Use all pairs, for affinities and for forces: n^2 memory, and n^2 work per step.
    bool exact = false;
    /// A cell stands for its points when its side is less than this times its distance. From 0
    /// to 1.
    double angle = 0.5;
    /// Whether to settle for about 97% of the true neighbours; by default, above 100,000 rows.
    std::optional<bool> approximate_neighbors = {};
    /// Where to start. By default at the principal components, shrunk to a deviation of 1e-4.
    std::optional<OwnedData> init = {};
    /// Without `init`: start from noise drawn with `seed`. Precomputed distances need one of the
    /// two.
    bool random_init = false;
    std::uint64_t seed = 0;
    TsneSchedule schedule = {};
};

struct TsneFit : TsneRun {
    Points points;
    /// The mean standard deviation of the points' Gaussians, in the data's units.
    double mean_sigma = 0;
    /// The share of the true neighbours that the affinities use, measured on a sample.
    double neighbor_recall = 1;
};

/// Within these limits the rates, and a start's squared distances, stay within float's range.
inline constexpr double least_exaggeration = 1e-3;
inline constexpr double widest_start = 1e9;

inline void check_options(const Data& x, const TsneOptions& options, const Context& context) {
    const Index n = x.rows();
    const Index dims = options.n_components;
    const TsneSchedule& schedule = options.schedule;
    check_samples(x, options.metric, context);
    require(options.perplexity > 0, "perplexity must be greater than 0, not ", options.perplexity);
    require(options.perplexity < double(n), "perplexity (", options.perplexity,
            ") must be less than n_samples (", n, ")");
    require(n >= 2, "t-SNE needs at least 2 rows, but n_samples = 1");
    require(dims >= 1 && (dims <= 3 || options.exact),
            "'n_components' should be 1, 2 or 3 with Barnes-Hut, not ", dims,
            "; the exact method takes more");
    require(options.angle >= 0 && options.angle <= 1, "angle must be between 0 and 1, not ",
            options.angle);
    require_at_least("early_exaggeration", schedule.early_exaggeration, 1);
    require_at_least("exaggeration", schedule.exaggeration, least_exaggeration);
    require_at_least("learning_rate", schedule.learning_rate.value_or(1), tiny);
    require_at_least("max_iter", double(schedule.max_iter), 0);
    if (options.metric.kind == MetricKind::precomputed) {
        require(options.init || options.random_init,
                "The parameter init=\"pca\" cannot be used with metric=\"precomputed\".");
        require_square(x, "distance");
        require(!options.exact || !x.sparse(),
                "the exact method needs all the distances, not a sparse matrix");
    }
    if (options.init) {
        require(options.init->rows() == n && options.init->cols() == dims, "init must be ", n,
                " x ", dims, ", not ", options.init->rows(), " x ", options.init->cols());
        require(
            summarize_columns(*options.init, context, "init").magnitude().maxCoeff() < widest_start,
            "init has values beyond 1e9; rescale it");
    }
    if (options.exact)
        require_memory(SymmetricTiles::bytes(n), message("Exact t-SNE of ", n, " rows"),
                       use_landmarks);
}

/// The rows with their gaps filled, since the start needs a PCA.
inline Data rows_for_start(const Data& x, const Metric& metric) {
    if (!metric.takes_nan) return x;
    Rows filled = x.dense();
    fill_gaps(filled);
    return Data::owning(std::move(filled));
}

inline Points tsne_start(const Data& given, const TsneOptions& options, const Context& context) {
    if (options.init) return options.init->dense<float>();
    const Index n = given.rows();
    const Index dims = options.n_components;
    auto start = uninitialized<Rows>(n, dims);
    Random random(options.seed);
    for (Index i = 0; i < start.size(); ++i) start.data()[i] = random.normal();
    if (!options.random_init) {
        // Axes that the data lacks keep a little noise, or the map could never use them.
        constexpr double noise = 1e-2;
        start *= noise;
        const Data x = rows_for_start(given, options.metric);
        constexpr double beyond_float = 1e-8;
        const PcaFit fit = fit_pca(
            x, {.n_components = std::min({dims, n, x.cols()}), .tolerance = beyond_float}, context);
        const Index rank = (fit.explained_variance.array() > 0).count();
        if (rank == 0) start.setZero();
        if (rank > 0)
            start.leftCols(rank) = fit.coordinates<double>(x, context).leftCols(rank) /
                                   std::sqrt(fit.explained_variance[0]);
    }
    return (least_spread * start).cast<float>();
}

/// A Gaussian of some perplexity has next to no weight beyond three times as many neighbours. One
/// more is taken where it can be had; a sparse graph of just that many will do, even if a row's
/// own entry is among them.
inline Index tsne_neighbor_count(const Search& search, const Metric& metric, double perplexity) {
    const Index enough = Index(3 * perplexity);
    const Index wanted = std::min(search.training.rows() - search.is_self(), enough + 1);
    const SparseView* const graph = search.sought().sparse();
    if (metric.kind != MetricKind::precomputed || !graph) return wanted;
    Index fewest = wanted;
    for (Index i = 0; i < graph->rows; ++i) {
        if (graph->entries(i) < enough) return std::min(wanted, enough);
        const bool has_itself =
            search.is_self() && std::ranges::binary_search(graph->columns(i), i);
        fewest = std::min(fewest, graph->entries(i) - has_itself);
    }
    return std::max<Index>(fewest, 1);
}

inline std::unique_ptr<TsneObjective> tsne_objective(const Data& x, const TsneOptions& options,
                                                     TsneFit& fit, const Context& context) {
    if (options.exact) {
        const auto [rows, metric] = measured_once(x, options.metric, context);
        auto exact = std::make_unique<ExactObjective>(
            distances(rows, metric, context), options.perplexity, context.phase("affinities"));
        fit.mean_sigma = exact->mean_sigma();
        return exact;
    }
    const bool is_graph = options.metric.kind == MetricKind::precomputed && x.sparse();
    const Data rows = is_graph ? graph_with_both_triangles(x, context) : x;
    const Index k = tsne_neighbor_count({rows}, options.metric, options.perplexity);
    // The neighbour lists, and the affinities twice over while they are renumbered.
    require_memory(48 * double(x.rows()) * double(k), message("t-SNE of ", x.rows(), " rows"),
                   "Use a lower perplexity, or fit a sample and transform the rest.");
    // From about here the exact search takes longer than the layout.
    constexpr Index most_rows_exact = 100'000;
    ApproximateNeighbors nearby =
        options.approximate_neighbors.value_or(x.rows() > most_rows_exact)
            ? approximate_neighbors(x, k, options.metric, context)
            : ApproximateNeighbors{nearest_neighbors({rows}, k, options.metric, context)};
    const Context phase = context.phase("affinities");
    fit.neighbor_recall = nearby.recall;
    fit.mean_sigma = calibrate_rows(nearby.distances, options.perplexity, phase);
    Affinities p = joint_affinities(std::move(nearby), phase);
    if (options.n_components == 1)
        return std::make_unique<BarnesHutObjective<1>>(std::move(p), options.angle, phase);
    if (options.n_components == 2)
        return std::make_unique<BarnesHutObjective<2>>(std::move(p), options.angle, phase);
    return std::make_unique<BarnesHutObjective<3>>(std::move(p), options.angle, phase);
}

inline TsneFit fit_tsne(const Data& x, const TsneOptions& options, const Context& context) {
    check_options(x, options, context);
    TsneFit fit;
    fit.points = tsne_start(x, options, context);
    const auto objective = tsne_objective(x, options, fit, context);
    static_cast<TsneRun&>(fit) = descend(*objective, fit.points, options.schedule, context);
    require(fit.points.allFinite() && std::isfinite(fit.kl_divergence),
            "the map diverged; lower learning_rate or the exaggeration");
    return fit;
}

/// Places new rows on a fitted map, each on its own. A training row gets its fitted place.
inline Rows tsne_transform(const Data& training, const TsneOptions& options, const Rows& map,
                           const Data& queries, const Context& context) {
    check_queries(training, queries, options.metric, context);
    // Its squared distances must fit in a float.
    constexpr double widest_map = 1e18;
    require_sound(
        map.rows() == training.rows() && map.cols() > 0 && (map.array().abs() < widest_map).all(),
        "embedding");
    require_sound(options.perplexity > 0 && options.angle >= 0 && options.angle <= 1, "settings");
    // The map's structure is fixed already; a narrow Gaussian places a point more precisely in it.
    constexpr double placing_perplexity = 5;
    const double perplexity = std::min(options.perplexity, placing_perplexity);
    const Search search{training, &queries};
    Neighbors nearby = nearest_neighbors(
        search, tsne_neighbor_count(search, options.metric, perplexity), options.metric, context);
    const Context phase = context.phase("layout");
    calibrate_rows(nearby.distances, perplexity, phase);
    Rows places = place_on_map(map, nearby, options.exact ? 0 : options.angle, phase);
    keep_fitted_places(training, map, queries, places, phase);
    return places;
}

template <class T>
struct Tsne : TsneFit {
    Matrix<T> embedding;  ///< The training rows' coordinates. They have float's precision.
    TsneOptions options;
    Data training;  ///< A copy of the input.

    /// The coordinates of new rows.
    Matrix<T> transform(const Data& x, const Context& context = {}) const {
        return tsne_transform(training, options, points.cast<double>(), x, context)
            .template cast<T>();
    }
};

/// t-SNE of the rows of `x`, or of precomputed distances, dense or sparse.
template <class X>
Tsne<ScalarOf<X>> tsne(const X& x, const TsneOptions& options = {}, const Context& context = {}) {
    const Data data(x);
    const TsneFit fit = fit_tsne(data, options, context);
    return {fit, fit.points.cast<ScalarOf<X>>(), options, data.copy()};
}

}  // namespace lowdim::detail
