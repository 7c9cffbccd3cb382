// t-distributed stochastic neighbour embedding.
#pragma once

#include "lowdim/layout/tsne_descent.hpp"
#include "lowdim/layout/tsne_placement.hpp"
#include "lowdim/methods/pca.hpp"
#include "lowdim/neighbors/approximate_search.hpp"
#include "lowdim/neighbors/matching.hpp"

namespace lowdim {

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
    std::optional<Data> init = {};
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

namespace detail {

inline void check_options(const Data& x, const TsneOptions& options, const Context& context) {
    const Index n = x.rows(), dims = options.n_components;
    const TsneSchedule& schedule = options.schedule;
    check_samples(x, context);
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
    require_at_least("exaggeration", schedule.exaggeration, 1e-3);
    require_at_least("learning_rate", schedule.learning_rate.value_or(1), 1e-300);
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
        require(summarize_columns(*options.init, context, "init").magnitude().maxCoeff() < 1e9,
                "init has values beyond 1e9; rescale it");
    }
    if (options.exact)
        require_memory(SymmetricTiles::bytes(n), message("Exact t-SNE of ", n, " rows"),
                       use_landmarks);
}

inline Points tsne_start(const Data& x, const TsneOptions& options, const Context& context) {
    if (options.init) return options.init->dense<float>();
    const Index n = x.rows(), dims = options.n_components;
    Rows start(n, dims);
    Random random(options.seed);
    for (Index i = 0; i < start.size(); ++i) start.data()[i] = random.normal();
    if (!options.random_init) {
        // Axes that the data lacks keep a little noise, or the map could never use them.
        start *= 1e-2;
        const PcaFit fit =
            fit_pca(x, {.n_components = std::min({dims, n, x.cols()}), .tolerance = 1e-8}, context);
        const Index rank = (fit.explained_variance.array() > 0).count();
        if (rank == 0) start.setZero();
        if (rank > 0)
            start.leftCols(rank) = fit.coordinates<double>(x, context).leftCols(rank) /
                                   std::sqrt(fit.explained_variance[0]);
    }
    return (1e-4 * start).cast<float>();
}

inline Index tsne_neighbor_count(double perplexity, Index available) {
    return std::min(available, Index(3 * perplexity + 1));
}

inline std::unique_ptr<TsneObjective> tsne_objective(const Data& x, const TsneOptions& options,
                                                     TsneFit& fit, const Context& context) {
    if (options.exact) {
        auto exact = std::make_unique<ExactObjective>(
            distances(x, options.metric, context), options.perplexity, context.phase("affinities"));
        fit.mean_sigma = exact->mean_sigma();
        return exact;
    }
    const Index k = tsne_neighbor_count(options.perplexity, x.rows() - 1);
    ApproximateNeighbors nearby =
        options.approximate_neighbors.value_or(x.rows() > 100'000)
            ? approximate_neighbors(x, k, options.metric, context)
            : ApproximateNeighbors{nearest_neighbors({x}, k, options.metric, context)};
    const Context phase = context.phase("affinities");
    fit.neighbor_recall = nearby.recall;
    fit.mean_sigma = calibrate_rows(nearby.distances, options.perplexity, phase);
    Affinities p = joint_affinities(nearby, phase);
    if (options.n_components == 1)
        return std::make_unique<BarnesHutObjective<1>>(std::move(p), options.angle, phase);
    if (options.n_components == 2)
        return std::make_unique<BarnesHutObjective<2>>(std::move(p), options.angle, phase);
    return std::make_unique<BarnesHutObjective<3>>(std::move(p), options.angle, phase);
}

}  // namespace detail

inline TsneFit fit_tsne(const Data& x, const TsneOptions& options, const Context& context) {
    detail::check_options(x, options, context);
    TsneFit fit;
    fit.points = detail::tsne_start(x, options, context);
    const auto objective = detail::tsne_objective(x, options, fit, context);
    static_cast<TsneRun&>(fit) = descend(*objective, fit.points, options.schedule, context);
    require(fit.points.allFinite() && std::isfinite(fit.kl_divergence),
            "the map diverged; lower learning_rate or the exaggeration");
    return fit;
}

/// Places new rows on a fitted map, each on its own. A training row gets its fitted place.
inline Rows tsne_transform(const Data& training, const TsneOptions& options, const Rows& map,
                           const Data& queries, const Context& context) {
    check_rows(queries, query_width(training, options.metric), context);
    // The map's structure is fixed already; a narrow Gaussian places a point more precisely in it.
    const double perplexity = std::min(options.perplexity, 5.0);
    Neighbors nearby = nearest_neighbors({training, &queries},
                                         detail::tsne_neighbor_count(perplexity, training.rows()),
                                         options.metric, context);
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

}  // namespace lowdim
