// Local PCA: whether a point cloud is a line, a sheet or a solid around each of its points.
#pragma once

#include "lowdim/graph.hpp"

namespace lowdim {

struct LocalPcaOptions {
    /// The sphere around each point. By default each body of the cloud, such as a sheet or its
    /// substrate, is taken alone, with a radius from its own lattice period or spacing.
    std::optional<double> radius = {};
    /// Take this many nearest neighbours instead of a sphere; with a `radius`, those within it.
    OptionalIndex n_neighbors = {};
    /// The edge vectors of a periodic box, as rows. A zero row is a direction that does not repeat.
    Rows cell = {};
    /// How many axes to keep per point; by default all, up to 16. The dimension does not depend on
    /// it.
    OptionalIndex n_components = {};
};

struct LocalPca {
    /// Where the standard deviations along the local axes fall most. 0 with fewer than 2
    /// neighbours.
    Eigen::VectorXi dimension;
    /// A row of falling variances per point.
    Rows explained_variance;
    /// Each point's axes, as consecutive rows. The last axis of a sheet in space is its normal.
    Rows components;
    /// The radius that was used, or the largest of several; infinity if only `n_neighbors` limits
    /// the neighbourhoods.
    double radius = detail::infinity;
};

/// Runs PCA on each row of `x` together with its neighbours.
LocalPca local_pca(const Data& x, const LocalPcaOptions& options = {}, const Context& context = {});

/// The distance after which the density of the points repeats along each axis, from a Fourier
/// transform of their positions. NaN along an axis with no period.
Vector lattice_period(const Data& x, const Context& context = {});

}  // namespace lowdim

#ifndef LOWDIM_COMPILED
#include "lowdim/detail/methods/local_pca.ipp"
#endif
