// Where a t-SNE map starts.
#pragma once

#include "lowdim/detail/layout/attraction.hpp"
#include "lowdim/detail/layout/least_spread.hpp"
#include "lowdim/detail/layout/tsne_objective.hpp"
#include "lowdim/detail/methods/spectral_start.hpp"
#include "lowdim/detail/methods/tsne_checks.hpp"

namespace lowdim::detail {

/// Axes that a start lacks, and rows that it does not part, keep this much noise. Otherwise the
/// map could never use or part them.
inline constexpr double start_noise = 1e-2;

/// The eigenvectors of a larger graph are those of its groups. The early phase smooths them.
inline constexpr Index most_spectral_vertices = 5000;

inline Rows normal_noise(Index n, const TsneOptions& options) {
    auto noise = uninitialized<Rows>(n, options.n_components);
    Random random(options.seed);
    for (Index i = 0; i < noise.size(); ++i) noise.data()[i] = random.normal();
    return noise;
}

/// The rows with their gaps filled, since the start needs a PCA.
inline Data rows_for_start(const Data& x, const Metric& metric) {
    if (!metric.takes_nan) return x;
    Rows filled = x.dense();
    fill_gaps(filled);
    return Data::owning(std::move(filled));
}

inline Rows principal_start(const Data& given, const TsneOptions& options, const Context& context) {
    const Data x = rows_for_start(given, options.metric);
    const Index axes = std::min({options.n_components, x.rows(), x.cols()});
    constexpr double beyond_float = 1e-8;
    const PcaModel fit = fit_pca(x, {.n_components = axes, .tolerance = beyond_float}, context);
    const Index rank = (fit.explained_variance.array() > 0).count();
    if (rank == 0) return zeros<Rows>(x.rows(), options.n_components);
    Rows start = start_noise * normal_noise(x.rows(), options);
    start.leftCols(rank) =
        fit.coordinates<double>(x, context).leftCols(rank) / std::sqrt(fit.explained_variance[0]);
    return start;
}

/// At the leading eigenvectors of `p`.
inline Points affinity_start(const Affinities& p, const TsneOptions& options,
                             const Context& context) {
    const Context quiet = without_phases(context.phase("start"));
    Components parts{p.rows(), identity_order(p.rows())};
    for (const GraphLevel& level : affinity_levels(p, most_spectral_vertices, quiet)) {
        if (!level.groups) break;
        for (Id& label : parts.labels) label = level.groups->labels[label];
        parts.count = level.groups->count();
    }
    const Groups groups(std::move(parts));
    GraphLevel coarse{owning(contracted<float>(p, groups, quiet)), Vector::Zero(groups.count())};
    for (const Id label : groups.labels) ++coarse.sizes[label];
    const Index dims = std::min(options.n_components, p.rows() - 1);
    const Rows places = spectral_start(coarse, dims, quiet) / std::sqrt(double(p.rows()));
    Rows start = start_noise * normal_noise(p.rows(), options);
    start.leftCols(dims) += places(groups.labels, Eigen::seqN(0, dims));
    return (least_spread * start).cast<float>();
}

/// Any start but the spectral one.
inline Points tsne_start(const Data& x, const TsneOptions& options, const Context& context) {
    if (options.init) return options.init->dense<float>();
    const Rows start = options.random_init ? normal_noise(point_count(x, options), options)
                                           : principal_start(x, options, context);
    return (least_spread * start).cast<float>();
}

}  // namespace lowdim::detail
