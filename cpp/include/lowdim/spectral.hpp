// Maps from the slowest modes of a graph: spectral embedding (Laplacian eigenmaps), and diffusion
// maps. Each connected piece of the graph is mapped alone, on its own cell of a grid.
#pragma once

#include "lowdim/graph.hpp"
#include "lowdim/in_float.hpp"

namespace lowdim {

enum class Affinity {
    /// 1 between rows that list each other among their nearest, and 1/2 if only one does.
    nearest_neighbors,
    rbf,          ///< exp(-gamma |x - y|^2), for all pairs.
    precomputed,  ///< The input holds the affinities: entry (i, j) is for row i and training row j.
};

/// The residual at which the eigensolver stops by default, as a share of the eigenvalue.
inline constexpr double spectral_tolerance = 1e-10;

struct SpectralEmbeddingOptions {
    Index n_components = 2;
    Affinity affinity = Affinity::nearest_neighbors;
    /// A row counts itself. By default a tenth of the rows, and at least 2.
    OptionalIndex n_neighbors = {};
    std::optional<double> gamma = {};  ///< By default 1 / the number of columns.
    /// How the nearest neighbours are measured and found.
    Metric metric = {};
    NeighborSearch search = NeighborSearch::exact;
    double tolerance = spectral_tolerance;
};

struct DiffusionOptions {
    Index n_components = 2;
    /// The kernel reaches this many other rows of each, or all if they are fewer.
    Index n_neighbors = 30;
    /// How much of the sampling density is taken out: none at 0, and all at 1.
    double alpha = 1;
    /// The steps of the walk. Each coordinate is scaled by its eigenvalue to this power.
    double t = 1;
    /// The h of exp(-d^2 / h^2). By default each row's follows the distance of its neighbours.
    std::optional<double> bandwidth = {};
    Metric metric = {};
    NeighborSearch search = NeighborSearch::exact;
    double tolerance = spectral_tolerance;
};

/// What both models hold.
struct GraphMap {
    Rows embedding;
    /// The eigenvalues of a step of the random walk, descending: a row for each piece.
    Rows eigenvalues;
    /// The piece of each training row. They are numbered by falling size.
    std::vector<Id> pieces;
    /// Where each piece's origin lies in the embedding.
    Rows origins;
    /// The distance of each training row's last neighbour, where affinities come from neighbours.
    Vector radii = {};
    NeighborIndex index = {};  ///< Over a copy of the input.
};

struct SpectralEmbeddingModel : GraphMap {
    /// With the default `n_neighbors` or `gamma` filled in.
    SpectralEmbeddingOptions options = {};

    /// Places each new row by its affinities to the training rows (Nystrom's extension).
    Rows transform(const Data& x, const Context& context = {}) const;
    /// The affinities of the training rows, made again: sparse for neighbours, or as given.
    Data affinities(const Context& context = {}) const;
};

struct DiffusionModel : GraphMap {
    DiffusionOptions options = {};
    /// The factor of each training row's affinities, which takes the density out.
    Vector weights = {};

    /// Places each new row by its affinities to the training rows (Nystrom's extension).
    Rows transform(const Data& x, const Context& context = {}) const;
};

/// The spectral embedding of the rows of `x`.
/// Its columns f solve L f = lambda D f, with f^T D f = 1.
SpectralEmbeddingModel spectral_embedding(const Data& x,
                                          const SpectralEmbeddingOptions& options = {},
                                          const Context& context = {});

/// The diffusion map of the rows of `x`, in which distances approach the diffusion distances.
DiffusionModel diffusion_map(const Data& x, const DiffusionOptions& options = {},
                             const Context& context = {});

template <detail::FloatMatrix X>
InFloat<SpectralEmbeddingModel> spectral_embedding(const X& x,
                                                   const SpectralEmbeddingOptions& options = {},
                                                   const Context& context = {}) {
    return detail::in_float(spectral_embedding(Data(x), options, context));
}

template <detail::FloatMatrix X>
InFloat<DiffusionModel> diffusion_map(const X& x, const DiffusionOptions& options = {},
                                      const Context& context = {}) {
    return detail::in_float(diffusion_map(Data(x), options, context));
}

struct LaplacianOptions {
    Index n_components = 8;
    /// Solve L f = lambda D f. Otherwise L f = lambda f.
    bool normalized = true;
    /// Leave out the constant vector, and map each piece alone. Otherwise the columns are the whole
    /// graph's eigenvectors, as clustering wants them: first one that is constant on each piece.
    bool drop_first = true;
    double tolerance = spectral_tolerance;
};

/// The eigenvectors of the Laplacian of a graph with these `affinities`, by rising eigenvalue.
Rows laplacian_eigenvectors(const Data& affinities, const LaplacianOptions& options = {},
                            const Context& context = {});

}  // namespace lowdim

#ifndef LOWDIM_COMPILED
#include "lowdim/detail/methods/diffusion_map.ipp"
#include "lowdim/detail/methods/graph_map.ipp"
#include "lowdim/detail/methods/spectral_embedding.ipp"
#include "lowdim/detail/spectral/laplacian.ipp"
#include "lowdim/detail/spectral/null_space.ipp"
#endif
