// Metric and ordinal multidimensional scaling by SMACOF.
#pragma once

#include "lowdim/detail/layout/smacof.hpp"
#include "lowdim/detail/layout/stress_placement.hpp"
#include "lowdim/detail/methods/classical_mds.ipp"
#include "lowdim/detail/methods/mds_weights.hpp"

namespace lowdim {
namespace detail {

inline void check_options(const Data& x, const MdsOptions& options, const Context& context) {
    const Index n = x.rows();
    check_samples(x, options.metric, context);
    if (options.metric.kind == MetricKind::precomputed) require_square(x, "distance");
    require_at_least("max_iter", double(options.smacof.max_iter), 1);
    require_at_least("eps", options.smacof.eps, 0);
    if (options.init) {
        require(options.init->rows() == n, "init must have a row for each of the ", n,
                " samples, not ", options.init->rows());
        require(check_samples(*options.init, context, "init").spread.any() || n == 1,
                "init puts all the points in one place");
    } else {
        check_component_count(options.n_components, n);
    }
    if (options.weights) {
        require(options.weights->rows() == n && options.weights->cols() == n, "weights must be ", n,
                " x ", n, ", one for each pair");
    }
    require_memory(
        SymmetricTiles::bytes(n) + (options.smacof.ordinal ? 2 * IsotonicFit::bytes(n) : 0),
        message("MDS of ", n, " rows"), use_landmarks);
}

inline MdsModel scale_all_pairs(const Data& x, const MdsOptions& options, const Context& context) {
    check_options(x, options, context);
    const Context phase = context.phase("distances");
    SymmetricTiles delta(dissimilarities(x, options.metric, Gaps::missing, phase), phase);
    const bool random = !options.init && options.random_starts > 0;
    // In metric MDS a zero is real anyway, and only a random start would part twins.
    Components twins = options.smacof.ordinal || random ? find_twins(delta, phase) : Components();
    const std::optional<SymmetricTiles> weighting = pair_weights(delta, twins, options, phase);
    const SymmetricTiles* const weights = weighting ? &*weighting : nullptr;
    const bool is_first_given = !random || options.also_classical;
    Rows first;
    if (is_first_given)
        first = options.init ? options.init->dense()
                             : classical_start(x, delta, weights, options, context);
    const Context layout = context.phase("layout");
    Smacof smacof(delta, weights, std::move(twins), options.smacof, layout);
    std::optional<MdsModel> best;
    if (is_first_given) best = smacof.run(std::move(first), layout);
    const auto misfit = options.smacof.ordinal ? &MdsModel::normalized_stress : &MdsModel::stress;
    Random generator(options.seed);
    for (Index attempt = 0; random && attempt < options.random_starts; ++attempt) {
        MdsModel result = smacof.run(generator.matrix(x.rows(), options.n_components), layout);
        if (!best || result.*misfit < (*best).*misfit) best = std::move(result);
    }
    return std::move(*best);
}

/// Places the `queries` against the `points` of the index's rows.
inline Rows place_against(const NeighborIndex& index, const Rows& points,
                          const MonotoneMap& disparities, const Data& queries,
                          const Context& context) {
    const Search search = checked_search(index, queries, context);
    const Data& training = index.rows();
    const Metric& metric = index.metric();
    const bool precomputed = metric.kind == MetricKind::precomputed;
    const bool ordinal = disparities.from.size() > 0;

    require(!precomputed || !queries.sparse(), "X must be a dense matrix of dissimilarities");
    require_sound(points.rows() == training.rows() && points.cols() > 0 && points.allFinite(),
                  "embedding");
    require_sound(is_sound(disparities), "monotone fit");
    const std::vector<Id> matches = matching_rows(search, context);
    const StressPlacement placement(points);
    auto places = uninitialized<Rows>(queries.rows(), points.cols());
    Pairs delta =
        precomputed ? given_from(queries, training, Gaps::missing) : all_distances(search, context);
    const bool zero_is_gap = precomputed && ordinal;
    const Pairs among = zero_is_gap ? given_among(training, Gaps::missing) : Pairs();
    const double typical = typical_value(among);
    constexpr double placing_cost = 20'000;  // per pair, for the steps that place a row
    delta.cost += placing_cost;
    for_each_strip(delta, context.phase("layout"), [&](Range rows, ConstView strip) {
        Vector targets(strip.cols);
        for (Index i = rows.begin; i < rows.end; ++i) {
            const Id twin = matches[i] < 0 && zero_is_gap
                                ? twin_among(among, typical, strip.row(i - rows.begin))
                                : matches[i];
            if (twin >= 0) {
                places.row(i) = points.row(twin);
                continue;
            }
            for (Index j = 0; j < strip.cols; ++j) {
                const double d = strip(i - rows.begin, j);
                targets[j] =
                    precomputed && is_missing(d, ordinal) ? std::nan("") : value_at(disparities, d);
            }
            require(!targets.array().isNaN().all(), "row ", i, " of X has no known dissimilarity");
            places.row(i) = placement.place(targets);
        }
    });
    return places;
}

}  // namespace detail

LOWDIM_DEFINE MdsModel mds(const Data& x, const MdsOptions& options, const Context& context) {
    using namespace detail;
    const Index width = options.init ? options.init->cols() : options.n_components;
    const std::vector<Index> landmarks = choose_landmarks(x.rows(), width, options.landmarks);
    if (landmarks.empty()) {
        MdsModel model = scale_all_pairs(x, options, context);
        model.index = NeighborIndex(x, options.metric);
        return model;
    }
    require(options.metric.kind != MetricKind::precomputed, landmarks_need_rows);
    require(!options.weights, "pair weights cannot be combined with n_landmarks");
    check_samples(x, options.metric, context);
    MdsOptions own = options;
    if (options.init) {
        require(options.init->rows() == x.rows(), "init must have a row for each of the ", x.rows(),
                " samples");
        own.init = options.init->select_rows(landmarks);
    }
    const NeighborIndex index(x.select_rows(landmarks), options.metric);
    MdsModel model = scale_all_pairs(index.rows(), own, context);
    model.embedding = place_against(index, model.embedding, model.disparities, x, context);
    model.landmarks = landmarks;
    model.index = index;
    return model;
}

LOWDIM_DEFINE Rows MdsModel::transform(const Data& x, const Context& context) const {
    using namespace detail;
    if (landmarks.empty()) return place_against(index, embedding, disparities, x, context);
    const auto is_row = [&](Index i) { return i >= 0 && i < embedding.rows(); };
    require_sound(std::ranges::all_of(landmarks, is_row), "landmarks");
    return place_against(index, embedding(landmarks, Eigen::seqN(0, embedding.cols())), disparities,
                         x, context);
}

}  // namespace lowdim
