// Fitting UMAP, and placing rows by it.
#pragma once

#include "lowdim/detail/graph/fuzzy_targets.hpp"
#include "lowdim/detail/layout/umap_curve.hpp"
#include "lowdim/detail/layout/umap_descent.hpp"
#include "lowdim/detail/layout/umap_placement.hpp"
#include "lowdim/detail/methods/copies.hpp"
#include "lowdim/detail/methods/umap_start.hpp"

namespace lowdim {
namespace detail {

/// Within these limits the forces and the coordinates stay far inside float's range.
inline constexpr double largest_factor = 1e6;
inline constexpr double steepest_curve = 100;

/// What `transform` reads too.
inline void check_model_options(const UmapOptions& options) {
    require_at_least("n_neighbors", double(options.n_neighbors), 2);
    require_at_least("local_connectivity", options.local_connectivity, 0);
    require(options.disconnection_distance.value_or(0) >= 0,
            "disconnection_distance must be at least 0");
    require_within("repulsion_strength", options.repulsion_strength, 0, largest_factor);
    require_within("negative_sample_rate", double(options.negative_sample_rate), 0, largest_factor);
}

inline void check_target(const UmapTarget& target, Index n, const Context& context) {
    require_within("target_weight", target.weight, 0, 1);
    require_at_least("target_n_neighbors", double(target.n_neighbors.value_or(2)), 2);
    if (!target.values) return;
    require(target.values->rows() == n, "y must have an entry for each of the ", n, " rows, not ",
            target.values->rows());
    require(target.metric || target.values->cols() == 1, "classes must be one column, but y has ",
            target.values->cols());
    check_samples(*target.values, target.metric.value_or(Metric()), context, "y");
}

inline void check_options(const Data& x, const UmapOptions& options, const Context& context) {
    const Index n = x.rows();
    check_model_options(options);
    check_target(options.target, n, context);
    require_at_least("n_components", double(options.n_components), 1);
    require_at_least("n_epochs", double(options.n_epochs), 0);
    require_within("learning_rate", options.learning_rate, 0, largest_factor);
    require_within("set_op_mix_ratio", options.set_op_mix_ratio, 0, 1);
    if (options.metric.kind == MetricKind::precomputed) require_square(x, "distance");
    if (options.neighbors)
        require(options.neighbors->rows() == n && options.neighbors->cols() == n,
                "the given neighbours must be those of the ", n, " rows");
    if (options.init) {
        require_shape(*options.init, n, options.n_components, "init");
        check_rows(*options.init, options.n_components, context, "init");
    }
    // The maps of a step in float, and the result in double.
    constexpr double bytes_per_coordinate = 32;
    require_memory(bytes_per_coordinate * double(n) * double(options.n_components),
                   message("A map of ", options.n_components, " components"));
}

inline UmapCurve curve_of(const UmapOptions& options) {
    UmapCurve curve;
    if (!options.a || !options.b) {
        require_within("spread", options.spread, 1 / largest_factor, largest_factor);
        require(options.min_dist >= 0 && options.min_dist <= options.spread,
                "min_dist must be less than or equal to spread, and at least 0, not ",
                options.min_dist);
        curve = fitted_curve(options.min_dist, options.spread);
    }
    curve = {options.a.value_or(curve.a), options.b.value_or(curve.b)};
    require_within("b", curve.b, 1 / steepest_curve, steepest_curve);
    require(curve.unit() > tiny_float && curve.unit() < 1 / tiny_float, "a=", curve.a,
            " and b=", curve.b, " give the map no size that a float can hold");
    return curve;
}

inline FuzzyOptions fuzzy_options(const UmapOptions& options) {
    return {options.n_neighbors, options.metric.kind, options.local_connectivity,
            options.set_op_mix_ratio, options.disconnection_distance};
}

inline UmapForces forces_of(const UmapOptions& options, Index dims) {
    // The paper's sampling moves both ends of an edge and one of a negative sample, which makes a
    // half. That keeps 2 or 3% fewer neighbours than umap-learn 0.6, and at 1 clusters crowd.
    constexpr double negative_share = 0.8;
    const double samples = double(options.negative_sample_rate) * options.repulsion_strength;
    return {dims, float(*options.b), float(negative_share * samples)};
}

/// Given distances or neighbours speak of each row by its number, so none can be left out.
inline Groups copies_to_merge(const Data& x, const UmapOptions& options, const Context& context) {
    const bool is_numbered =
        options.neighbors || options.metric.kind == MetricKind::precomputed ||
        (options.target.metric && options.target.metric->kind == MetricKind::precomputed);
    return is_numbered ? Groups({x.rows(), identity_order(x.rows())}) : equal_rows(x, context);
}

inline Data umap_graph(const NeighborIndex& index, const Groups& copies, const UmapOptions& options,
                       const Context& context) {
    const Metric given{MetricKind::precomputed};
    const Data graph = fuzzy_graph(options.neighbors ? one_off(*options.neighbors, given) : index,
                                   fuzzy_options(options), context);
    const UmapTarget& target = options.target;
    if (!target.values) return graph;
    const Context phase = context.phase("affinities");
    const Data values = first_rows(*target.values, copies, phase);
    if (!target.metric)
        return with_classes(*graph.sparse(), Vector(values.dense()), target.weight, phase);
    const Neighbors known = own_memberships(
        one_off(values, *target.metric, options.search),
        {target.n_neighbors.value_or(options.n_neighbors), target.metric->kind}, context);
    return with_target_graph(*graph.sparse(), EvenLists(known.indices, known.distances),
                             target.weight, phase);
}

inline void warn_of_lone_rows(Index count, const Context& context) {
    if (count > 0)
        context.warn(message("No neighbors for ", count,
                             " of the distinct rows, such as a zero row under the cosine. They lie "
                             "in the gaps of the map, where their places mean nothing."));
}

/// The map of the distinct rows, in the curve's unit.
inline Rows lay_out_graph(const Data& graph, const NeighborIndex& index, const Groups& copies,
                          const UmapOptions& options, const Context& context) {
    const Context phase = context.phase("start");
    const Vector degrees = degrees_of(graph, phase);
    warn_of_lone_rows((degrees.array() == 0).count(), context);
    // A graph with hardly any edges still needs a mass for its points.
    const double degree = std::max(degrees.mean(), 1.0);
    std::optional<Rows> init;
    if (options.init)
        init = first_rows(*options.init, copies, phase).dense() / curve_of(options).unit();
    const bool goes_on = init && is_settled(*init, *graph.sparse(), degree, *options.b, phase);
    std::vector<GraphLevel> levels =
        coarsened(graph, goes_on ? graph.rows() : coarsest_vertices, options.seed, phase);
    const Matrix<float> start =
        goes_on ? init->cast<float>() : umap_start(index, levels, degree, init, options, phase);
    return umap_layout(std::move(levels), start, degree, forces_of(options, options.n_components),
                       {options.n_epochs, options.learning_rate, options.seed, goes_on}, phase);
}

}  // namespace detail

LOWDIM_DEFINE UmapModel umap(const Data& x, const UmapOptions& given, const Context& context) {
    using namespace detail;
    NeighborIndex index(borrowed(x), given.metric, given.search);
    index.check(context);
    check_options(x, given, context);
    const UmapCurve curve = curve_of(given);
    UmapModel model;
    UmapOptions& options = model.options = given;
    options.a = curve.a;
    options.b = curve.b;

    const Groups copies = copies_to_merge(x, options, context);
    const Data rows = first_rows(x, copies, context);
    if (rows.rows() < x.rows()) index = NeighborIndex(rows, options.metric, options.search);
    Data graph = Data::owning(Sparse{1, {0, 0}});
    Rows places = Rows::Zero(1, options.n_components);
    if (copies.count() > 1) {
        const NeighborIndex measured = options.neighbors ? index : measured_once(index, context);
        graph = umap_graph(measured, copies, options, context);
        places = lay_out_graph(graph, measured, copies, options, context);
    }

    model.embedding = curve.unit() * places(copies.labels, Eigen::seqN(0, places.cols()));
    model.graph = with_copies(*graph.sparse(), copies, context);
    graph = {};
    model.index = NeighborIndex(index, rows, context);
    for (Index set = 0; set < copies.count(); ++set) model.distinct.push_back(copies[set][0]);
    options.init = options.neighbors = {};
    options.target = {};
    return model;
}

LOWDIM_DEFINE Rows UmapModel::transform(const Data& x, const Context& context) const {
    using namespace detail;
    const Search search = checked_search(index, x, context);
    const Index n = index.rows().rows();
    require_sound(options.a && options.b && std::ssize(distinct) == n, "settings");
    check_model_options(options);
    const double unit = curve_of(options).unit();
    const UmapForces shape = forces_of(options, embedding.cols());
    const auto is_row = [&](Id row) { return row >= 0 && row < embedding.rows(); };
    require_sound(shape.dims > 0 && std::ranges::all_of(distinct, is_row), "embedding");
    const Eigen::Vector4d settings(double(n), unit, shape.b, shape.repulsion);
    const auto placement =
        prepared.get(checksum(embedding, context, checksum(settings, context)), [&] {
            // Its squared distances must fit in a float.
            constexpr double widest_map = 1e15;
            require_sound((embedding.array().abs() < widest_map * unit).all(), "embedding");
            return UmapPlacement(embedding(distinct, Eigen::seqN(0, shape.dims)) / unit, shape);
        });

    const std::vector<Id> matches = matching_rows(search, context);
    auto places = uninitialized<Rows>(x.rows(), shape.dims);
    if (std::ranges::min(matches) < 0) {
        const Neighbors lists =
            memberships(search, std::min(options.n_neighbors, n), fuzzy_options(options), context);
        places = unit * placement->place(lists, context.phase("layout"));
        Index lone = 0;
        for (Index i = 0; i < x.rows(); ++i) lone += matches[i] < 0 && lists.distances(i, 0) == 0;
        warn_of_lone_rows(lone, context);
    }
    for (Index i = 0; i < x.rows(); ++i)
        if (matches[i] >= 0) places.row(i) = embedding.row(distinct[matches[i]]);
    return places;
}

}  // namespace lowdim
