// The distances from a few landmark vertices to all the others, in n x landmarks floats.
#pragma once

#include "lowdim/detail/dense/eigh.hpp"
#include "lowdim/detail/graph/dijkstra.hpp"
#include "lowdim/detail/graph/graph.hpp"
#include "lowdim/detail/pairwise/pairs.hpp"

namespace lowdim::detail {

struct LandmarkPaths {
    /// A row per vertex and a column per landmark, in multiples of `unit`, which keeps them in
    /// range.
    Matrix<float> lengths;
    double unit = 1;
};

/// Landmarks lie far apart, so nothing is gained by searching from several at once.
inline LandmarkPaths landmark_paths(SparseView graph, const std::vector<Index>& landmarks,
                                    const Context& context) {
    const Context phase = context.phase("geodesics");
    const Index n = graph.rows;
    const Index m = std::ssize(landmarks);
    // A wave writes whole cache lines of the result.
    constexpr Index floats_per_line = 16;
    // The distances of a cluster this large stay in a few lines too.
    constexpr Index cluster = 64;
    const Index wave = round_up(context.thread_count(), floats_per_line);
    const std::vector<Id> order = locality_order(graph, cluster, phase);
    const std::vector<Id> place = inverse_order(order);
    const FixedSparse local = renumbered<double>(graph, order, phase);
    const double scale =
        normalizing_scale(*std::max_element(graph.values, graph.values + graph.entries()));
    LandmarkPaths paths{uninitialized<Matrix<float>>(n, m), 1 / scale};
    auto found = uninitialized<Matrix<float>>(wave, n);
    for (Index first = 0; first < m; first += wave) {
        const Context step = phase.at(double(first) / double(m));
        const Index count = std::min(wave, m - first);
        parallel_for<Dijkstra>(step, count, [&](Index l, Dijkstra& search) {
            const Dijkstra::Seed source[] = {{0, place[landmarks[first + l]]}};
            std::ranges::transform(search.run(local, source, Dijkstra::step_for(local)),
                                   &found(l, 0), [&](double d) { return float(d * scale); });
        });
        parallel_ranges(step, n, points_per_task, [&](Range vertices) {
            for (Index v = vertices.begin; v < vertices.end; ++v)
                for (Index l = 0; l < count; ++l) paths.lengths(order[v], first + l) = found(l, v);
        });
    }
    return paths;
}

/// The distances to the landmarks from outside points. Row i of `entries` lists the vertices where
/// point i enters the graph, and how far they are from it.
inline Pairs paths_through(SparseView entries, View<const float> lengths, double unit) {
    const auto fill = [=](Range rows, Range cols, View<double> out) {
        out.map().setConstant(infinity);
        for (Index i = rows.begin; i < rows.end; ++i)
            for (Index e = entries.starts[i]; e < entries.starts[i + 1]; ++e) {
                double* __restrict best = out.row(i - rows.begin);
                const float* const onward = &lengths(entries.indices[e], cols.begin);
                for (Index l = 0; l < cols.size(); ++l)
                    best[l] = std::min(best[l], entries.values[e] + unit * onward[l]);
            }
    };
    return {entries.rows, lengths.cols, fill};
}

}  // namespace lowdim::detail
