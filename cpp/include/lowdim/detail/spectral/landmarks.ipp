// The definitions for landmarks.hpp.
#pragma once

#include "lowdim/detail/dense/eigh.hpp"
#include "lowdim/detail/spectral/kernel_spectrum.hpp"
#include "lowdim/detail/spectral/landmarks.hpp"
#include "lowdim/detail/spectral/projector.hpp"
#include "lowdim/detail/support/random.hpp"

namespace lowdim::detail {

LOWDIM_DEFINE std::vector<Index> choose_landmarks(Index rows, Index n_components,
                                                  const LandmarkOptions& options) {
    if (options.count.value_or(rows) >= rows) return {};
    require(*options.count > std::max<Index>(n_components, 1), "n_landmarks=", *options.count,
            " must be greater than n_components=", std::max<Index>(n_components, 1));
    return sample_indices(rows, *options.count, options.seed);
}

LOWDIM_DEFINE KernelSpectrum feature_basis(KernelSpectrum landmarks, Index k) {
    // A feature this much smaller than the last wanted component cannot move it.
    constexpr double negligible = 1e-9;
    // One negative eigenvalue is usually far larger than the noise in the rest.
    constexpr double noise_share = 0.25;
    const double last =
        landmarks.eigenvalues[std::clamp<Index>(k, 1, landmarks.eigenvalues.size()) - 1];
    const double floor = std::max(negligible * last, -noise_share * landmarks.lowest_eigenvalue);
    keep_leading(landmarks, std::max<Index>({(landmarks.eigenvalues.array() > floor).count(),
                                             std::min(k, landmarks.eigenvalues.size()), 1}));
    return landmarks;
}

LOWDIM_DEFINE KernelSpectrum aligned_spectrum(const KernelSpectrum& basis, const Summary& features,
                                              Index k, const Context& context) {
    const Index m = basis.eigenvectors.rows();
    const Index rank = std::min(k, basis.eigenvalues.size());
    const PcaModel axes = pca_from_summary(features, {.n_components = rank}, context);
    const Rows own = coordinates_of(basis, context);
    KernelSpectrum result{Vector::Zero(k), Columns::Zero(m, k), basis.kernel_means,
                          Vector::Zero(k)};
    result.eigenvalues.head(rank) = axes.singular_values.cwiseAbs2();
    const Rows placed =
        product(Rows(own.rowwise() - axes.mean.transpose()), axes.components.transpose(), context);
    const Rows weights = product(projection_weights(basis), axes.components.transpose(), context);
    for (Index c = 0; c < rank && result.eigenvalues[c] > 0; ++c) {
        const double sign = leading_sign(placed.col(c));
        result.eigenvectors.col(c) = sign * std::sqrt(result.eigenvalues[c]) * weights.col(c);
        result.offsets[c] = sign * axes.components.row(c).dot(axes.mean);
    }
    return result;
}

/// A block's features take about 64 MB, and it has rows enough to repay merging its summary.
inline Index block_height(Index features) {
    constexpr Index block_values = 1 << 23;
    constexpr Index shortest = 4096;
    constexpr Index tallest = 1 << 16;
    return std::clamp(block_values / std::max<Index>(features, 1), shortest, tallest);
}

inline Summary summarize_blocks(Index n, Index width, const PlaceBlock& block,
                                const Context& context) {
    const Index height = block_height(width);
    Summary summary{.form = SummaryForm::scatter};
    for (Index b = 0; b < ceil_div(n, height); ++b)
        summary = with_rows(std::move(summary), block(piece(b, height, n)), context);
    return summary;
}

/// The features are (K - means) W, so their scatter is W^T S W for the scatter S of K. That spares
/// each row the product with W, but errs by eps * lambda_1^2 / (lambda_last * lambda_k).
inline bool may_summarize_kernel(const KernelSpectrum& basis, Index n, Index k) {
    constexpr double most_error = 1e-9;
    const Vector& values = basis.eigenvalues;
    const double m = double(basis.kernel_means.size());
    const double r = double(values.size());
    const double wanted = values[std::clamp<Index>(k, 1, values.size()) - 1];
    return double(n) * m * m + 2 * m * r * (m + r) < double(n) * r * (2 * m + r) &&
           epsilon < most_error * (values[values.size() - 1] / values[0]) * (wanted / values[0]) &&
           values[0] < std::sqrt(largest_value) && values[0] > std::sqrt(smallest_difference);
}

LOWDIM_DEFINE Summary summarize_features(const SpectralModel& basis, Index n, Index k,
                                         const PlaceBlock& place, const KernelBlock& kernel,
                                         const Context& context) {
    if (!kernel || !may_summarize_kernel(basis, n, k))
        return summarize_blocks(n, basis.eigenvalues.size(), place, context);
    // W's columns add up to zero, so each row's own mean can go, which may dwarf the rest.
    const auto centred_values = [&](Range rows) {
        Rows values = to_matrix<double>(kernel(rows), false, context);
        parallel_ranges(context, values.rows(), grain_for(values.cols()), [&](Range part) {
            for (Index i = part.begin; i < part.end; ++i)
                values.row(i).array() -= values.row(i).mean();
        });
        return values;
    };
    Summary summary = summarize_blocks(n, basis.kernel_means.size(), centred_values, context);
    const Rows weights = projection_weights(basis);
    mirror_lower(summary.matrix, context);
    const Rows half = product(summary.matrix, weights, context);
    summary.matrix = zeros<Rows>(weights.cols(), weights.cols());
    multiply(weights.transpose(), half, summary.matrix, context, {.band = lower_triangle});
    summary.squares = summary.matrix.diagonal().cwiseMax(0.0);
    summary.mean = product(weights.transpose(), Vector(summary.mean - basis.kernel_means), context);
    summary.mean_remainder.setZero(weights.cols());
    return summary;
}

LOWDIM_DEFINE void embed_in_blocks(SpectralModel& model, Index n, const PlaceBlock& place) {
    const Index height = block_height(model.kernel_means.size());
    model.embedding = uninitialized<Rows>(n, model.eigenvalues.size());
    for (Index b = 0; b < ceil_div(n, height); ++b) {
        const Range rows = piece(b, height, n);
        model.embedding.middleRows(rows.begin, rows.size()) = place(rows);
    }
}

}  // namespace lowdim::detail
