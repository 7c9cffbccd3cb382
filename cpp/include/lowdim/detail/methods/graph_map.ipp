// The definitions for graph_map.hpp.
#pragma once

#include "lowdim/detail/layout/grid.hpp"
#include "lowdim/detail/methods/graph_map.hpp"
#include "lowdim/detail/neighbors/search.hpp"
#include "lowdim/spectral.hpp"

namespace lowdim::detail {

LOWDIM_DEFINE void check_graph_size(Index rows, Index n_components) {
    require(rows >= 2, "a graph needs at least 2 rows, but n_samples = ", rows);
    require(n_components >= 1 && n_components < rows, "n_components=", n_components,
            " must be between 1 and n_samples - 1 = ", rows - 1);
}

LOWDIM_DEFINE void lay_out(const std::vector<GraphPiece>& pieces, Index n_components, double mass,
                           double t, GraphMap& map, const Context& context) {
    const Index count = std::ssize(pieces);
    Index n = 0;
    double total = 0;
    for (const GraphPiece& piece : pieces) {
        n += std::ssize(piece.members);
        total += piece.mass;
    }
    map.embedding = zeros<Rows>(n, n_components);
    map.eigenvalues = zeros<Rows>(count, n_components);
    map.origins = zeros<Rows>(count, n_components);
    map.pieces.resize(n);
    for (Index p = 0; p < count; ++p) {
        const GraphPiece& piece = pieces[p];
        for (const Id i : piece.members) map.pieces[i] = Id(p);
        for (Index c = 0; c < piece.modes.values.size(); ++c) {
            const double step = map.eigenvalues(p, c) = 1 - piece.modes.values[c];
            const double scale =
                std::sqrt(mass * (piece.mass / total)) * std::pow(std::max(step, 0.0), t);
            map.embedding(piece.members, c) = scale * piece.modes.vectors.col(c);
        }
    }
    if (count == 1) return;
    map.origins = grid_cells(count, map.embedding);
    Eigen::RowVectorXd middle = Eigen::RowVectorXd::Zero(n_components);
    for (Index p = 0; p < count; ++p)
        middle += double(pieces[p].members.size()) / double(n) * map.origins.row(p);
    map.origins.rowwise() -= middle;
    for (Index i = 0; i < n; ++i) map.embedding.row(i) += map.origins.row(map.pieces[i]);
    context.warn("Graph is not fully connected. " + pieces_sentence(count));
}

/// A mode's value at a vertex is the mean of its neighbours', over the eigenvalue. A row belongs to
/// the piece of its strongest edge.
inline void place_row(const GraphMap& map, std::span<const Edge> edges, View<double> place) {
    // Dividing by a smaller eigenvalue would only magnify what the new edges lack of the old ones.
    constexpr double least_eigenvalue = 1e-8;
    const Id piece = map.pieces[std::ranges::max(edges, {}, &Edge::weight).row];
    require_sound(piece >= 0 && piece < map.origins.rows(), "pieces");
    Eigen::RowVectorXd sum = Eigen::RowVectorXd::Zero(place.cols);
    double total = 0;
    for (const auto [row, weight] : edges) {
        if (map.pieces[row] != piece) continue;
        sum += weight * map.embedding.row(row);
        total += weight;
    }
    for (Index c = 0; c < place.cols; ++c) {
        const double origin = map.origins(piece, c);
        const double step = map.eigenvalues(piece, c);
        place(0, c) =
            origin + (sum[c] / total - origin) / (std::abs(step) > least_eigenvalue ? step : 1);
    }
}

LOWDIM_DEFINE Rows place_by_edges(const GraphMap& map, const Search& search,
                                  const std::function<void(const Place&)>& find_edges,
                                  const Context& context) {
    const Index n = map.index.rows().rows();
    const Index dims = map.embedding.cols();
    require_sound(map.embedding.rows() == n && dims > 0, "embedding");
    require_sound(std::ssize(map.pieces) == n && map.origins.cols() == dims &&
                      map.eigenvalues.cols() == dims &&
                      map.eigenvalues.rows() == map.origins.rows(),
                  "pieces");
    const std::vector<Id> matches = matching_rows(search, context);
    auto places = uninitialized<Rows>(search.sought().rows(), dims);
    if (std::ranges::min(matches) < 0)
        find_edges([&](Index i, std::span<const Edge> edges) {
            if (matches[i] >= 0) return;
            require(!edges.empty(), "row ", i,
                    " has no affinity to any training row, so it has no place");
            place_row(map, edges, places.row(i));
        });
    for (Index i = 0; i < places.rows(); ++i)
        if (matches[i] >= 0) places.row(i) = map.embedding.row(matches[i]);
    require_sound(places.allFinite(), "embedding");
    return places;
}

LOWDIM_DEFINE Rows
place_by_neighbors(const GraphMap& map, const Search& search, Index k,
                   const std::function<void(std::span<const Candidate>, std::span<Edge>)>& weigh,
                   const Context& context) {
    // Few rows that would list the new one are further down its own list than this.
    constexpr Index searched_per_neighbor = 3;
    const Index n = map.index.rows().rows();
    require_sound(k >= 1 && k < n && map.radii.size() == n, "neighbourhoods");
    const Index searched = std::min(searched_per_neighbor * k, n);
    const auto find_edges = [&](const Place& place) {
        const auto place_by = [&](Index i, const std::vector<Candidate>& found) {
            std::vector<Candidate> linked;
            std::vector<Edge> edges;
            for (Index rank = 0; const Candidate other : found) {
                const int reasons = (rank++ < k) + (other.distance <= map.radii[other.id]);
                if (reasons == 0) continue;
                linked.push_back(other);
                edges.push_back({other.id, double(reasons)});
            }
            if (!edges.empty()) weigh(linked, edges);
            place(i, edges);
        };
        check_neighborhood(search, {.k = searched}, true);
        find_neighbors(search, {.k = searched}, place_by, context.phase("neighbors"));
    };
    return place_by_edges(map, search, find_edges, context);
}

}  // namespace lowdim::detail
