// The definitions for shortest_paths.hpp.
#pragma once

#include "lowdim/detail/graph/floyd_warshall.hpp"
#include "lowdim/detail/graph/label_sweep.hpp"
#include "lowdim/detail/graph/shortest_paths.hpp"
#include "lowdim/detail/support/transpose.hpp"

namespace lowdim {
namespace detail {

inline void fill_by_floyd_warshall(SymmetricTiles& d, SparseView graph, const Context& context) {
    d.for_each(context, [](const Tile& tile) {
        std::fill_n(tile.values, SymmetricTiles::area, 0.0);
        tile.view().map().setConstant(infinity);
    });
    for (Index v = 0; v < graph.rows; ++v) {
        d(v, v) = 0;
        for (Index e = graph.starts[v]; e < graph.starts[v + 1]; ++e)
            d(v, graph.indices[e]) = graph.values[e];
    }
    floyd_warshall(d, context);
}

/// Writes the distances from some `sources` to the tiles from the diagonal down.
inline void store_labels(const LabelSweep& search, Range sources, SymmetricTiles& d) {
    // The rows of a tile are too far apart for the processor to foresee.
    constexpr Index lookahead = 16;
    constexpr Index line = 8;
    for (Index t = sources.begin / tile_size; t < d.side(); ++t) {
        const Tile tile = d.tile(t, sources.begin / tile_size);
        double* to = tile.values + sources.begin % tile_size;
        for (Index v = tile.rows.begin; v < tile.rows.end; ++v, to += tile_size) {
            for (Index c = 0; c < LabelSweep::width; c += line)
                prefetch(to + lookahead * tile_size + c);
            if (sources.size() == LabelSweep::width)
                std::memcpy(to, search.labels(v), LabelSweep::width * sizeof(double));
            else
                std::copy_n(search.labels(v), sources.size(), to);
        }
    }
}

/// Sources go in waves. By symmetry a source's distances to the vertices of earlier waves are
/// known already, so only the later vertices are swept, and only the triangle is computed.
inline void fill_by_search(SymmetricTiles& d, SparseView graph, bool dijkstra,
                           const Context& context) {
    constexpr Index width = LabelSweep::width;
    // Larger waves have tasks for more threads, and sweep more vertices that symmetry would have
    // spared.
    constexpr Index waves = 16;
    constexpr Index smallest_wave = 2 * tile_size;
    constexpr Index largest_wave = 8 * tile_size;
    const Index n = graph.rows;
    const Index wave_size = std::clamp(round_up(n / waves, tile_size), smallest_wave, largest_wave);
    PerThread<LabelSweep> searches;
    // The last tiles' padding is never written below. The others are touched, since all the tasks
    // of a wave would otherwise wait for the same huge pages.
    d.for_each(context, [n](const Tile& tile) {
        std::fill_n(tile.values, tile.rows.end == n ? SymmetricTiles::area : 1, 0.0);
    });
    for (Index known = 0; known < n; known += wave_size) {
        const Context step = context.at(1 - square(1 - double(known) / double(n)));
        const Index sources = std::min(wave_size, n - known);
        searches.run(step, ceil_div(sources, width), [&](Index b, LabelSweep& search) {
            const Range batch = piece(b, width, sources);
            const Index first = known + batch.begin;
            const Index count = batch.size();
            search.reset(graph, known);
            // Lanes past the last source read the tiles' padding, and are never written back.
            for (Index v = 0; v < known; v += tile_size)
                copy_turning<double>({&d(first, v), tile_size, width, 1, tile_size},
                                     {search.labels(v), tile_size, width, width});
            for (Index lane = 0; lane < count; ++lane) search.seed(lane, Id(first + lane), 0);
            search.run(dijkstra);
            store_labels(search, {first, first + count}, d);
        });
    }
}

LOWDIM_DEFINE Geodesics geodesics(SparseView graph, PathMethod method, const Context& context) {
    const Context phase = context.phase("geodesics");
    const Index n = graph.rows;
    // With fewer pairs than this per edge, the min-plus product beats following the edges.
    constexpr Index pairs_per_edge = 24;
    const bool dense = pairs_per_edge * graph.entries() > n * n;
    Geodesics result{{}, SymmetricTiles(n)};
    if (dense && method != PathMethod::dijkstra) {
        result.order = identity_order(n);
        fill_by_floyd_warshall(result.distances, graph, phase);
    } else {
        result.order = locality_order(graph, LabelSweep::width, phase);
        const FixedSparse ordered = renumbered<double>(graph, result.order, phase);
        if (method == PathMethod::floyd_warshall)
            fill_by_floyd_warshall(result.distances, ordered, phase);
        else
            fill_by_search(result.distances, ordered, method == PathMethod::dijkstra, phase);
    }
    // The two directions of a path add its edges in different orders.
    parallel_for(phase, result.distances.side(),
                 [&](Index t) { mirror_lower(result.distances.tile(t, t).view(), serial()); });
    return result;
}

LOWDIM_DEFINE void search_from(
    SparseView graph, SparseView entries, bool dijkstra, const Context& context,
    const std::function<void(std::span<const Id>, View<double>)>& consume) {
    std::vector<Id> points = identity_order(entries.rows);
    if (entries.rows > LabelSweep::width) {
        const std::vector<Id> place =
            inverse_order(locality_order(graph, LabelSweep::width, context));
        std::ranges::stable_sort(points, {},
                                 [&](Id i) { return place[entries.indices[entries.starts[i]]]; });
    }
    parallel_ranges<LabelSweep>(
        context.main_loop(), entries.rows, LabelSweep::width, [&](Range part, LabelSweep& search) {
            const std::span<const Id> batch(&points[part.begin], part.size());
            search.reset(graph);
            for (Index lane = 0; lane < part.size(); ++lane)
                for (Index e = entries.starts[batch[lane]]; e < entries.starts[batch[lane] + 1];
                     ++e)
                    search.seed(lane, entries.indices[e], entries.values[e]);
            search.run(dijkstra || part.size() == 1);
            consume(batch,
                    View<double>(search.labels(0), graph.rows, part.size(), LabelSweep::width));
        });
}

}  // namespace detail

template <class T>
Matrix<T> shortest_paths(SparseView edges, const PathOptions& options, const Context& context) {
    using namespace detail;
    const Index n = edges.rows;
    const Index count = options.sources ? std::ssize(*options.sources) : n;
    require(n > 0 && edges.cols == n, "the graph must be a square matrix, not ", n, " x ",
            edges.cols);
    for (Index v = 0; v < n; ++v)
        for (Index e = edges.starts[v]; e < edges.starts[v + 1]; ++e)
            require(edges.values[e] >= 0 || edges.indices[e] == v,
                    "edge lengths cannot be negative or NaN, but one is ", edges.values[e]);
    for (const Index source : options.sources.value_or(std::vector<Index>()))
        require(source >= 0 && source < n, "source ", source, " is not among the ", n, " vertices");
    const bool all_pairs = !options.sources || options.method == PathMethod::floyd_warshall;
    require_memory(sizeof(T) * double(n) * double(all_pairs ? n : count) +
                       (all_pairs ? SymmetricTiles::bytes(n) : 0),
                   message("The shortest paths among ", n, " vertices"),
                   "Choose a few landmark vertices as sources.");
    Sparse graph = undirected(edges, context);
    if (options.unweighted) std::ranges::fill(graph.values, 1.0);
    if (all_pairs) {
        Matrix<T> all = geodesics(graph, options.method, context).template dense<T>(context);
        if (options.sources) return all(*options.sources, Eigen::seqN(0, n));
        return all;
    }
    Sparse entries{n};
    for (const Index source : *options.sources) {
        entries.add(source, 0);
        entries.end_row();
    }
    auto result = uninitialized<Matrix<T>>(count, n);
    search_from(graph, entries, options.method == PathMethod::dijkstra, context.phase("geodesics"),
                [&](std::span<const Id> batch, ConstView labels) {
                    for (Index v = 0; v < n; ++v)
                        for (Index lane = 0; lane < labels.cols; ++lane)
                            result(batch[lane], v) = T(labels(v, lane));
                });
    return result;
}

}  // namespace lowdim
