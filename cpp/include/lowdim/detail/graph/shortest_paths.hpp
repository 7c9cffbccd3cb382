// Exact shortest paths in undirected graphs.
#pragma once

#include "lowdim/detail/pairwise/symmetric_tiles.hpp"
#include "lowdim/graph.hpp"

namespace lowdim::detail {

/// The distances between all pairs of vertices, in an order of its own.
struct Geodesics {
    std::vector<Id> order;  ///< The vertex that each row and column stands for.
    SymmetricTiles distances;

    /// The whole matrix, in the graph's order.
    template <class T>
    Matrix<T> dense(const Context& context) const {
        const Index n = distances.size();
        const std::vector<Id> place = inverse_order(order);
        auto all = uninitialized<Matrix<T>>(n, n);
        parallel_ranges<Rows>(context, n, long_rows_per_task, [&](Range rows, Rows& strip) {
            strip.resize(rows.size(), n);
            const Index own = rows.begin / tile_size;
            const Index top = rows.begin % tile_size;
            for (Index t = 0; t < distances.side(); ++t) {
                const ConstView tile = t <= own ? distances.tile(own, t).view()
                                                : distances.tile(t, own).view().transposed();
                strip.middleCols(t * tile_size, tile.cols) =
                    tile.row_range({top, top + rows.size()}).map();
            }
            for (Index i = rows.begin; i < rows.end; ++i)
                for (Index j = 0; j < n; ++j) all(order[i], j) = T(strip(i - rows.begin, place[j]));
        });
        return all;
    }
};

/// All the distances in a graph from `undirected`.
Geodesics geodesics(SparseView graph, PathMethod method, const Context& context);

/// Searches from outside points. Row i of `entries` lists the vertices where point i enters the
/// graph, and how far they are from it. `consume(points, labels)` gets batches of points and their
/// distances, with a row per vertex and a column per point.
void search_from(SparseView graph, SparseView entries, bool dijkstra, const Context& context,
                 const std::function<void(std::span<const Id>, View<double>)>& consume);

}  // namespace lowdim::detail
