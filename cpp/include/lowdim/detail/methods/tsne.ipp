// Fitting t-SNE, and placing rows by it.
#pragma once

#include "lowdim/detail/layout/tsne_barnes_hut.hpp"
#include "lowdim/detail/layout/tsne_descent.hpp"
#include "lowdim/detail/layout/tsne_exact.hpp"
#include "lowdim/detail/layout/tsne_placement.hpp"
#include "lowdim/detail/neighbors/search.hpp"

namespace lowdim {
namespace detail {

/// Within these limits the rates, and a start's squared distances, stay within float's range.
inline constexpr double least_exaggeration = 1e-3;
inline constexpr double widest_start = 1e9;

inline void check_options(const Data& x, const TsneOptions& options, const Context& context) {
    const Index n = x.rows();
    const Index dims = options.n_components;
    const TsneSchedule& schedule = options.schedule;

    require(options.perplexity > 0, "perplexity must be greater than 0, not ", options.perplexity);
    require(options.perplexity < double(n), "perplexity (", options.perplexity,
            ") must be less than n_samples (", n, ")");
    require(n >= 2, "t-SNE needs at least 2 rows, but n_samples = 1");
    require(dims >= 1 && (dims <= 3 || options.exact),
            "'n_components' should be 1, 2 or 3 with Barnes-Hut, not ", dims,
            "; the exact method takes more");
    require_within("angle", options.angle, 0, 1);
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
        const PcaModel fit = fit_pca(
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
inline Index tsne_neighbor_count(const Search& search, double perplexity) {
    const Index enough = Index(3 * perplexity);
    const Index wanted = std::min(search.training().rows() - search.is_self(), enough + 1);
    const SparseView* const graph = search.sought().sparse();
    if (search.metric().kind != MetricKind::precomputed || !graph) return wanted;
    Index fewest = wanted;
    for (Index i = 0; i < graph->rows; ++i) {
        if (graph->entries(i) < enough) return std::min(wanted, enough);
        const bool has_itself =
            search.is_self() && std::ranges::binary_search(graph->columns(i), i);
        fewest = std::min(fewest, graph->entries(i) - has_itself);
    }
    return std::max<Index>(fewest, 1);
}

inline std::unique_ptr<TsneObjective> tsne_objective(TsneModel& model, const Context& context) {
    const TsneOptions& options = model.options;
    const Data& x = model.index.rows();
    if (options.exact) {
        const NeighborIndex measured = measured_once(model.index, context);
        auto exact =
            std::make_unique<ExactObjective>(distances(measured.rows(), measured.metric(), context),
                                             options.perplexity, context.phase("affinities"));
        model.mean_sigma = exact->mean_sigma();
        return exact;
    }
    const bool is_graph = options.metric.kind == MetricKind::precomputed && x.sparse();
    const NeighborIndex index =
        is_graph ? one_off(graph_with_both_triangles(x, context), options.metric) : model.index;
    const Index k = tsne_neighbor_count({index}, options.perplexity);
    // The neighbour lists, and the affinities twice over while they are renumbered.
    require_memory(48 * double(x.rows()) * double(k), message("t-SNE of ", x.rows(), " rows"),
                   "Use a lower perplexity, or fit a sample and transform the rest.");
    // From about here the exact search takes longer than the layout.
    constexpr Index most_rows_exact = 100'000;
    Neighbors nearby;
    if (!is_graph && options.approximate_neighbors.value_or(x.rows() > most_rows_exact)) {
        // Its graph is dropped before the layout needs the memory.
        const NeighborIndex approximate = one_off(x, options.metric, NeighborSearch::approximate);
        nearby = approximate.nearest(k, context);
        model.neighbor_recall = approximate.recall(k, context);
    } else {
        nearby = nearest_neighbors({index}, k, context);
    }
    const Context phase = context.phase("affinities");
    model.mean_sigma = calibrate_rows(nearby.distances, options.perplexity, phase);
    Affinities p = joint_affinities(std::move(nearby), phase);
    if (options.n_components == 1)
        return std::make_unique<BarnesHutObjective<1>>(std::move(p), options.angle, phase);
    if (options.n_components == 2)
        return std::make_unique<BarnesHutObjective<2>>(std::move(p), options.angle, phase);
    return std::make_unique<BarnesHutObjective<3>>(std::move(p), options.angle, phase);
}

}  // namespace detail

LOWDIM_DEFINE TsneModel tsne(const Data& x, const TsneOptions& options, const Context& context) {
    using namespace detail;
    TsneModel model;
    model.options = options;
    model.options.init.reset();
    model.options.schedule.callback = {};
    model.index = NeighborIndex(borrowed(x), options.metric);
    model.index.check(context);
    check_options(x, options, context);
    Points y = tsne_start(x, options, context);
    static_cast<TsneRun&>(model) =
        descend(*tsne_objective(model, context), y, options.schedule, context);
    require(y.allFinite() && std::isfinite(model.kl_divergence),
            "the map diverged; lower learning_rate or the exaggeration");
    model.embedding = y.cast<double>();
    model.index = NeighborIndex(model.index, x, context);
    return model;
}

LOWDIM_DEFINE Rows TsneModel::transform(const Data& x, const Context& context) const {
    using namespace detail;
    const Search search = checked_search(index, x, context);
    require_sound(embedding.rows() == index.rows().rows() && embedding.cols() > 0, "embedding");
    require_sound(options.perplexity > 0 && options.angle >= 0 && options.angle <= 1, "settings");
    const double angle = options.exact ? 0 : options.angle;
    const auto repulsion =
        prepared.get(checksum(embedding, context, std::bit_cast<std::uint64_t>(angle)),
                     [&] { return repulsion_of(embedding, angle, context); });
    // The map's structure is fixed already; a narrow Gaussian places a point more precisely in it.
    constexpr double placing_perplexity = 5;
    const double perplexity = std::min(options.perplexity, placing_perplexity);
    Neighbors nearby = nearest_neighbors(search, tsne_neighbor_count(search, perplexity), context);
    const Context phase = context.phase("layout");
    calibrate_rows(nearby.distances, perplexity, phase);
    Rows places = place_on_map(embedding, *repulsion, nearby, phase);
    const std::vector<Id> matches = matching_rows(search, phase);
    for (Index i = 0; i < x.rows(); ++i)
        if (matches[i] >= 0) places.row(i) = embedding.row(matches[i]);
    return places;
}

}  // namespace lowdim
