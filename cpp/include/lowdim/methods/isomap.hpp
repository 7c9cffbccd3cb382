// Isomap: classical scaling of the shortest paths through a neighbour graph.
#pragma once

#include "lowdim/graph/shortest_paths.hpp"
#include "lowdim/methods/classical_mds.hpp"

namespace lowdim {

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

    Neighborhood neighborhood() const {
        return radius ? Neighborhood{.radius = *radius} : Neighborhood{.k = n_neighbors};
    }
};

struct IsomapFit : KernelSpectrum {
    /// The connected, undirected neighbour graph. `shortest_paths` on it gives the geodesics.
    Sparse graph;
    /// The pieces that the graph fell into, before they were joined at their closest points.
    Index graph_components = 1;
    /// The Frobenius norm of the part of the centred kernel that the embedding leaves out, over n.
    double reconstruction_error = 0;
};

inline IsomapFit fit_isomap(const Data& x, const IsomapOptions& options, const Context& context) {
    const Index n = x.rows(), k = options.n_components;
    require_memory(SymmetricTiles::bytes(n) + spectrum_bytes(n, k, options.eigen),
                   message("Isomap of ", n, " rows"), use_landmarks);
    IsomapFit fit;
    fit.graph = neighbor_graph(x, options.neighborhood(), options.metric, context);
    check_component_count(k, n);
    const Components parts = connected_components(fit.graph);
    if ((fit.graph_components = parts.count) > 1) {
        if (options.metric.kind == MetricKind::precomputed && x.sparse())
            throw DisconnectedGraph(message(
                "The number of connected components of the neighbors graph is ", parts.count,
                ", and a sparse precomputed graph does not say how far apart they are. Give it "
                "more edges, or pass the full distance matrix."));
        fit.graph = joined_at_closest_points(fit.graph, parts,
                                             distances(x, options.metric, context), context);
    }
    const Geodesics paths = geodesics(fit.graph, options.path_method, context);
    const CentredKernel kernel(paths.distances, TileContent::distances,
                               context.phase("eigenvectors"));
    const KernelSpectrum spectrum = kernel_spectrum(kernel, k, options.eigen, context);
    const std::vector<Id> place = inverse_order(paths.order);
    fit.eigenvalues = spectrum.eigenvalues;
    fit.eigenvectors = spectrum.eigenvectors(place, Eigen::seqN(0, k));
    fit.kernel_means = spectrum.kernel_means(place);
    fix_signs(fit.eigenvectors);
    const double whole = kernel.norm(context.phase("error")), kept = fit.eigenvalues.stableNorm();
    fit.reconstruction_error =
        std::sqrt(std::max(whole - kept, 0.0)) * std::sqrt(whole + kept) / double(n);
    return fit;
}

/// The coordinates of new rows, from their shortest paths through their neighbours into the graph.
/// A row with no neighbour within the radius enters at its nearest training row.
inline Rows isomap_transform(const Data& training, const IsomapOptions& options, SparseView graph,
                             const KernelSpectrum& spectrum, const Data& queries,
                             const Context& context) {
    check_rows(queries, query_width(training, options.metric), context);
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
    const PackedFactor<double> weights(
        projection_weights(spectrum.eigenvectors, spectrum.eigenvalues));
    Rows places(queries.rows(), spectrum.eigenvalues.size());
    search_from(graph, entries, false, context.phase("geodesics"),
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
        return isomap_transform(training, options, graph, *this, x, context).template cast<T>();
    }
};

/// Isomap of the rows of `x`, or of precomputed distances, dense or sparse.
template <class X>
Isomap<ScalarOf<X>> isomap(const X& x, const IsomapOptions& options = {},
                           const Context& context = {}) {
    const Data data(x);
    const IsomapFit fit = fit_isomap(data, options, context);
    return {fit, fit.coordinates().cast<ScalarOf<X>>(), options, data.copy()};
}

}  // namespace lowdim
