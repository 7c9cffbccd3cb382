// Isomap: classical scaling of the shortest paths through a neighbour graph.
#pragma once

#include "lowdim/detail/graph/components.hpp"
#include "lowdim/detail/graph/landmark_paths.hpp"
#include "lowdim/detail/graph/shortest_paths.hpp"
#include "lowdim/detail/methods/classical_mds.hpp"
#include "lowdim/detail/neighbors/search.hpp"

namespace lowdim::detail {

struct IsomapOptions {
    /// Components past the positive spectrum are zero columns.
    Index n_components = 2;
    /// Too few neighbours break the graph up; too many short-circuit the manifold's folds.
    Index n_neighbors = 5;
    /// If set, the neighbours are the rows within this distance, and `n_neighbors` is not used.
    std::optional<double> radius = {};
    Metric metric = {};
    PathMethod path_method = PathMethod::automatic;
    SpectrumOptions eigen = {};
    /// Find the geodesics from this many rows only, in n x landmarks memory.
    LandmarkOptions landmarks = {};

    Neighborhood neighborhood() const {
        return radius ? Neighborhood{.radius = *radius} : Neighborhood{.k = n_neighbors};
    }
};

struct IsomapFit : KernelFit {
    /// The connected, undirected neighbour graph. `shortest_paths` on it gives the geodesics.
    Sparse graph;
    /// The pieces that the graph fell into, before they were joined at their closest points.
    Index graph_components = 1;
    /// The Frobenius norm of the part of the centred kernel that the embedding leaves out, over n.
    /// With landmarks, it is that of the landmarks among themselves.
    double reconstruction_error = 0;
    /// Empty without landmarks.
    LandmarkPaths paths;
};

inline double left_out_norm(const CentredKernel& kernel, const Vector& eigenvalues,
                            const Context& context) {
    const double whole = kernel.norm(context.phase("error"));
    const double kept = eigenvalues.stableNorm();
    return std::sqrt(std::max(whole - kept, 0.0)) * std::sqrt(whole + kept) /
           double(kernel.means().size());
}

inline void scale_all_geodesics(IsomapFit& fit, const IsomapOptions& options,
                                const Context& context) {
    const Geodesics paths = geodesics(fit.graph, options.path_method, context);
    const CentredKernel kernel(paths.distances, TileContent::distances,
                               context.phase("eigenvectors"));
    const KernelSpectrum spectrum =
        kernel_spectrum(kernel, options.n_components, options.eigen, context);
    const std::vector<Id> place = inverse_order(paths.order);
    fit.eigenvalues = spectrum.eigenvalues;
    fit.eigenvectors = spectrum.eigenvectors(place, Eigen::seqN(0, options.n_components));
    fit.kernel_means = spectrum.kernel_means(place);
    fix_signs(fit.eigenvectors);
    fit.points = fit.coordinates();
    fit.reconstruction_error = left_out_norm(kernel, fit.eigenvalues, context);
}

inline void scale_landmark_geodesics(IsomapFit& fit, const std::vector<Index>& landmarks, Index k,
                                     const Context& context) {
    fit.paths = landmark_paths(fit.graph, landmarks, context);
    const Data lengths = fit.paths.lengths;
    const auto in_units = [unit = fit.paths.unit](Doubles length) { return length * unit; };
    const SymmetricTiles among(symmetrized_pairs(lengths.select_rows(landmarks)).mapped(in_units),
                               context);
    const CentredKernel kernel(among, TileContent::distances, context);
    const KernelSpectrum own = kernel_spectrum(kernel, among.size(), {}, context);
    const auto place = [&](const KernelSpectrum& spectrum, Range rows) {
        const Pairs block =
            stored_pairs(fit.paths.lengths.middleRows(rows.begin, rows.size())).mapped(in_units);
        return project_kernel(distance_kernel(block), spectrum, context.phase("projection"));
    };
    static_cast<KernelFit&>(fit) =
        landmark_fit(feature_basis(own, k), landmarks, lengths.rows(), k, context, place);
    fit.reconstruction_error = left_out_norm(kernel, own.eigenvalues.head(k), context);
}

inline IsomapFit fit_isomap(const Data& x, const IsomapOptions& options, const Context& context) {
    const Index n = x.rows();
    const Index k = options.n_components;
    const std::vector<Index> landmarks = choose_landmarks(n, k, options.landmarks);
    const Index m = std::ssize(landmarks);
    require_memory(m > 0 ? 4 * double(n) * double(m) + symmetric_eigen_bytes(m, m)
                         : SymmetricTiles::bytes(n) + spectrum_bytes(n, k, options.eigen),
                   message("Isomap of ", n, " rows"),
                   m > 0 ? "Use fewer landmarks." : use_landmarks);
    IsomapFit fit;
    check_samples(x, options.metric, context);
    const auto [rows, metric] = measured_once(x, options.metric, context);
    fit.graph = neighbor_graph(rows, options.neighborhood(), metric, context);
    check_component_count(k, n);
    const Components parts = connected_components(fit.graph);
    if ((fit.graph_components = parts.count) > 1) {
        if (options.metric.kind == MetricKind::precomputed && x.sparse())
            throw DisconnectedGraph(message(
                "The number of connected components of the neighbors graph is ", parts.count,
                ", and a sparse precomputed graph does not say how far apart they are. Give it "
                "more edges, or pass the full distance matrix."));
        fit.graph = joined_at_closest_points(fit.graph, parts, rows, metric, context);
    }
    if (m > 0)
        scale_landmark_geodesics(fit, landmarks, k, context);
    else
        scale_all_geodesics(fit, options, context);
    return fit;
}

/// What a fitted Isomap needs of its graph to place new rows.
struct IsomapPaths {
    SparseView graph;
    View<const float> landmark_lengths = {};  ///< Empty without landmarks.
    double unit = 1;

    /// Throws unless it belongs to a fit of `rows` rows.
    void check(Index rows) const {
        const auto is_length = [](double length) { return length >= 0 && length < infinity; };
        require_sound(graph.rows == rows && graph.cols == rows &&
                          std::all_of(graph.values, graph.values + graph.entries(), is_length),
                      "graph");
        require_sound(landmark_lengths.cols == 0 ||
                          (landmark_lengths.rows == rows && unit > 0 && unit < infinity),
                      "landmark geodesics");
    }
};

/// The coordinates of new rows, from their shortest paths through their neighbours into the graph.
/// A row with no neighbour within the radius enters at its nearest training row.
inline Rows isomap_transform(const Data& training, const IsomapOptions& options,
                             const IsomapPaths& known, const KernelSpectrum& spectrum,
                             const Data& queries, const Context& context) {
    check_queries(training, queries, options.metric, context);
    known.check(training.rows());
    const Index landmarks = known.landmark_lengths.cols;
    spectrum.check(landmarks > 0 ? landmarks : training.rows());
    const Search search{training, &queries};
    const Sparse found = neighbor_lists(search, options.neighborhood(), options.metric, context);
    const bool strays = std::ranges::adjacent_find(found.starts) != found.starts.end();
    const Neighbors nearest =
        strays ? nearest_neighbors(search, 1, options.metric, context) : Neighbors();
    Sparse entries{found.cols};
    for (Index i = 0; i < queries.rows(); ++i) {
        for (Index e = found.starts[i]; e < found.starts[i + 1]; ++e)
            entries.add(found.indices[e], found.values[e]);
        if (found.starts[i] == found.starts[i + 1])
            entries.add(nearest.indices(i, 0), nearest.distances(i, 0));
        entries.end_row();
    }
    if (landmarks > 0) {
        const Rows places = project_kernel(
            distance_kernel(paths_through(entries, known.landmark_lengths, known.unit)), spectrum,
            context.phase("projection"));
        // Checking all the lengths beforehand would take longer than placing a few rows.
        require_sound(places.allFinite(), "landmark geodesics");
        return places;
    }
    const PackedFactor<double> weights(
        projection_weights(spectrum.eigenvectors, spectrum.eigenvalues));
    auto places = uninitialized<Rows>(queries.rows(), spectrum.eigenvalues.size());
    search_from(known.graph, entries, false, context.phase("geodesics"),
                [&](std::span<const Id> batch, View<double> paths) {
                    for (Index v = 0; v < paths.rows; ++v)
                        for (Index lane = 0; lane < paths.cols; ++lane)
                            paths(v, lane) =
                                -0.5 * square(paths(v, lane)) - spectrum.kernel_means[v];
                    Rows placed(paths.cols, places.cols());
                    weights.multiply(paths.transposed(), placed);
                    for (Index lane = 0; lane < paths.cols; ++lane)
                        places.row(batch[lane]) = placed.row(lane);
                });
    return places;
}

template <class T>
struct Isomap : IsomapFit {
    Matrix<T> embedding;  ///< The training rows' coordinates.
    IsomapOptions options;
    Data training;  ///< A copy of the input.

    /// The coordinates of new rows.
    Matrix<T> transform(const Data& x, const Context& context = {}) const {
        return isomap_transform(training, options, {graph, paths.lengths, paths.unit}, *this, x,
                                context)
            .template cast<T>();
    }
};

/// Isomap of the rows of `x`, or of precomputed distances, dense or sparse.
template <class X>
Isomap<ScalarOf<X>> isomap(const X& x, const IsomapOptions& options = {},
                           const Context& context = {}) {
    const Data data(x);
    const IsomapFit fit = fit_isomap(data, options, context);
    return {fit, fit.points.cast<ScalarOf<X>>(), options, data.copy()};
}

}  // namespace lowdim::detail
