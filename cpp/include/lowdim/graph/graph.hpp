// Weighted graphs as sparse rows: neighbour graphs, their components, and vertex orders.
#pragma once

#include <mutex>
#include <queue>

#include "lowdim/neighbors/search.hpp"

namespace lowdim {

/// The undirected graph with an edge wherever `directed` has one either way, at the smaller of the
/// two lengths. Loops are dropped; zero-length edges are kept. Columns ascend within each row.
inline Sparse undirected(SparseView directed, const Context& context) {
    const Sparse backward = transpose(directed, context);
    const Sparse forward = transpose(backward, context);
    Sparse graph{directed.cols};
    graph.reserve(2 * directed.entries());
    for (Index i = 0; i < directed.rows; ++i) {
        poll_now_and_then(context, i);
        merge_rows(forward, i, backward, i, infinity, [&](Id j, double out, double in) {
            if (j != i) graph.add(j, std::min(out, in));
        });
        graph.end_row();
    }
    return graph;
}

/// The undirected graph that joins each row of `x` to its neighbours, with distances as lengths.
inline Sparse neighbor_graph(const Data& x, Neighborhood wanted, const Metric& metric = {},
                             const Context& context = {}) {
    return undirected(
        neighbor_lists(checked_search(x, nullptr, metric, context), wanted, metric, context),
        context);
}

struct Components {
    Index count = 0;
    std::vector<Id> labels;  ///< Numbered in the order of their first vertices.
};

/// Disjoint sets, each named by its lowest member.
class UnionFind {
public:
    explicit UnionFind(Index n) : parent_(identity_order(n)) {}

    void join(Id a, Id b) {
        a = find(a);
        b = find(b);
        parent_[std::max(a, b)] = std::min(a, b);
    }
    Components components() {
        Components result{0, std::vector<Id>(parent_.size())};
        for (Id v = 0; v < std::ssize(parent_); ++v)
            result.labels[v] = find(v) == v ? Id(result.count++) : result.labels[find(v)];
        return result;
    }

    Id find(Id v) {
        while (parent_[v] != v) v = parent_[v] = parent_[parent_[v]];
        return v;
    }

private:
    std::vector<Id> parent_;
};

inline Components connected_components(SparseView graph) {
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

/// The graph with an edge added between the closest points of each two components.
inline Sparse joined_at_closest_points(SparseView graph, Components parts, const Data& x,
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

/// Extends `queue`, whose vertices from `head` to `tail` are marked in `seen`, by breadth-first
/// search, up to the vertex at `stop`, and returns the new tail. It needs a slot more than there
/// are vertices, because the loop writes before it knows whether a vertex is new.
inline Index breadth_first(SparseView graph, std::vector<Id>& queue, Index head, Index tail,
                           std::vector<char>& seen, Index stop = std::numeric_limits<Id>::max()) {
    for (; head < tail && head < stop; ++head)
        for (Index e = graph.starts[queue[head]], last = graph.starts[queue[head] + 1]; e < last;
             ++e) {
            const Id u = queue[tail] = graph.indices[e];
            tail += !seen[u];
            seen[u] = true;
        }
    return tail;
}

/// An order of the vertices in which each run of `run` is a tight cluster, and the runs advance
/// through the graph as a front.
inline std::vector<Id> locality_order(SparseView graph, Index run, const Context& context) {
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
        const Index most_steps = 16 * run;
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

}  // namespace lowdim
