// What t-SNE asks of its options, and of a model that it goes on from.
#pragma once

#include "lowdim/detail/pairwise/precomputed.hpp"
#include "lowdim/detail/pairwise/symmetric_tiles.hpp"
#include "lowdim/detail/support/columns.hpp"
#include "lowdim/tsne.hpp"

namespace lowdim::detail {

/// Within these limits the rates, and a start's squared distances, stay within float's range.
inline constexpr double least_exaggeration = 1e-3;
inline constexpr double widest_start = 1e9;
/// Below, the kernel is flat but for a spike. Above, it is a Gaussian, and its power only adds
/// rounding.
inline constexpr double least_dof = 0.01;
inline constexpr double most_dof = 100;

inline void check_perplexities(const Perplexities& perplexities) {
    require(!perplexities.empty(), "perplexity must have at least one value");
    for (const double perplexity : perplexities)
        require(perplexity > 0, "perplexity must be greater than 0, not ", perplexity);
}

/// What any map of `n` points needs, whether or not its affinities come from the rows.
inline void check_points(const Data& x, Index n, const TsneOptions& options) {
    check_perplexities(options.perplexity);
    const double widest = std::ranges::max(options.perplexity);
    require(options.affinities || widest < double(n), "perplexity (", widest,
            ") must be less than n_samples (", n, ")");
    require(n >= 2, "t-SNE needs at least 2 rows, but n_samples = ", n);
    if (options.metric.kind != MetricKind::precomputed) return;
    require_square(x, "distance");
    require(options.affinities || !options.exact || !x.sparse(),
            "the exact method needs all the distances, not a sparse matrix");
}

/// What `transform` reads too.
inline void check_kernel_options(const TsneOptions& options) {
    require_within("angle", options.angle, 0, 1);
    require_within("dof", options.dof.value_or(1), least_dof, most_dof);
}

/// Given affinities need no rows.
inline Index point_count(const Data& x, const TsneOptions& options) {
    return x.rows() == 0 && options.affinities ? options.affinities->rows() : x.rows();
}

inline void check_options(const Data& x, const TsneOptions& options) {
    const Index n = point_count(x, options);
    const Index dims = options.n_components;
    const TsneSchedule& schedule = options.schedule;
    if (options.affinities) require_shape(*options.affinities, n, n, "affinities");
    check_points(x, n, options);
    require(dims >= 1 && (dims <= 3 || options.exact),
            "'n_components' should be 1, 2 or 3 with Barnes-Hut, not ", dims,
            "; the exact method takes more");
    check_kernel_options(options);
    require_at_least("early_exaggeration", schedule.early_exaggeration, 1);
    require_at_least("exaggeration", schedule.exaggeration, least_exaggeration);
    require_at_least("learning_rate", schedule.learning_rate.value_or(1), tiny);
    require_at_least("max_iter", double(schedule.max_iter), 0);
    if (options.exact)
        require_memory(SymmetricTiles::bytes(n), message("Exact t-SNE of ", n, " rows"),
                       use_landmarks);
}

inline void check_start(const Data& start, Index n, Index dims, const char* name,
                        const Context& context) {
    require_shape(start, n, dims, name);
    require(summarize_columns(start, context, name).magnitude().maxCoeff() < widest_start, name,
            " has values beyond 1e9; rescale it");
}

inline void check_start_options(Index n, const TsneOptions& options, const Context& context) {
    if (options.init) return check_start(*options.init, n, options.n_components, "init", context);
    require(!options.random_init || !options.spectral_init,
            "a start cannot be both random and spectral");
    require(options.metric.kind != MetricKind::precomputed || options.random_init ||
                options.spectral_init,
            "The parameter init=\"pca\" cannot be used with metric=\"precomputed\".");
}

inline void check_earlier(const TsneModel& earlier, Index n, const TsneOptions& options,
                          const Context& context) {
    const Rows& map = earlier.embedding;
    require(map.rows() == n && map.cols() == options.n_components, "cannot go on from a map of ",
            map.rows(), " x ", map.cols(), " to one of ", n, " x ", options.n_components);
    require(options.affinities || !earlier.had_given_affinities,
            "this map was fitted on given affinities: pass them again to go on from it");
    check_start(map, n, options.n_components, "the map", context);
    // No run comes near this, and counting on from it cannot overflow.
    constexpr Index most_steps = Index(1) << 48;
    const TsneSchedule& schedule = earlier.options.schedule;
    const auto is_factor = [](double factor) { return factor > 0 && factor < infinity; };
    require_sound(earlier.iterations >= 0 && earlier.iterations < most_steps &&
                      is_factor(schedule.early_exaggeration) && is_factor(schedule.exaggeration) &&
                      schedule.max_iter >= 0,
                  "settings");
    if (!earlier.pause) return;
    const TsnePause& pause = *earlier.pause;
    const auto fits_map = [&](const Matrix<float>& part) {
        return part.rows() == n && part.cols() == map.cols() && part.allFinite();
    };
    const auto is_step = [&](Index step) { return step >= 0 && step <= earlier.iterations; };
    require_sound(fits_map(pause.velocity) && fits_map(pause.gains) && is_step(pause.first_step) &&
                      is_step(pause.best_step) && is_step(pause.halvings) &&
                      is_factor(pause.earlier_exaggeration),
                  "pause");
}

}  // namespace lowdim::detail
