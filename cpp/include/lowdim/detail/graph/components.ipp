// The definitions for components.hpp.
#pragma once

#include <mutex>

#include "lowdim/detail/graph/components.hpp"
#include "lowdim/detail/graph/graph.hpp"
#include "lowdim/detail/neighbors/search.hpp"

namespace lowdim::detail {

LOWDIM_DEFINE Components connected_components(SparseView graph, const Context& context) {
    UnionFind sets(graph.rows);
    parallel_ranges(context, graph.rows, lists_per_task, [&](Range rows) {
        for (Index v = rows.begin; v < rows.end; ++v)
            for (const Id u : graph.columns(v)) sets.join(Id(v), u);
    });
    return sets.components();
}

/// A length, and the rows at its ends in the later and in the earlier component.
using Link = std::tuple<double, Id, Id>;

/// The shortest link between each two components. These are ranked by falling size, and each pair
/// is measured from its later one.
class ComponentLinks {
public:
    ComponentLinks(const Components& parts, const Data& x, const Metric& metric,
                   const Context& context)
        : x_(x),
          metric_(metric),
          count_(parts.count),
          ranks_(parts.labels),
          links_(count_ * count_, {infinity, 0, 0}) {
        rank_by_size();
        // A smaller component is measured row by row in less time than its index would take.
        constexpr Index least_indexed = 256;
        Index first = 0;
        while (metric.kind != MetricKind::precomputed && first + 1 < count_ &&
               size_of(first) >= least_indexed)
            link_by_search(first++, context);
        if (first + 1 < count_) link_by_all_pairs(first, context);
    }

    /// The links from a row's component to the earlier ones.
    std::span<const Link> of(Index row) const {
        return std::span(links_).subspan(ranks_[row] * count_, ranks_[row]);
    }

private:
    /// Turns the labels into ranks, and lists the rows by them.
    void rank_by_size() {
        std::vector<Index> sizes(count_, 0);
        for (const Id label : ranks_) ++sizes[label];
        std::vector<Id> order = identity_order(count_);
        std::ranges::stable_sort(order, {}, [&](Id part) { return -sizes[part]; });
        const std::vector<Id> rank_of = inverse_order(order);
        for (Id& label : ranks_) label = rank_of[label];
        starts_ = starts_of(count_, [&](Index rank) { return sizes[order[rank]]; });
        rows_.resize(ranks_.size());
        std::vector<Index> next = starts_;
        for (Index i = 0; i < std::ssize(ranks_); ++i) rows_[next[ranks_[i]]++] = i;
    }

    Index size_of(Index rank) const { return starts_[rank + 1] - starts_[rank]; }

    std::span<const Index> rows_from(Index rank) const {
        return std::span(rows_).subspan(starts_[rank]);
    }

    /// Links one component to all the later ones.
    void link_by_search(Index rank, const Context& context) {
        const auto own = rows_from(rank).first(size_of(rank));
        const auto later = rows_from(rank + 1);
        const Data queries = x_.select_rows(later);
        const NeighborIndex index = one_off(x_.select_rows(own), metric_);
        const Neighbors nearest = nearest_neighbors({index, &queries}, 1, context);
        for (Index q = 0; q < queries.rows(); ++q) {
            Link& best = links_[ranks_[later[q]] * count_ + rank];
            best = std::min(
                best, {nearest.distances(q, 0), Id(later[q]), Id(own[nearest.indices(q, 0)])});
        }
    }

    Pairs distances_between(std::span<const Index> from, std::span<const Index> to,
                            const Context& context) const {
        if (metric_.kind != MetricKind::precomputed)
            return distances(x_.select_rows(from), x_.select_rows(to), metric_, context);
        const auto fill = [all = given_among(x_), from, to](Range r, Range c, View<double> out) {
            const auto [low, high] = std::ranges::minmax(to.subspan(c.begin, c.size()));
            Rows row(1, high + 1 - low);
            for (Index i = 0; i < r.size(); ++i) {
                all.fill({from[r.begin + i], from[r.begin + i] + 1}, {low, high + 1}, row);
                for (Index j = 0; j < c.size(); ++j) out(i, j) = row(0, to[c.begin + j] - low);
            }
        };
        return {std::ssize(from), std::ssize(to), fill};
    }

    /// Links the components from `first` on among themselves.
    void link_by_all_pairs(Index first, const Context& context) {
        const auto from = rows_from(first + 1);
        // In the order in which a precomputed row is read.
        std::vector<Index> to(rows_from(first).begin(), rows_from(first).end());
        std::ranges::sort(to);
        std::mutex lock;
        const auto link = [&](Range rows, ConstView strip) {
            std::vector<Link> own;
            for (Index r = 0; r < rows.size(); ++r) {
                const Id i = Id(from[rows.begin + r]);
                own.assign(ranks_[i], {infinity, 0, 0});
                for (Index c = 0; c < strip.cols; ++c)
                    if (const Id rank = ranks_[to[c]];
                        rank < ranks_[i] && strip(r, c) < std::get<0>(own[rank]))
                        own[rank] = {strip(r, c), i, Id(to[c])};
                const std::scoped_lock guard(lock);
                Link* const best = &links_[ranks_[i] * count_];
                for (Index rank = first; rank < ranks_[i]; ++rank)
                    best[rank] = std::min(best[rank], own[rank]);
            }
        };
        for_each_strip(distances_between(from, to, context), context, link);
    }

    const Data& x_;
    const Metric& metric_;
    Index count_;
    std::vector<Id> ranks_;             // of each row's component
    std::vector<Index> starts_, rows_;  // the rows, one component after another
    std::vector<Link> links_;
};

LOWDIM_DEFINE Sparse joined_at_closest_points(SparseView graph, const Components& parts,
                                              const Data& x, const Metric& metric,
                                              const Context& context) {
    require_memory(60 * square(double(parts.count)),
                   message("Joining ", parts.count, " components"),
                   "Use more neighbours or a larger radius.");
    const ComponentLinks links(parts, x, metric, context);
    Sparse joined{graph.cols};
    for (Id i = 0; i < graph.rows; ++i) {
        for (Index e = graph.starts[i]; e < graph.starts[i + 1]; ++e)
            joined.add(graph.indices[e], graph.values[e]);
        for (const auto& [length, from, to] : links.of(i))
            if (from == i) joined.add(to, length);
        joined.end_row();
    }
    return undirected(joined, context);
}

}  // namespace lowdim::detail
