// Closed groups of a directed neighbour graph: sets of points whose neighbours all lie inside.
// Where each point is a mix of its neighbours, every closed group can take a constant of its own.
#pragma once

#include "lowdim/detail/graph/components.hpp"
#include "lowdim/detail/graph/graph.hpp"
#include "lowdim/detail/neighbors/nearest.hpp"

namespace lowdim::detail {

/// For each of the graph's connected `parts`, whether it has more than one closed group.
/// With just one, some point can be reached from all the others. If searches go backwards from each
/// point not yet seen, only the last start in a part can be that point.
inline std::vector<char> has_several_closed_groups(SparseView backward, const Components& parts) {
    const Index n = backward.rows;
    std::vector<Id> queue(n + 1);
    std::vector<Id> last_start(parts.count);
    std::vector<char> seen(n, false);
    std::vector<char> several(parts.count, false);
    const auto search_from = [&](Id start) {
        seen[start] = true;
        queue[0] = start;
        breadth_first(backward, queue, 0, 1, seen);
    };
    for (Id v = 0; v < n; ++v) {
        if (seen[v]) continue;
        last_start[parts.labels[v]] = v;
        search_from(v);
    }
    std::ranges::fill(seen, false);
    for (const Id start : last_start) search_from(start);
    for (Id v = 0; v < n; ++v) several[parts.labels[v]] |= !seen[v];
    return several;
}

/// The usual case, which one search settles.
inline bool all_reach_the_first(SparseView backward) {
    std::vector<Id> queue(backward.rows + 1, 0);
    std::vector<char> seen(backward.rows, false);
    seen[0] = true;
    return breadth_first(backward, queue, 0, 1, seen) == backward.rows;
}

/// The neighbour lists, made symmetric within each part that has several closed groups, if any has.
inline std::optional<Sparse> with_groups_opened(SparseView lists, const Context& context) {
    // Thousands of rows can point at one of a mass of duplicates. It takes on only the furthest of
    // them, which are those that lead out of its group.
    constexpr Index most_added_per_neighbor = 4;
    const FixedSparse backward = transpose(lists, context);
    if (all_reach_the_first(backward)) return {};
    const Components parts = connected_components(lists, context);
    const std::vector<char> several = has_several_closed_groups(backward, parts);
    if (std::ranges::count(several, true) == 0) return {};
    Sparse opened{lists.cols};
    std::vector<Candidate> added;
    for (Index i = 0; i < lists.rows; ++i) {
        poll_now_and_then(context, i);
        const auto own = lists.columns(i);
        for (Index e = lists.starts[i]; e < lists.starts[i + 1]; ++e)
            opened.add(lists.indices[e], lists.values[e]);
        added.clear();
        if (several[parts.labels[i]])
            for (Index e = backward.starts[i]; e < backward.starts[i + 1]; ++e)
                if (std::ranges::find(own, backward.indices[e]) == own.end())
                    added.push_back({-backward.values[e], backward.indices[e]});
        sort_nearest(added, most_added_per_neighbor * std::ssize(own));
        for (const Candidate furthest : added) opened.add(furthest.id, -furthest.distance);
        opened.end_row();
    }
    return opened;
}

}  // namespace lowdim::detail
