// Which pairs count in MDS, and its classical start where some do not.
#pragma once

#include "lowdim/detail/graph/floyd_warshall.hpp"
#include "lowdim/detail/methods/mds_twins.hpp"
#include "lowdim/detail/spectral/kernel_spectrum.hpp"
#include "lowdim/detail/spectral/linear_kernel.hpp"
#include "lowdim/mds.hpp"

namespace lowdim::detail {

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
        return coordinates_of(linear_spectrum(x, options.n_components, context), context);
    }
    return coordinates_of(kernel_spectrum(CentredKernel(delta, TileContent::distances, context),
                                          options.n_components, {}, context),
                          context);
}

}  // namespace lowdim::detail
