// Isomap: classical scaling of the shortest paths through a neighbour graph.
#pragma once

#include "lowdim/spectrum.hpp"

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
    /// Find the geodesics from this many rows only, in n x landmarks memory.
    LandmarkOptions landmarks = {};
};

struct IsomapModel : SpectralModel {
    IsomapOptions options;
    NeighborIndex index;  ///< Over a copy of the input.
    /// The connected, undirected neighbour graph. `shortest_paths` on it gives the geodesics.
    Sparse graph;
    /// The pieces that the graph fell into, before they were joined at their closest points.
    Index graph_components = 1;
    /// The Frobenius norm of the part of the centred kernel that the embedding leaves out, over n.
    /// With landmarks, it is that of the landmarks among themselves.
    double reconstruction_error = 0;
    /// The geodesics from each row to each landmark, in multiples of `landmark_unit`.
    Matrix<float> landmark_lengths;
    double landmark_unit = 1;

    /// The coordinates of new rows, from their shortest paths through their neighbours into the
    /// graph. A row with no neighbour within the radius enters at its nearest training row.
    Rows transform(const Data& x, const Context& context = {}) const;
};

/// Isomap of the rows of `x`, or of precomputed distances, dense or sparse.
IsomapModel isomap(const Data& x, const IsomapOptions& options = {}, const Context& context = {});

template <detail::FloatMatrix X>
InFloat<IsomapModel> isomap(const X& x, const IsomapOptions& options = {},
                            const Context& context = {}) {
    return detail::in_float(isomap(Data(x), options, context));
}

}  // namespace lowdim

#ifndef LOWDIM_COMPILED
#include "lowdim/detail/methods/isomap.ipp"
#endif
