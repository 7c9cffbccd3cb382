// Fitting Isomap, and placing rows by it.
#pragma once

#include "lowdim/detail/graph/components.hpp"
#include "lowdim/detail/graph/landmark_paths.hpp"
#include "lowdim/detail/graph/shortest_paths.hpp"
#include "lowdim/detail/neighbors/search.hpp"
#include "lowdim/detail/spectral/kernel_spectrum.hpp"
#include "lowdim/detail/spectral/landmarks.hpp"
#include "lowdim/detail/spectral/projector.hpp"
#include "lowdim/isomap.hpp"

namespace lowdim {
namespace detail {

inline Neighborhood neighborhood_of(const IsomapOptions& options) {
    return options.radius ? Neighborhood{.radius = *options.radius}
                          : Neighborhood{.k = options.n_neighbors};
}

/// Sets the model's graph, with its pieces joined.
inline void connect(IsomapModel& model, const Context& context) {
    const NeighborIndex index = measured_once(model.index, context);
    model.graph =
        undirected(neighbor_lists({index}, neighborhood_of(model.options), context), context);
    const Components parts = connected_components(model.graph, context);
    model.graph_components = parts.count;
    if (parts.count == 1) return;
    const std::string pieces =
        message("The number of connected components of the neighbors graph is ", parts.count);
    if (index.metric().kind == MetricKind::precomputed && index.rows().sparse())
        throw DisconnectedGraph(pieces +
                                ", and a sparse precomputed graph does not say how far apart they "
                                "are. Give it more edges, or pass the full distance matrix.");
    model.graph =
        joined_at_closest_points(model.graph, parts, index.rows(), index.metric(), context);
    context.warn(
        pieces +
        ". They were joined at their closest points; larger neighborhoods would avoid that.");
}

inline double left_out_norm(const CentredKernel& kernel, const Vector& eigenvalues,
                            const Context& context) {
    const double whole = kernel.norm(context.phase("error"));
    const double kept = eigenvalues.stableNorm();
    return std::sqrt(std::max(whole - kept, 0.0)) * std::sqrt(whole + kept) /
           double(kernel.means().size());
}

inline void scale_all_geodesics(IsomapModel& model, const Context& context) {
    const Index k = model.options.n_components;
    const Geodesics paths = geodesics(model.graph, model.options.path_method, context);
    const Context phase = context.phase("eigenvectors");
    paths.distances.for_each(phase, [](const Tile& tile) {
        transform_in_place(tile.values, SymmetricTiles::area, KernelOfDistance());
    });
    const CentredKernel kernel(paths.distances, TileContent::kernel, phase);
    const KernelSpectrum found = kernel_spectrum(kernel, k, model.options.eigen, context);
    const std::vector<Id> place = inverse_order(paths.order);
    KernelSpectrum spectrum{found.eigenvalues, found.eigenvectors(place, Eigen::seqN(0, k)),
                            found.kernel_means(place)};
    fix_signs(spectrum.eigenvectors);
    adopt_exact(model, std::move(spectrum), context);
    model.reconstruction_error = left_out_norm(kernel, model.eigenvalues, context);
}

inline void scale_landmark_geodesics(IsomapModel& model, const Context& context) {
    const Index n = model.graph.rows();
    const Index k = model.options.n_components;
    LandmarkPaths paths = landmark_paths(model.graph, model.landmarks, context);
    const auto in_units = [unit = paths.unit](Doubles length) { return length * unit; };
    const SymmetricTiles among(
        symmetrized_pairs(Data(paths.lengths).select_rows(model.landmarks)).mapped(in_units),
        context);
    const CentredKernel kernel(among, TileContent::distances, context);
    const KernelSpectrum own = kernel_spectrum(kernel, among.size(), {}, context);
    const auto block = [&](Range rows) {
        return distance_kernel(
            stored_pairs(paths.lengths.middleRows(rows.begin, rows.size())).mapped(in_units));
    };
    const auto place = [&](Range rows) {
        return Projector(model, among.size()).place(block(rows), context);
    };
    KernelSpectrum& spectrum = model;
    spectrum = feature_basis(own, k);
    spectrum =
        aligned_spectrum(model, summarize_features(model, n, k, place, block, context), k, context);
    embed_in_blocks(model, n, place);
    model.reconstruction_error = left_out_norm(kernel, own.eigenvalues.head(k), context);
    model.landmark_lengths = std::move(paths.lengths);
    model.landmark_unit = paths.unit;
}

/// For each query, the vertices where it enters the graph, and how far they are from it.
inline Sparse entries_of(const Search& search, const IsomapOptions& options,
                         const Context& context) {
    Sparse found = neighbor_lists(search, neighborhood_of(options), context);
    if (std::ranges::adjacent_find(found.starts) == found.starts.end()) return found;
    const Neighbors nearest = nearest_neighbors(search, 1, context);
    Sparse entries{found.cols};
    for (Index i = 0; i < found.rows(); ++i) {
        for (Index e = found.starts[i]; e < found.starts[i + 1]; ++e)
            entries.add(found.indices[e], found.values[e]);
        if (found.starts[i] == found.starts[i + 1])
            entries.add(nearest.indices(i, 0), nearest.distances(i, 0));
        entries.end_row();
    }
    return entries;
}

inline Rows place_by_landmarks(const IsomapModel& model, const Projector& projector,
                               const Sparse& entries, const Context& context) {
    require_sound(model.landmark_lengths.rows() == entries.cols && model.landmark_unit > 0,
                  "landmark geodesics");
    Rows places = projector.place(
        distance_kernel(paths_through(entries, model.landmark_lengths, model.landmark_unit)),
        context);
    // Checking all the lengths beforehand would take longer than placing a few rows.
    require_sound(places.allFinite(), "landmark geodesics");
    return places;
}

inline Rows place_by_search(const IsomapModel& model, const Projector& projector,
                            const Sparse& entries, const Context& context) {
    const Sparse& graph = model.graph;
    Index faults = 0;
    for (const double length : graph.values) faults += !((length >= 0) & (length < infinity));
    require_sound(faults == 0 && is_well_formed(graph) && graph.rows() == entries.cols &&
                      graph.cols == entries.cols,
                  "graph");
    auto places = uninitialized<Rows>(entries.rows(), model.eigenvalues.size());
    const auto project = [&](std::span<const Id> batch, View<double> paths) {
        for (Index v = 0; v < paths.rows; ++v)
            for (Index lane = 0; lane < paths.cols; ++lane)
                paths(v, lane) = -0.5 * square(paths(v, lane)) - model.kernel_means[v];
        Rows placed(paths.cols, places.cols());
        projector.weights().multiply(paths.transposed(), placed);
        for (Index lane = 0; lane < paths.cols; ++lane) places.row(batch[lane]) = placed.row(lane);
    };
    search_from(graph, entries, false, context.phase("geodesics"), project);
    return places;
}

}  // namespace detail

LOWDIM_DEFINE IsomapModel isomap(const Data& x, const IsomapOptions& options,
                                 const Context& context) {
    using namespace detail;
    const Index n = x.rows();
    const Index k = options.n_components;
    IsomapModel model;
    model.options = options;
    model.landmarks = choose_landmarks(n, k, options.landmarks);
    const Index m = std::ssize(model.landmarks);
    require_memory(m > 0 ? 4 * double(n) * double(m) + symmetric_eigen_bytes(m, m)
                         : SymmetricTiles::bytes(n) + spectrum_bytes(n, k, options.eigen),
                   message("Isomap of ", n, " rows"),
                   m > 0 ? "Use fewer landmarks." : use_landmarks);
    model.index = NeighborIndex(borrowed(x), options.metric);
    model.index.check(context);
    connect(model, context);
    check_component_count(k, n);
    if (m > 0)
        scale_landmark_geodesics(model, context);
    else
        scale_all_geodesics(model, context);
    // The rows are copied last, when the fit's own memory is free again.
    model.index = NeighborIndex(model.index, x, context);
    return model;
}

LOWDIM_DEFINE Rows IsomapModel::transform(const Data& x, const Context& context) const {
    using namespace detail;
    const Search search = checked_search(index, x, context);
    const bool has_landmarks = landmark_lengths.cols() > 0;
    const Index anchors = has_landmarks ? landmark_lengths.cols() : index.rows().rows();
    const auto projector = prepared.get(spectrum_key(*this, context) + anchors,
                                        [&] { return Projector(*this, anchors); });
    const Sparse entries = entries_of(search, options, context);
    return has_landmarks ? place_by_landmarks(*this, *projector, entries, context)
                         : place_by_search(*this, *projector, entries, context);
}

}  // namespace lowdim
