// The definitions for graph.hpp.
#pragma once

#include <queue>

#include "lowdim/detail/graph/graph.hpp"
#include "lowdim/detail/neighbors/search.hpp"

namespace lowdim {
namespace detail {

LOWDIM_DEFINE Sparse undirected(SparseView directed, const Context& context) {
    const BothWays edges(directed, context);
    Sparse graph{directed.cols};
    graph.reserve(2 * directed.entries());
    for (Index i = 0; i < directed.rows; ++i) {
        poll_now_and_then(context, i);
        edges.merge(i, infinity, [&](Id j, double out, double in) {
            if (j != i) graph.add(j, std::min(out, in));
        });
        graph.end_row();
    }
    return graph;
}

LOWDIM_DEFINE std::vector<Id> locality_order(SparseView graph, Index run, const Context& context) {
    const Id n = Id(graph.rows);
    std::vector<char> seen(n, false);
    std::vector<char> placed(n, false);
    std::vector<Id> front(n + 1);
    std::vector<Id> order;
    std::vector<Id> reached_from(n, -1);
    for (Index v = 0, tail = 0; v < n; ++v) {
        if (std::exchange(seen[v], true)) continue;
        front[tail] = Id(v);
        constexpr Index vertices_per_poll = 4096;
        for (Index head = tail++; head < tail; head += vertices_per_poll) {
            context.poll();
            tail = breadth_first(graph, front, head, tail, seen, head + vertices_per_poll);
        }
    }
    front.pop_back();
    for (const Id seed : front) {
        if (placed[seed]) continue;
        context.poll();
        using Entry = std::pair<double, Id>;
        std::priority_queue<Entry, std::vector<Entry>, std::greater<>> queue;
        queue.emplace(0, seed);
        // Among vertices that are mostly placed, a search gives up before it strays far.
        constexpr Index steps_per_member = 16;
        const Index most_steps = steps_per_member * run;
        for (Index steps = 0; !queue.empty() && steps < most_steps;) {
            const auto [distance, v] = queue.top();
            queue.pop();
            if (std::exchange(reached_from[v], seed) == seed) continue;
            ++steps;
            if (!std::exchange(placed[v], true)) {
                order.push_back(v);
                if (std::ssize(order) % run == 0) break;
            }
            for (Index e = graph.starts[v]; e < graph.starts[v + 1]; ++e)
                if (reached_from[graph.indices[e]] != seed)
                    queue.emplace(distance + graph.values[e], graph.indices[e]);
        }
    }
    return order;
}

}  // namespace detail

LOWDIM_DEFINE Sparse neighbor_graph(const Data& x, Neighborhood wanted, const Metric& metric,
                                    const Context& context) {
    using namespace detail;
    const NeighborIndex index = one_off(x, metric);
    index.check(context);
    return undirected(neighbor_lists({index}, wanted, context), context);
}

}  // namespace lowdim
