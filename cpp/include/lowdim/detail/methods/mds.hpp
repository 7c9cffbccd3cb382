// Metric and ordinal multidimensional scaling by SMACOF.
#pragma once

#include "lowdim/detail/graph/floyd_warshall.hpp"
#include "lowdim/detail/layout/smacof.hpp"
#include "lowdim/detail/methods/classical_mds.hpp"
#include "lowdim/detail/methods/mds_twins.hpp"
#include "lowdim/detail/support/matching.hpp"

namespace lowdim::detail {

struct MdsOptions {
    Index n_components = 2;
    /// In a precomputed matrix NaN means missing; in ordinal MDS so does zero, unless the two rows
    /// agree in their other dissimilarities.
    Metric metric = {};
    SmacofOptions smacof = {};
    /// A symmetric matrix of non-negative weights for the pairs.
    std::optional<OwnedData> weights = {};
    /// Where to start; its width overrides `n_components`. By default, at classical scaling.
    std::optional<OwnedData> init = {};
    /// Without `init`: if positive, the number of random starts, of which the best is kept.
    Index random_starts = 0;
    std::uint64_t seed = 0;
    /// Scale only this many rows, and place each of the others against them.
    LandmarkOptions landmarks = {};
};

/// With `landmarks`, the stress and the steps are those of the landmarks' own fit.
struct MdsFit : SmacofResult {
    std::vector<Index> landmarks = {};

    /// The places against which new rows are placed.
    Rows anchors() const {
        return landmarks.empty() ? points : Rows(points(landmarks, Eigen::seqN(0, points.cols())));
    }
};

inline bool is_missing(double delta, bool ordinal) {
    return std::isnan(delta) || (ordinal && delta == 0);
}

/// Visits the pairs i > j in a fixed order.
template <class Visit>
void for_each_pair(const SymmetricTiles& tiles, const Context& context, Visit&& visit) {
    tiles.for_each(context.single_threaded(), [&](const Tile& tile) {
        for (Index i = tile.rows.begin; i < tile.rows.end; ++i)
            for (Index j = tile.cols.begin; j < std::min(i, tile.cols.end); ++j)
                visit(i, j, tile.view()(i - tile.rows.begin, j - tile.cols.begin));
    });
}

/// The pairs' weights, zero for the missing ones, whose dissimilarity becomes zero too.
/// Nothing if every pair counts the same.
inline std::optional<SymmetricTiles> pair_weights(SymmetricTiles& delta, const Components& twins,
                                                  const MdsOptions& options,
                                                  const Context& context) {
    const Index n = delta.size();
    const bool precomputed = options.metric.kind == MetricKind::precomputed;
    const bool ordinal = options.smacof.ordinal;
    const auto is_gap = [&](Index i, Index j, double d) {
        return precomputed && is_missing(d, ordinal) &&
               (std::isnan(d) || twins.labels[i] != twins.labels[j]);
    };
    bool any_missing = false;
    if (precomputed)
        for_each_pair(delta, context,
                      [&](Index i, Index j, double d) { any_missing |= is_gap(i, j, d); });
    if (!any_missing && !options.weights) return {};
    require_memory(4 * SymmetricTiles::bytes(n), message("Weighted MDS of ", n, " rows"),
                   use_landmarks);
    const Pairs ones{n, n, [](Range, Range, View<double> out) { out.map().setOnes(); }};
    SymmetricTiles weights(
        options.weights ? given_symmetric(*options.weights, Gaps::refused, "weights") : ones,
        context);
    UnionFind sets(n);
    for_each_pair(weights, context, [&](Index i, Index j, double weight) {
        if (is_gap(i, j, delta(i, j)))
            weights(i, j) = weights(j, i) = delta(i, j) = delta(j, i) = 0;
        else if (weight > 0)
            sets.join(Id(i), Id(j));
    });
    const Components parts = sets.components();
    require(parts.count == 1,
            "no chain of known dissimilarities with positive weight links row 0 to row ",
            std::ranges::find(parts.labels, 1) - parts.labels.begin(),
            ", so their places are undetermined");
    return weights;
}

/// Classical scaling, with the shortest chain of known pairs in place of each pair without weight.
inline Rows classical_start(const Data& x, SymmetricTiles& delta, const SymmetricTiles* weights,
                            const MdsOptions& options, const Context& context) {
    bool gaps = false;
    if (weights) for_each_pair(*weights, context, [&](Index, Index, double w) { gaps |= w == 0; });
    if (gaps) {
        const Index n = delta.size();
        const auto known = [&](Range r, Range c, View<double> out) {
            for (Index i = r.begin; i < r.end; ++i)
                for (Index j = c.begin; j < c.end; ++j)
                    out(i - r.begin, j - c.begin) =
                        i == j || (*weights)(i, j) > 0 ? delta(i, j) : infinity;
        };
        SymmetricTiles chains(Pairs{n, n, known}, context);
        floyd_warshall(chains, context.phase("geodesics"));
        for_each_pair(*weights, context, [&](Index i, Index j, double w) {
            if (w == 0) delta(i, j) = delta(j, i) = chains(i, j);
        });
    } else if (options.metric.resolved() == MetricKind::euclidean) {
        return linear_spectrum(x, options.n_components, context).coordinates();
    }
    return kernel_spectrum(CentredKernel(delta, TileContent::distances, context),
                           options.n_components, {}, context)
        .coordinates();
}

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

inline SmacofResult scale_all_pairs(const Data& x, const MdsOptions& options,
                                    const Context& context) {
    check_options(x, options, context);
    const Context phase = context.phase("distances");
    SymmetricTiles delta(dissimilarities(x, options.metric, Gaps::missing, phase), phase);
    const bool random = !options.init && options.random_starts > 0;
    // In metric MDS a zero is real anyway, and only a random start would part twins.
    Components twins = options.smacof.ordinal || random ? find_twins(delta, phase) : Components();
    const std::optional<SymmetricTiles> weighting = pair_weights(delta, twins, options, phase);
    const SymmetricTiles* const weights = weighting ? &*weighting : nullptr;
    const Rows start = options.init ? options.init->dense()
                       : random     ? Rows()
                                    : classical_start(x, delta, weights, options, context);
    const Context layout = context.phase("layout");
    Smacof smacof(delta, weights, std::move(twins), options.smacof, layout);
    if (!random) return smacof.run(start, layout);
    Random generator(options.seed);
    SmacofResult best;
    for (Index attempt = 0; attempt < options.random_starts; ++attempt) {
        SmacofResult result = smacof.run(generator.matrix(x.rows(), options.n_components), layout);
        const auto misfit =
            options.smacof.ordinal ? &SmacofResult::normalized_stress : &SmacofResult::stress;
        if (attempt == 0 || result.*misfit < best.*misfit) best = std::move(result);
    }
    return best;
}

/// Places each new row where its own stress against the fitted points is least.
/// A training row gets its fitted place.
inline Rows mds_transform(const Data& training, const Metric& metric, const Rows& points,
                          const MonotoneMap& disparities, const Data& queries,
                          const Context& context) {
    const bool precomputed = metric.kind == MetricKind::precomputed;
    const bool ordinal = disparities.from.size() > 0;
    check_queries(training, queries, metric, context);
    require(!precomputed || !queries.sparse(), "X must be a dense matrix of dissimilarities");
    require_sound(points.rows() == training.rows() && points.cols() > 0 && points.allFinite(),
                  "embedding");
    require_sound(disparities.is_sound(), "monotone fit");
    const std::vector<Id> matches = matching_rows(training, queries, context);
    const Columns fixed = points;
    auto places = uninitialized<Rows>(queries.rows(), points.cols());
    Pairs delta = precomputed ? given_from(queries, training, Gaps::missing)
                              : distances(queries, training, metric, context);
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
                targets[j] = precomputed && is_missing(d, ordinal) ? std::nan("") : disparities(d);
            }
            require(!targets.array().isNaN().all(), "row ", i, " of X has no known dissimilarity");
            places.row(i) = place_by_stress(fixed, targets);
        }
    });
    return places;
}

inline MdsFit fit_mds(const Data& x, MdsOptions options, const Context& context) {
    const Index width = options.init ? options.init->cols() : options.n_components;
    const std::vector<Index> landmarks = choose_landmarks(x.rows(), width, options.landmarks);
    if (landmarks.empty()) return {scale_all_pairs(x, options, context)};
    require(options.metric.kind != MetricKind::precomputed, landmarks_need_rows);
    require(!options.weights, "pair weights cannot be combined with n_landmarks");
    check_samples(x, options.metric, context);
    if (options.init) {
        require(options.init->rows() == x.rows(), "init must have a row for each of the ", x.rows(),
                " samples");
        options.init = options.init->select_rows(landmarks);
    }
    const Data rows = x.select_rows(landmarks);
    MdsFit fit{scale_all_pairs(rows, options, context), landmarks};
    fit.points = mds_transform(rows, options.metric, fit.points, fit.disparities, x, context);
    return fit;
}

template <class T>
struct Mds : MdsFit {
    Matrix<T> embedding;  ///< The training rows' coordinates.
    Metric metric;
    Data training;  ///< A copy of the input, or of the landmarks.

    /// The coordinates of new rows.
    Matrix<T> transform(const Data& x, const Context& context = {}) const {
        return mds_transform(training, metric, anchors(), disparities, x, context)
            .template cast<T>();
    }
};

/// Multidimensional scaling of the rows of `x`, or of a precomputed dissimilarity matrix.
template <class X>
Mds<ScalarOf<X>> mds(const X& x, const MdsOptions& options = {}, const Context& context = {}) {
    const Data data(x);
    const MdsFit fit = fit_mds(data, options, context);
    return {fit, fit.points.cast<ScalarOf<X>>(), options.metric, kept_rows(data, fit.landmarks)};
}

}  // namespace lowdim::detail
