// What spectral embedding and diffusion maps share: laying out a graph's pieces, and placing rows.
#pragma once

#include "lowdim/detail/neighbors/nearest.hpp"
#include "lowdim/detail/spectral/laplacian.hpp"

namespace lowdim {
struct GraphMap;
}

namespace lowdim::detail {

void check_graph_size(Index rows, Index n_components);

/// Sets the embedding of `map`, and what it knows of the pieces. All get the same spread, which for
/// one piece is that of f^T M f = `mass`. Then each mode is scaled by its eigenvalue to the power
/// `t`.
void lay_out(const std::vector<GraphPiece>& pieces, Index n_components, double mass, double t,
             GraphMap& map, const Context& context);

/// A new row's edge to a training row.
struct Edge {
    Id row;
    double weight;
};

/// Places a row by its edges, from any thread.
using Place = std::function<void(Index row, std::span<const Edge>)>;

/// The places of the rows that `search` seeks. `find_edges` gives each to its argument. A row that
/// equals a training row gets that row's place.
Rows place_by_edges(const GraphMap& map, const Search& search,
                    const std::function<void(const Place&)>& find_edges, const Context& context);

/// The same, where a new row has edges to its `k` nearest rows, and to those among whose nearest it
/// would be. `weigh(nearest, edges)` sets their weights, which at first count the two reasons.
Rows place_by_neighbors(
    const GraphMap& map, const Search& search, Index k,
    const std::function<void(std::span<const Candidate>, std::span<Edge>)>& weigh,
    const Context& context);

}  // namespace lowdim::detail
