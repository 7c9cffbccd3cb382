// Classical (Torgerson) scaling: the leading eigenvectors of -H D^2 H / 2.
#pragma once

#include "lowdim/detail/methods/classical_mds.hpp"
#include "lowdim/detail/neighbors/index_parts.hpp"
#include "lowdim/detail/spectral/kernel_spectrum.hpp"
#include "lowdim/detail/spectral/landmarks.hpp"
#include "lowdim/detail/spectral/linear_kernel.hpp"
#include "lowdim/detail/spectral/projector.hpp"

namespace lowdim {
namespace detail {

LOWDIM_DEFINE Pairs dissimilarities(const Data& x, const Metric& metric, Gaps gaps,
                                    const Context& context) {
    if (metric.kind != MetricKind::precomputed) return distances(x, metric, context);
    return given_symmetric(x, gaps, "X");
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
    const SymmetricTiles tiles(
        distance_kernel(dissimilarities(x, options.metric, Gaps::refused, phase)), phase);
    const double rounding =
        options.metric.kind == MetricKind::precomputed ? x.rounding() : rounding_of<double>;
    return kernel_spectrum(CentredKernel(tiles, TileContent::kernel, phase, rounding), k, {},
                           context);
}

LOWDIM_DEFINE ClassicalMdsModel classical_mds_basis(const Data& landmarks,
                                                    const ClassicalMdsOptions& options,
                                                    const Context& context) {
    require(options.metric.kind != MetricKind::precomputed, landmarks_need_rows);
    ClassicalMdsModel basis;
    static_cast<KernelSpectrum&>(basis) = feature_basis(
        classical_mds_spectrum(landmarks, {landmarks.rows(), options.metric}, context),
        options.n_components);
    basis.index = NeighborIndex(landmarks, options.metric);
    return basis;
}

LOWDIM_DEFINE ClassicalMdsModel classical_mds_from_features(ClassicalMdsModel model,
                                                            const Summary& features,
                                                            const ClassicalMdsOptions& options,
                                                            const Context& context) {
    static_cast<KernelSpectrum&>(model) =
        aligned_spectrum(model, features, options.n_components, context);
    return model;
}

}  // namespace detail

LOWDIM_DEFINE ClassicalMdsModel classical_mds(const Data& x, const ClassicalMdsOptions& options,
                                              const Context& context) {
    using namespace detail;
    const std::vector<Index> landmarks =
        choose_landmarks(x.rows(), options.n_components, options.landmarks);
    ClassicalMdsModel model;
    if (landmarks.empty()) {
        adopt_exact(model, classical_mds_spectrum(x, options, context), context);
        model.index = NeighborIndex(x, options.metric);
        return model;
    }
    check_samples(x, options.metric, context);
    check_component_count(options.n_components, x.rows());
    model = classical_mds_basis(x.select_rows(landmarks), options, context);
    const auto place = [&](Range rows) { return model.transform(x.select_rows(rows), context); };
    KernelBlock kernel;
    if (options.metric.resolved() != MetricKind::euclidean)
        kernel = [&](Range rows) {
            const Data block = x.select_rows(rows);
            return distance_kernel(all_distances({model.index, &block}, context));
        };
    const Summary features =
        summarize_features(model, x.rows(), options.n_components, place, kernel, context);
    model = classical_mds_from_features(std::move(model), features, options, context);
    model.landmarks = landmarks;
    embed_in_blocks(model, x.rows(), place);
    return model;
}

LOWDIM_DEFINE Rows ClassicalMdsModel::transform(const Data& x, const Context& context) const {
    using namespace detail;
    const Search search = checked_search(index, x, context);
    const bool is_linear = index.metric().resolved() == MetricKind::euclidean;
    // The cache holds on to the index too, so no other can come to have its address.
    const std::uint64_t key = spectrum_key(*this, context) + std::uintptr_t(&index.parts());
    const auto kept = prepared.get(key, [&] {
        return std::pair(is_linear ? Projector(*this, index.rows(), context)
                                   : Projector(*this, index.rows().rows()),
                         index);
    });
    const Projector& projector = kept->first;
    if (is_linear) return projector.place_linear(x, context);
    return projector.place(distance_kernel(all_distances(search, context)), context);
}

}  // namespace lowdim
