// Fitting t-SNE, and placing rows by it.
#pragma once

#include "lowdim/detail/layout/tsne_barnes_hut.hpp"
#include "lowdim/detail/layout/tsne_descent.hpp"
#include "lowdim/detail/layout/tsne_exact.hpp"
#include "lowdim/detail/layout/tsne_placement.hpp"
#include "lowdim/detail/methods/tsne_checks.hpp"
#include "lowdim/detail/methods/tsne_neighborhoods.hpp"
#include "lowdim/detail/methods/tsne_start.hpp"

namespace lowdim {
namespace detail {

/// Those that are given, or else those of the neighbours. None if the `model` can take over the
/// `earlier` one's, or if the exact method will find its own.
inline Affinities sparse_affinities(TsneModel& model, const TsneOptions& options,
                                    const TsneModel* earlier, const Context& context) {
    if (earlier && has_affinities_for(*earlier, model.index, options)) {
        model.kept = earlier->kept;
        model.index = earlier->index;
        static_cast<TsneNeighborhoods&>(model) = model.kept->found;
        return {};
    }
    if (options.affinities)
        return affinities_from(*options.affinities, context.phase("affinities"));
    if (options.exact && !options.spectral_init) return {};
    return neighbor_affinities(model.index, options.perplexity, model, context);
}

inline std::unique_ptr<TsneObjective> exact_objective(TsneModel& model, const Affinities& given,
                                                      MapKernel kernel, const Context& context) {
    if (model.had_given_affinities)
        return std::make_unique<ExactObjective>(given, kernel, context.phase("affinities"));
    const NeighborIndex measured = measured_once(model.index, context);
    auto exact = std::make_unique<ExactObjective>(
        distances(measured.rows(), measured.metric(), context), model.options.perplexity, kernel,
        context.phase("affinities"));
    model.mean_sigma = exact->mean_sigma();
    return exact;
}

/// On the affinities that the `model` has kept, or else on `p`.
inline std::unique_ptr<TsneObjective> tsne_objective(TsneModel& model, Affinities p,
                                                     const Context& context) {
    const TsneOptions& options = model.options;
    const MapKernel kernel = MapKernel::of(options.n_components, options.dof);
    if (options.exact) return exact_objective(model, p, kernel, context);
    const auto edges =
        model.kept ? model.kept->edges
                   : std::make_shared<const Attraction>(std::move(p), context.phase("affinities"));
    model.kept = nullptr;
    if (options.keep_affinities && !model.had_given_affinities)
        model.kept = std::make_shared<const KeptAffinities>(
            KeptAffinities{edges, options.perplexity, model});
    if (options.n_components == 1)
        return std::make_unique<BarnesHutObjective<1>>(edges, kernel, options.angle);
    if (options.n_components == 2)
        return std::make_unique<BarnesHutObjective<2>>(edges, kernel, options.angle);
    return std::make_unique<BarnesHutObjective<3>>(edges, kernel, options.angle);
}

/// A paused run goes on as it was, unless the divergence that it has been lowering, or its rate,
/// has changed. Then, as after a finished run, a new one begins.
inline TsnePause state_after(const TsneModel& earlier, const TsneOptions& options, double entropy) {
    const TsneOptions& before = earlier.options;
    const TsnePause pause = earlier.pause.value_or(TsnePause());
    const TsnePlan plan(before.schedule, earlier.embedding.rows(), pause.first_step,
                        pause.earlier_exaggeration);
    constexpr double rounding_of_entropy = 1e-5;  // between instruction sets
    const bool is_early = pause.first_step == 0 && earlier.iterations <= early_steps;
    const bool is_same = std::abs(entropy - pause.entropy) < rounding_of_entropy &&
                         options.dof == before.dof &&
                         options.schedule.exaggeration == before.schedule.exaggeration &&
                         options.schedule.learning_rate == before.schedule.learning_rate;
    if (earlier.pause && (is_early || is_same)) return pause;
    return {.first_step = earlier.iterations,
            .earlier_exaggeration = plan.exaggeration(earlier.iterations - 1)};
}

/// A model that has all but its map, with the options checked and their start made definite.
inline TsneModel blank_model(const Data& x, TsneOptions& options, const TsneModel* earlier,
                             const Context& context) {
    TsneModel model;
    model.had_given_affinities = options.affinities.has_value();
    model.options = options;
    model.options.init = model.options.affinities = {};
    model.options.schedule.callback = {};
    model.index = tsne_index(x, options);
    const bool has_rows = x.rows() > 0 || !options.affinities;
    if (has_rows) model.index.check(context);
    if (!has_rows && !options.random_init) options.spectral_init = true;
    if (earlier || options.init) options.spectral_init = false;
    if (earlier)
        check_earlier(*earlier, point_count(x, options), options, context);
    else
        check_start_options(point_count(x, options), options, context);
    check_options(x, options);
    return model;
}

/// Without an `earlier` model, from the start that the options name.
inline TsneModel fit_tsne(const Data& x, TsneOptions options, const TsneModel* earlier,
                          const Context& context) {
    TsneModel model = blank_model(x, options, earlier, context);
    // Only the spectral start has to wait for the affinities, which take much memory.
    Points y;
    if (!options.spectral_init)
        y = earlier ? Points(earlier->embedding.cast<float>()) : tsne_start(x, options, context);
    Affinities p = sparse_affinities(model, options, earlier, context);
    if (options.spectral_init) y = affinity_start(p, options, context);
    auto objective = tsne_objective(model, std::move(p), context);
    TsnePause state = earlier ? state_after(*earlier, options, objective->entropy()) : TsnePause();
    TsneDescent(*objective, options.schedule, y, earlier ? earlier->iterations : 0,
                std::move(state))
        .run(model, context);
    objective.reset();
    require(model.embedding.allFinite() && std::isfinite(model.kl_divergence),
            "the map diverged; lower learning_rate or the exaggeration");
    model.index = NeighborIndex(model.index, x, context);
    return model;
}

}  // namespace detail

LOWDIM_DEFINE TsneAffinities tsne_affinities(const Data& x, const TsneOptions& options,
                                             const Context& context) {
    using namespace detail;
    require(!options.exact && !options.affinities,
            "the affinities of the exact method, or given ones, are not a stage of their own");
    const NeighborIndex index = tsne_index(x, options);
    index.check(context);
    check_points(x, x.rows(), options);
    TsneAffinities result;
    Affinities p = neighbor_affinities(index, options.perplexity, result, context);
    const Index entries = p.starts.back();
    Sparse& joint = result.joint = {p.cols, std::move(p.starts)};
    joint.reserve(entries);
    joint.indices.assign(p.indices.data(), p.indices.data() + entries);
    p.indices = {};
    context.poll();
    joint.values.assign(p.values.data(), p.values.data() + entries);
    return result;
}

LOWDIM_DEFINE TsneModel tsne(const Data& x, const TsneOptions& options, const Context& context) {
    return detail::fit_tsne(x, options, nullptr, context);
}

LOWDIM_DEFINE TsneModel TsneModel::continued(const Data& x, const TsneOptions& next,
                                             const Context& context) const {
    return detail::fit_tsne(x, next, this, context);
}

LOWDIM_DEFINE Rows TsneModel::transform(const Data& x, const Context& context) const {
    using namespace detail;
    require(index.rows().rows() > 0 || !had_given_affinities,
            "this map was fitted on affinities alone, and has no rows to compare new ones with");
    const Search search = checked_search(index, x, context);
    require_sound(embedding.rows() == index.rows().rows() && embedding.cols() > 0, "embedding");
    check_perplexities(options.perplexity);
    check_kernel_options(options);
    const double angle = options.exact ? 0 : options.angle;
    const MapKernel kernel = MapKernel::of(embedding.cols(), options.dof);
    const Eigen::Vector3d settings(angle, kernel.scale, kernel.power);
    const auto sources =
        prepared.get(checksum(embedding, context, checksum(settings, context)),
                     [&] { return sources_of(embedding, kernel, angle, context); });
    // The map's structure is fixed already; a narrow Gaussian places a point more precisely in it.
    constexpr double placing_perplexity = 5;
    const double perplexity = std::min(std::ranges::min(options.perplexity), placing_perplexity);
    Neighbors nearby = nearest_neighbors(search, tsne_neighbor_count(search, perplexity), context);
    const Context phase = context.phase("layout");
    calibrate_rows(nearby.distances, perplexity, phase);
    Rows places = place_on_map(embedding, kernel, *sources, nearby, phase);
    const std::vector<Id> matches = matching_rows(search, phase);
    for (Index i = 0; i < x.rows(); ++i)
        if (matches[i] >= 0) places.row(i) = embedding.row(matches[i]);
    return places;
}

}  // namespace lowdim
