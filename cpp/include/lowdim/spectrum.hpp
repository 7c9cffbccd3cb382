// What kernel PCA, classical MDS and Isomap share: the spectrum of a centred kernel.
#pragma once

#include "lowdim/detail/support/cache.hpp"
#include "lowdim/graph.hpp"
#include "lowdim/pca.hpp"

namespace lowdim {

enum class EigenSolver {
    automatic,  ///< The cheaper of the two; dense also when the Krylov solver turns out dearer.
    dense,      ///< n^3 work and several n x n matrices.
    krylov,     ///< Passes over the triangle. As exact as dense.
};

struct SpectrumOptions {
    EigenSolver solver = EigenSolver::automatic;
    /// The relative residual at which the Krylov solver stops; 0 means machine precision.
    double tolerance = 0;
    /// The most restarts of the Krylov solver.
    Index max_restarts = 1000;
};

struct LandmarkOptions {
    /// The number of landmark rows. Without it, or with as many as there are rows, the fit is
    /// exact.
    OptionalIndex count = {};
    std::uint64_t seed = 0;
};

struct KernelSpectrum {
    /// Descending. Those that are negative, or lost in rounding, are zero.
    Vector eigenvalues;
    /// Unit columns whose largest entry is positive.
    Columns eigenvectors;
    /// The mean of each training row's kernel values.
    Vector kernel_means;
    /// With landmarks: what is subtracted from each coordinate, to centre all the rows.
    Vector offsets = {};
    /// The lowest of the computed eigenvalues, before any became zero.
    double lowest_eigenvalue = 0;
};

/// With `landmarks`, the spectrum's arrays have a row per landmark and only serve to place rows;
/// its eigenvalues are still those of the whole.
struct SpectralModel : KernelSpectrum {
    Rows embedding;                     ///< The training rows' coordinates.
    std::vector<Index> landmarks = {};  ///< Empty after an exact fit.
    detail::Cache prepared = {};        ///< For the core.
};

}  // namespace lowdim

#ifndef LOWDIM_COMPILED
#include "lowdim/detail/spectral/all.ipp"
#endif
