// The definitions for components.hpp.
#pragma once

#include <mutex>

#include "lowdim/detail/graph/components.hpp"
#include "lowdim/detail/graph/graph.hpp"
#include "lowdim/detail/pairwise/metrics.hpp"

namespace lowdim::detail {

LOWDIM_DEFINE Components connected_components(SparseView graph) {
    UnionFind sets(graph.rows);
    for (Id v = 0; v < graph.rows; ++v)
        for (Index e = graph.starts[v]; e < graph.starts[v + 1]; ++e)
            sets.join(v, graph.indices[e]);
    return sets.components();
}

/// The distances from some of the rows of `x` to all of them.
inline Pairs distances_from(const Data& x, const std::vector<Index>& chosen, const Metric& metric,
                            const Context& context) {
    if (metric.kind != MetricKind::precomputed)
        return distances(x.select_rows(chosen), x, metric, context);
    const auto fill = [all = given_among(x), chosen](Range r, Range c, View<double> out) {
        for (Index i = 0; i < r.size(); ++i)
            all.fill({chosen[r.begin + i], chosen[r.begin + i] + 1}, c, out.row_range({i, i + 1}));
    };
    return {std::ssize(chosen), x.rows(), fill};
}

LOWDIM_DEFINE Sparse joined_at_closest_points(SparseView graph, Components parts, const Data& x,
                                              const Metric& metric, const Context& context) {
    require_memory(60 * square(double(parts.count)),
                   message("Joining ", parts.count, " components"),
                   "Use more neighbours or a larger radius.");
    // A pair is measured from its later component, so the largest is made the first.
    std::vector<Index> sizes(parts.count, 0);
    std::vector<Index> outside;
    for (const Id label : parts.labels) ++sizes[label];
    const Id largest = Id(std::ranges::max_element(sizes) - sizes.begin());
    for (Index i = 0; Id& label : parts.labels) {
        label = label == largest ? 0 : label + (label < largest);
        if (label > 0) outside.push_back(i);
        ++i;
    }
    using Link = std::tuple<double, Id, Id>;
    std::vector<Link> links(parts.count * parts.count, {infinity, 0, 0});
    std::mutex lock;
    for_each_strip(distances_from(x, outside, metric, context), context,
                   [&](Range rows, ConstView strip) {
                       std::vector<Link> own;
                       for (Index r = 0; r < rows.size(); ++r) {
                           const Id i = Id(outside[rows.begin + r]);
                           own.assign(parts.labels[i], {infinity, 0, 0});
                           for (Id j = 0; j < strip.cols; ++j)
                               if (const Id part = parts.labels[j];
                                   part < parts.labels[i] && strip(r, j) < std::get<0>(own[part]))
                                   own[part] = {strip(r, j), i, j};
                           const std::scoped_lock guard(lock);
                           Link* const best = &links[parts.labels[i] * parts.count];
                           for (std::size_t part = 0; part < own.size(); ++part)
                               best[part] = std::min(best[part], own[part]);
                       }
                   });
    Sparse joined{graph.cols};
    for (Id i = 0; i < graph.rows; ++i) {
        for (Index e = graph.starts[i]; e < graph.starts[i + 1]; ++e)
            joined.add(graph.indices[e], graph.values[e]);
        for (const auto& [length, from, to] :
             std::span(&links[parts.labels[i] * parts.count], parts.labels[i]))
            if (from == i) joined.add(to, length);
        joined.end_row();
    }
    return undirected(joined, context);
}

}  // namespace lowdim::detail
