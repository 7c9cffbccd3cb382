// Classical (Torgerson) scaling: the leading eigenvectors of -H D^2 H / 2.
#pragma once

#include "lowdim/detail/methods/landmarks.hpp"
#include "lowdim/detail/methods/linear_kernel.hpp"
#include "lowdim/detail/pairwise/metrics.hpp"

namespace lowdim::detail {

struct ClassicalMdsOptions {
    /// Components past the positive spectrum are zero columns.
    Index n_components = 2;
    Metric metric = {};
    /// Measure distances to this many rows only, in n x landmarks work.
    LandmarkOptions landmarks = {};
};

/// The dissimilarities among the rows of `x`, or `x` itself, checked, if they are precomputed.
inline Pairs dissimilarities(const Data& x, const Metric& metric, Gaps gaps,
                             const Context& context) {
    if (metric.kind != MetricKind::precomputed) return distances(x, metric, context);
    return given_symmetric(x, gaps, "X");
}

inline void check_component_count(Index k, Index n) {
    require(k >= 1 && k <= n, "n_components=", k, " must be between 1 and n_samples=", n);
}

/// The spectrum behind classical scaling. Euclidean input never forms an n x n matrix.
inline KernelSpectrum classical_mds_spectrum(const Data& x, const ClassicalMdsOptions& options,
                                             const Context& context) {
    const Index n = x.rows();
    const Index k = options.n_components;
    check_samples(x, options.metric, context);
    if (options.metric.kind == MetricKind::precomputed) require_square(x, "distance");
    check_component_count(k, n);
    if (options.metric.resolved() == MetricKind::euclidean) return linear_spectrum(x, k, context);
    require_memory(SymmetricTiles::bytes(n) + spectrum_bytes(n, k, {}),
                   message("Classical MDS of ", n, " rows"), use_landmarks);
    const Context phase = context.phase("distances");
    const SymmetricTiles tiles(dissimilarities(x, options.metric, Gaps::refused, phase), phase);
    const double rounding =
        options.metric.kind == MetricKind::precomputed ? x.rounding() : rounding_of<double>;
    return kernel_spectrum(CentredKernel(tiles, TileContent::distances, phase, rounding), k, {},
                           context);
}

/// The coordinates of new rows, by Gower's formula. A training row gets its fitted place.
inline Rows classical_mds_transform(const Data& training, const Metric& metric,
                                    const KernelSpectrum& spectrum, const Data& queries,
                                    const Context& context) {
    check_queries(training, queries, metric, context);
    spectrum.check(training.rows());
    if (metric.resolved() == MetricKind::euclidean)
        return project_linear(training, spectrum, queries, context);
    return project_kernel(distance_kernel(distances(queries, training, metric, context)), spectrum,
                          context.phase("projection"));
}

/// The features that a set of landmark rows gives, with `classical_mds_transform`, to any row.
inline KernelSpectrum classical_mds_basis(const Data& landmarks, const ClassicalMdsOptions& options,
                                          const Context& context) {
    require(options.metric.kind != MetricKind::precomputed, landmarks_need_rows);
    return feature_basis(
        classical_mds_spectrum(landmarks, {landmarks.rows(), options.metric}, context),
        options.n_components);
}

inline KernelFit fit_classical_mds(const Data& x, const ClassicalMdsOptions& options,
                                   const Context& context) {
    std::vector<Index> landmarks =
        choose_landmarks(x.rows(), options.n_components, options.landmarks);
    if (landmarks.empty()) return exact_fit(classical_mds_spectrum(x, options, context));
    check_samples(x, options.metric, context);
    check_component_count(options.n_components, x.rows());
    const Data rows = x.select_rows(landmarks);
    return landmark_fit(classical_mds_basis(rows, options, context), std::move(landmarks), x.rows(),
                        options.n_components, context,
                        [&](const KernelSpectrum& spectrum, Range block) {
                            return classical_mds_transform(rows, options.metric, spectrum,
                                                           x.select_rows(block), context);
                        });
}

template <class T>
struct ClassicalMds : KernelFit {
    Matrix<T> embedding;  ///< The training rows' coordinates.
    Metric metric;
    Data training;  ///< A copy of the input, or of the landmarks.

    /// The coordinates of new rows.
    Matrix<T> transform(const Data& x, const Context& context = {}) const {
        return classical_mds_transform(training, metric, *this, x, context).template cast<T>();
    }
};

/// Classical multidimensional scaling of the rows of `x`, or of a precomputed distance matrix.
template <class X>
ClassicalMds<ScalarOf<X>> classical_mds(const X& x, const ClassicalMdsOptions& options = {},
                                        const Context& context = {}) {
    const Data data(x);
    const KernelFit fit = fit_classical_mds(data, options, context);
    return {fit, fit.points.cast<ScalarOf<X>>(), options.metric, kept_rows(data, fit.landmarks)};
}

}  // namespace lowdim::detail
