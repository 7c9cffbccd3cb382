// t-distributed stochastic neighbour embedding.
#pragma once

#include "lowdim/detail/support/cache.hpp"
#include "lowdim/pca.hpp"
#include "lowdim/spectral.hpp"

namespace lowdim {
namespace detail {
struct KeptAffinities;
}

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
    /// The most steps of a run.
    Index max_iter = 1000;
    /// Stop when the divergence has not fallen for this many steps, or the gradient is this small.
    Index n_iter_without_progress = 300;
    double min_grad_norm = 1e-7;
    /// Called every 50 steps. Return false to pause the run there.
    Callback<bool(const TsneStep&)> callback = {};
};

/// One number, or several, as in `{30, 500}`.
struct Perplexities : std::vector<double> {
    Perplexities(double one) : vector{one} {}
    Perplexities(std::initializer_list<double> several) : vector(several) {}
    Perplexities(std::vector<double> several) : vector(std::move(several)) {}
};

struct TsneOptions {
    /// At most 3, unless `exact`.
    Index n_components = 2;
    /// The effective number of neighbours of each point. Several give the mean of their
    /// affinities, which keeps the layout of clusters as well as their insides.
    Perplexities perplexity = 30;
    Metric metric = {};
    /// Use all pairs, for affinities and for forces: n^2 memory, and n^2 work per step.
    bool exact = false;
    /// A cell stands for its points when its side is less than this times its distance. From 0
    /// to 1. From 0.4, most large maps in the plane use a mesh instead.
    double angle = 0.5;
    /// Whether to settle for 98% or more of the true neighbours, and for a sample of the further
    /// ones at a perplexity above 480, or above 120 beside one that is not. By default, above
    /// 20,000 rows.
    std::optional<bool> approximate_neighbors = {};
    /// In place of those that the rows would give: n x n weights, sparse or dense, such as
    /// `tsne_affinities`'. They are made symmetric and scaled to a sum of 1, without the diagonal.
    std::optional<OwnedData> affinities = {};
    /// Whether the model holds on to the affinities that it has found, which spares `continued` the
    /// search. They take about 1 kB a row at the default perplexity.
    bool keep_affinities = false;
    /// Makes the map's kernel (1 + d^2 / dof)^-dof, for a dof from 0.01 to 100. Below 1, its tails
    /// are heavier and split finer clusters. By default it is Student's t: in the plane, dof = 1.
    std::optional<double> dof = {};
    /// Where to start. By default at the principal components, shrunk to a deviation of 1e-4.
    std::optional<OwnedData> init = {};
    /// Without `init`: start from noise drawn with `seed`, or from the affinities' leading
    /// eigenvectors. Precomputed distances need one of the three.
    bool random_init = false;
    bool spectral_init = false;
    std::uint64_t seed = 0;
    TsneSchedule schedule = {};
};

/// What the search for neighbours found. Given affinities leave the defaults.
struct TsneNeighborhoods {
    /// The mean standard deviation of the points' Gaussians, in the data's units.
    double mean_sigma = 0;
    /// The share of the true neighbours that the affinities use, measured on a sample.
    double neighbor_recall = 1;
};

struct TsneAffinities : TsneNeighborhoods {
    Sparse joint;  ///< Symmetric, with a sum of 1. The values have float's precision.
};

/// The first stage of a fit, which reads `perplexity`, `metric` and `approximate_neighbors`. Given
/// as the `affinities` of a fit, it spares the search and leads to the same map.
TsneAffinities tsne_affinities(const Data& x, const TsneOptions& options = {},
                               const Context& context = {});

/// What a run that its callback stopped needs to go on as if it had not been.
struct TsnePause {
    Index first_step = 0;             ///< That of the run, which may have followed others.
    double earlier_exaggeration = 1;  ///< That of the run before it.
    Matrix<float> velocity = {}, gains = {};
    Index halvings = 0;               ///< Of the automatic rate.
    bool may_reuse_repulsion = true;  ///< Until that makes the map swing.
    double least_divergence = detail::infinity;
    Index best_step = 0;
    TsneStop ending = TsneStop::max_iter;  ///< Another if the run would have ended here anyway.
    double entropy = 0;                    ///< Of the affinities, to recognise them by.
};

struct TsneModel : TsneNeighborhoods {
    Rows embedding;            ///< The training rows' coordinates. They have float's precision.
    double kl_divergence = 0;  ///< Of that map, to about four decimals.
    double learning_rate = 0;  ///< That of the run's first step.
    Index iterations = 0;      ///< With those of the runs that it went on from.
    TsneStop stop = TsneStop::max_iter;
    std::optional<TsnePause> pause;
    TsneOptions options;  ///< Without the affinities, the start and the callback.
    bool had_given_affinities = false;
    NeighborIndex index;                                 ///< Over a copy of the input.
    detail::Cache prepared;                              ///< For the core.
    std::shared_ptr<const detail::KeptAffinities> kept;  ///< For the core.

    /// Places new rows on the map, each on its own. A training row gets its fitted place.
    Rows transform(const Data& x, const Context& context = {}) const;

    /// A fit that goes on from this map. A paused run continues, to the bits of an unbroken one.
    /// After a finished run, or if the affinities, `dof`, `exaggeration` or the rate have changed
    /// after the early phase, a new run begins, which has no early phase.
    TsneModel continued(const Data& x, const TsneOptions& next, const Context& context = {}) const;

    template <detail::FloatMatrix X>
    auto continued(const X& x, const TsneOptions& next, const Context& context = {}) const {
        return detail::in_float(continued(Data(x), next, context));
    }
};

/// t-SNE of the rows of `x`, or of precomputed distances, dense or sparse. With given affinities
/// `x` may be `{}`: the default start is then the spectral one, and the model cannot `transform`.
TsneModel tsne(const Data& x, const TsneOptions& options = {}, const Context& context = {});

template <detail::FloatMatrix X>
InFloat<TsneModel> tsne(const X& x, const TsneOptions& options = {}, const Context& context = {}) {
    return detail::in_float(tsne(Data(x), options, context));
}

}  // namespace lowdim

#ifndef LOWDIM_COMPILED
#include "lowdim/detail/methods/tsne.ipp"
#endif
