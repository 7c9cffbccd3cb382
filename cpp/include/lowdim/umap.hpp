// Uniform manifold approximation and projection (McInnes, Healy and Melville, 2018).
#pragma once

#include "lowdim/mds.hpp"
#include "lowdim/spectral.hpp"

namespace lowdim {

/// Where the groups of a coarsened graph start. The map is refined from them.
enum class UmapStart {
    /// At the metric MDS of a row from each, or as `spectral` if only a graph is given.
    automatic,
    spectral,  ///< At the graph's slowest modes, with its pieces side by side.
    /// At the principal components of a row from each; `automatic` for given or custom distances.
    pca,
    random,
};

/// What is known of the rows besides their columns.
struct UmapTarget {
    /// A row for each training row. Without a `metric`, one column of classes, where -1 is unknown.
    std::optional<OwnedData> values = {};
    std::optional<Metric> metric = {};
    /// From 0, where the columns count most, to 1, where the target does.
    double weight = 0.5;
    /// The neighbours under `metric`; by default as many as among the rows.
    OptionalIndex n_neighbors = {};
};

struct UmapOptions {
    Index n_components = 2;
    /// A row counts itself. Fewer are used if the rows are too few.
    Index n_neighbors = 15;
    Metric metric = {};
    NeighborSearch search = NeighborSearch::approximate;
    /// Sparse distances from each row to its nearest, to use in place of a search.
    std::optional<OwnedData> neighbors = {};
    /// Rows this far apart are no neighbours. By default, the most that the metric can give.
    std::optional<double> disconnection_distance = {};
    /// How many of a row's nearest belong to it fully.
    double local_connectivity = 1;
    /// 1 joins rows of which either lists the other, and 0 only those that both do.
    double set_op_mix_ratio = 1;
    UmapTarget target = {};

    /// Similarity on the map is 1 up to about `min_dist`, and then falls over a length of `spread`.
    double min_dist = 0.1;
    double spread = 1;
    /// The similarity 1 / (1 + a d^2b) itself. By default it is fitted to the two above.
    std::optional<double> a = {}, b = {};
    /// Their product weighs the repulsion. Neither changes the work.
    double repulsion_strength = 1;
    Index negative_sample_rate = 5;

    /// The steps on the whole graph, after those on its coarser versions.
    Index n_epochs = 200;
    /// A factor on the length of each step.
    double learning_rate = 1;
    UmapStart start = UmapStart::automatic;
    /// A place for each row. A fit goes on from a settled map as it is; any other places only say
    /// where the groups start.
    std::optional<OwnedData> init = {};
    std::uint64_t seed = 0;
};

struct UmapModel {
    /// The training rows' coordinates. Equal rows have equal ones, unless distances or neighbours
    /// are given.
    Rows embedding;
    /// The symmetric memberships. A repeated row is joined to its first copy alone.
    Sparse graph;
    /// With `a` and `b` filled in, and without the arrays.
    UmapOptions options;
    NeighborIndex index;       ///< Over a copy of the distinct rows.
    std::vector<Id> distinct;  ///< The training row that each of those is.
    detail::Cache prepared;    ///< For the core.

    /// Places new rows on the map, each on its own. A training row gets its fitted place.
    Rows transform(const Data& x, const Context& context = {}) const;
};

/// UMAP of the rows of `x`, or of precomputed distances, dense or sparse.
UmapModel umap(const Data& x, const UmapOptions& options = {}, const Context& context = {});

template <detail::FloatMatrix X>
InFloat<UmapModel> umap(const X& x, const UmapOptions& options = {}, const Context& context = {}) {
    return detail::in_float(umap(Data(x), options, context));
}

}  // namespace lowdim

#ifndef LOWDIM_COMPILED
#include "lowdim/detail/methods/umap.ipp"
#endif
