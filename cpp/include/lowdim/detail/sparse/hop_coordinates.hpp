// Coordinates for the vertices of an undirected graph that has no lengths.
#pragma once

#include "lowdim/detail/sparse/breadth_first.hpp"
#include "lowdim/detail/support/random.hpp"

namespace lowdim::detail {

/// Enough to tell all the directions within any small part of a sheet or a solid.
inline constexpr Index graph_dims = 8;
using GraphPoint = Eigen::Matrix<float, 1, graph_dims>;

/// The number of links from `source` to each vertex, or 0 where no path leads.
inline std::vector<float> hops_from(SparseView graph, Id source) {
    std::vector<float> hops(graph.rows, 0);
    std::vector<char> seen(graph.rows, false);
    std::vector<Id> queue(graph.rows + 1, source);
    seen[source] = true;
    float distance = 0;
    for (Index head = 0, tail = 1; head < tail; ++distance) {
        const Index level_end = tail;
        tail = breadth_first(graph, queue, head, tail, seen, level_end);
        for (; head < level_end; ++head) hops[queue[head]] = distance;
    }
    return hops;
}

/// Moves each point to the mean of itself and those linked to it, so many times.
inline Matrix<float> averaged_over_links(SparseView graph, Matrix<float> points, int rounds,
                                         const Context& context) {
    Matrix<float> next(graph.rows, graph_dims);
    for (int round = 0; round < rounds; ++round, points.swap(next))
        parallel_ranges(context, graph.rows, lists_per_task, [&](Range rows) {
            for (Index i = rows.begin; i < rows.end; ++i) {
                GraphPoint sum = GraphPoint::Map(&points(i, 0));
                for (const Id j : graph.columns(i)) sum += GraphPoint::Map(&points(j, 0));
                GraphPoint::Map(&next(i, 0)) = sum / float(1 + graph.entries(i));
            }
        });
    return points;
}

/// The hops from a few vertices, averaged so that they vary within a hop too.
inline Matrix<float> hop_coordinates(SparseView graph, const Context& context) {
    // Further rounds give no shorter cuts.
    constexpr int rounds = 2;
    std::vector<float> hops[graph_dims];
    parallel_for(context, graph_dims, [&](Index c) {
        hops[c] = hops_from(graph, Id(Random(c).uniform() * double(graph.rows)));
    });
    Matrix<float> points(graph.rows, graph_dims);
    parallel_ranges(context, graph.rows, points_per_task, [&](Range rows) {
        for (Index i = rows.begin; i < rows.end; ++i)
            for (Index c = 0; c < graph_dims; ++c) points(i, c) = hops[c][i];
    });
    return averaged_over_links(graph, std::move(points), rounds, context);
}

}  // namespace lowdim::detail
