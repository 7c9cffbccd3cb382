// From t-SNE's rows to their affinities, which a model can keep for a later run.
#pragma once

#include "lowdim/detail/layout/attraction.hpp"
#include "lowdim/detail/layout/conditionals.hpp"
#include "lowdim/detail/pairwise/precomputed.hpp"
#include "lowdim/detail/support/matching.hpp"
#include "lowdim/tsne.hpp"

namespace lowdim::detail {

/// From about here the approximate search can be the faster one, and whole lists for a wide
/// Gaussian take seconds.
inline constexpr Index most_rows_searched_exactly = 20'000;

inline NeighborIndex tsne_index(const Data& x, const TsneOptions& options) {
    const bool is_approximate =
        !options.exact && options.metric.kind != MetricKind::precomputed &&
        options.approximate_neighbors.value_or(x.rows() > most_rows_searched_exactly);
    return NeighborIndex(borrowed(x), options.metric,
                         is_approximate ? NeighborSearch::approximate : NeighborSearch::exact);
}

inline Affinities neighbor_affinities(const NeighborIndex& given, const Perplexities& perplexities,
                                      TsneNeighborhoods& found, const Context& context) {
    const Data& x = given.rows();
    const bool is_graph = given.metric().kind == MetricKind::precomputed && x.sparse();
    const NeighborIndex index =
        is_graph ? one_off(graph_with_both_triangles(x, context), given.metric()) : given;
    Conditionals conditionals(index, perplexities);
    // A list and its transpose take 16 bytes an entry, and their sum as much at most.
    constexpr double bytes_per_neighbor = 32;
    require_memory(bytes_per_neighbor * double(x.rows()) * double(conditionals.width()),
                   message("t-SNE of ", x.rows(), " rows"),
                   "Use a lower perplexity, or fit a sample and transform the rest.");
    FixedCsr<float> shares = conditionals.shares(context);
    found.mean_sigma = conditionals.mean_sigma();
    if (index.search() == NeighborSearch::approximate)
        found.neighbor_recall = index.recall(conditionals.nearest(), context);
    return joint_affinities(std::move(shares), context.phase("affinities"));
}

struct KeptAffinities {
    std::shared_ptr<const Attraction> edges;
    Perplexities perplexities;
    TsneNeighborhoods found;
};

/// A function cannot be compared, so it never counts as the same.
inline bool is_same_metric(const Metric& a, const Metric& b) {
    return a.kind == b.kind && a.kind != MetricKind::custom && a.p == b.p &&
           same_values(a.scales ? Data(*a.scales) : Data(), b.scales ? Data(*b.scales) : Data());
}

/// Whether the `earlier` model holds the affinities that these `options` would find on `index`.
inline bool has_affinities_for(const TsneModel& earlier, const NeighborIndex& index,
                               const TsneOptions& options) {
    return earlier.kept && !options.affinities && !options.exact &&
           earlier.kept->perplexities == options.perplexity &&
           earlier.index.search() == index.search() &&
           is_same_metric(earlier.index.metric(), index.metric()) &&
           same_values(earlier.index.rows(), index.rows());
}

}  // namespace lowdim::detail
