// Ever smaller versions of a weighted graph, in which a vertex stands for a tight group.
#pragma once

#include "lowdim/detail/graph/components.hpp"
#include "lowdim/detail/graph/weights.hpp"
#include "lowdim/detail/support/random.hpp"

namespace lowdim::detail {

/// The members of each group, ascending.
struct Groups {
    std::vector<Id> labels;
    std::vector<Index> starts;
    std::vector<Id> members;

    explicit Groups(Components parts)
        : labels(std::move(parts.labels)), starts(parts.count + 2, 0), members(labels.size()) {
        for (const Id label : labels) ++starts[label + 2];
        std::partial_sum(starts.begin(), starts.end(), starts.begin());
        for (Id v = 0; v < std::ssize(labels); ++v) members[starts[labels[v] + 1]++] = v;
        starts.pop_back();
    }

    Index count() const { return std::ssize(starts) - 1; }
    std::span<const Id> operator[](Index group) const {
        return {members.data() + starts[group], members.data() + starts[group + 1]};
    }
    /// All the members, group by group in this `order`.
    std::vector<Id> members_in(const std::vector<Id>& order) const {
        std::vector<Id> all;
        all.reserve(members.size());
        for (const Id group : order)
            for (const Id member : (*this)[group]) all.push_back(member);
        return all;
    }
};

/// Joins each vertex with the one that it is tied to most strongly for its size, which keeps large
/// groups from swallowing their surroundings. That makes groups of about four.
inline Groups tight_groups(SparseView graph, const Vector& sizes, std::uint64_t seed,
                           const Context& context) {
    // Without chance, weights that are equal or that rise along a path would join all of it.
    constexpr double jitter = 0.25;
    UnionFind sets(graph.rows);
    parallel_ranges(context, graph.rows, lists_per_task, [&](Range rows) {
        for (Index i = rows.begin; i < rows.end; ++i) {
            Id partner = Id(i);
            double best = 0;
            for (Index e = graph.starts[i]; e < graph.starts[i + 1]; ++e) {
                const Id j = graph.indices[e];
                const auto pair =
                    std::uint64_t(std::min<Index>(i, j) << 32 | std::max<Index>(i, j));
                const double chance = double(mix_bits(seed + pair) >> 11) * 0x1p-53;
                const double tie = graph.values[e] / sizes[j] * (1 + jitter * chance);
                partner = tie > best ? j : partner;
                best = std::max(best, tie);
            }
            sets.join(Id(i), partner);
        }
    });
    return Groups(sets.components());
}

/// The graph between the groups, with the weights added up. Columns are in no order.
template <class T = double>
FixedSparse contracted(std::type_identity_t<CsrView<T>> graph, const Groups& groups,
                       const Context& context) {
    const Index count = groups.count();
    // Runs `task(g, marks)` for each group. A thread's marks, one for each group, start at -1.
    const auto for_each_group = [&](auto task) {
        parallel_ranges<std::vector<Index>>(context, count, problems_per_task,
                                            [&](Range part, std::vector<Index>& marks) {
                                                marks.resize(count, -1);
                                                for (Index g = part.begin; g < part.end; ++g)
                                                    task(g, marks);
                                            });
    };
    const auto for_each_edge = [&](Index g, auto visit) {
        for (const Id i : groups[g])
            for (Index e = graph.starts[i]; e < graph.starts[i + 1]; ++e)
                if (const Id other = groups.labels[graph.indices[e]]; other != g)
                    visit(other, graph.values[e]);
    };
    std::vector<Index> starts(count + 1, 0);
    for_each_group([&](Index g, std::vector<Index>& met_by) {
        Index length = 0;
        for_each_edge(g, [&](Id other, double) { length += std::exchange(met_by[other], g) != g; });
        starts[g + 1] = length;
    });
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    FixedSparse coarse(count, std::move(starts));
    for_each_group([&](Index g, std::vector<Index>& written_at) {
        Index end = coarse.starts[g];
        for_each_edge(g, [&](Id other, double weight) {
            Index& at = written_at[other];
            if (at < coarse.starts[g] || at >= end) {
                at = end++;
                coarse.indices[at] = other;
                coarse.values[at] = 0;
            }
            coarse.values[at] += weight;
        });
    });
    return coarse;
}

struct GraphLevel {
    Data graph;
    /// How many vertices of the first level each stands for.
    Vector sizes;
    /// The groups that make the next level; none on the last.
    std::optional<Groups> groups = {};
};

/// The symmetric sparse `graph`, and coarser ones down to `few` vertices, or until most vertices
/// stand for whole pieces.
inline std::vector<GraphLevel> coarsened(const Data& graph, Index few, std::uint64_t seed,
                                         const Context& context) {
    // Connected vertices at least halve, so a level that keeps more has mostly single ones.
    constexpr double most_kept = 0.8;
    std::vector<GraphLevel> levels;
    levels.push_back({graph, Vector::Ones(graph.rows())});
    while (levels.back().graph.rows() > few) {
        GraphLevel& fine = levels.back();
        const SparseView edges = *fine.graph.sparse();
        Groups groups = tight_groups(edges, fine.sizes, mix_bits(seed + levels.size()), context);
        if (double(groups.count()) > most_kept * double(edges.rows)) break;
        GraphLevel coarse{owning(contracted(edges, groups, context)), Vector::Zero(groups.count())};
        for (Index v = 0; v < edges.rows; ++v) coarse.sizes[groups.labels[v]] += fine.sizes[v];
        fine.groups = std::move(groups);
        levels.push_back(std::move(coarse));
    }
    return levels;
}

}  // namespace lowdim::detail
