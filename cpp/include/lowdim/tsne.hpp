// t-distributed stochastic neighbour embedding.
#pragma once

#include "lowdim/detail/support/cache.hpp"
#include "lowdim/graph.hpp"
#include "lowdim/pca.hpp"

namespace lowdim {

/// The state of a run, as its callback sees it.
struct TsneStep {
    Index iteration;  ///< The number of steps taken.
    double kl_divergence, gradient_norm;
    const Matrix<float>& embedding;
};

enum class TsneStop { max_iter, converged, small_gradient, no_progress, callback };

struct TsneSchedule {
    /// The factor on the attraction in the first phase. More gives clusters more room to form.
    double early_exaggeration = 12;
    /// The factor afterwards. Above 1, clusters come out tighter and further apart.
    double exaggeration = 1;
    /// The step size, with momentum 0.5 and then 0.8. Without it the schedule is automatic: rates
    /// that grow with n, more momentum, and a stop on convergence.
    std::optional<double> learning_rate = {};
    Index max_iter = 1000;
    /// Stop when the divergence has not fallen for this many steps, or the gradient is this small.
    Index n_iter_without_progress = 300;
    double min_grad_norm = 1e-7;
    /// Called every 50 steps. Return false to end the run there.
    Callback<bool(const TsneStep&)> callback = {};
};

struct TsneOptions {
    /// At most 3, unless `exact`.
    Index n_components = 2;
    /// The effective number of neighbours of each point.
    double perplexity = 30;
    Metric metric = {};
    /// Use all pairs, for affinities and for forces: n^2 memory, and n^2 work per step.
    bool exact = false;
    /// A cell stands for its points when its side is less than this times its distance. From 0
    /// to 1.
    double angle = 0.5;
    /// Whether to settle for 98% or more of the true neighbours; by default, above 100,000 rows.
    std::optional<bool> approximate_neighbors = {};
    /// Where to start. By default at the principal components, shrunk to a deviation of 1e-4.
    std::optional<OwnedData> init = {};
    /// Without `init`: start from noise drawn with `seed`. Precomputed distances need one of the
    /// two.
    bool random_init = false;
    std::uint64_t seed = 0;
    TsneSchedule schedule = {};
};

struct TsneRun {
    double kl_divergence = 0;  ///< Of the final map, with the normalisation summed over all pairs.
    double learning_rate = 0;  ///< The rate of the exaggerated phase.
    Index iterations = 0;
    TsneStop stop = TsneStop::max_iter;
};

struct TsneModel : TsneRun {
    Rows embedding;  ///< The training rows' coordinates. They have float's precision.
    /// The mean standard deviation of the points' Gaussians, in the data's units.
    double mean_sigma = 0;
    /// The share of the true neighbours that the affinities use, measured on a sample.
    double neighbor_recall = 1;
    TsneOptions options;     ///< Without the start and the callback.
    NeighborIndex index;     ///< Over a copy of the input.
    detail::Cache prepared;  ///< For the core.

    /// Places new rows on the map, each on its own. A training row gets its fitted place.
    Rows transform(const Data& x, const Context& context = {}) const;
};

/// t-SNE of the rows of `x`, or of precomputed distances, dense or sparse.
TsneModel tsne(const Data& x, const TsneOptions& options = {}, const Context& context = {});

template <detail::FloatMatrix X>
InFloat<TsneModel> tsne(const X& x, const TsneOptions& options = {}, const Context& context = {}) {
    return detail::in_float(tsne(Data(x), options, context));
}

}  // namespace lowdim

#ifndef LOWDIM_COMPILED
#include "lowdim/detail/methods/tsne.ipp"
#endif
