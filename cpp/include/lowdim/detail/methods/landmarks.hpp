// Landmarks, for kernel PCA, classical MDS and Isomap. The exact method on the landmarks alone
// gives every row a vector of features (Nystrom's extension). PCA of those features over all the
// rows then finds the axes and the eigenvalues of the whole.
#pragma once

#include "lowdim/detail/methods/streaming_pca.hpp"
#include "lowdim/detail/spectral/kernel_spectrum.hpp"
#include "lowdim/detail/support/random.hpp"

namespace lowdim::detail {

struct LandmarkOptions {
    /// The number of landmark rows. Without it, or with as many as there are rows, the fit is
    /// exact.
    OptionalIndex count = {};
    std::uint64_t seed = 0;
};

/// The landmark rows, ascending; none if the fit is to be exact. They are a uniform sample: rules
/// that seek out distant rows would spend their landmarks on outliers.
inline std::vector<Index> choose_landmarks(Index rows, Index n_components,
                                           const LandmarkOptions& options) {
    if (options.count.value_or(rows) >= rows) return {};
    require(*options.count > std::max<Index>(n_components, 1), "n_landmarks=", *options.count,
            " must be greater than n_components=", std::max<Index>(n_components, 1));
    return sample_indices(rows, *options.count, options.seed);
}

inline constexpr const char* landmarks_need_rows =
    "n_landmarks needs the rows themselves: a precomputed matrix has paid for all the pairs "
    "already";

/// A spectrum and the training rows' coordinates. With `landmarks`, the spectrum's arrays have a
/// row per landmark and only serve to place rows; its eigenvalues are still those of the whole.
struct KernelFit : KernelSpectrum {
    Rows points;
    std::vector<Index> landmarks = {};
};

inline KernelFit exact_fit(const KernelSpectrum& spectrum) {
    return {spectrum, spectrum.coordinates()};
}

/// The landmarks' full spectrum, cut to the features that extend reliably to other rows. Dividing
/// by an eigenvalue that is no larger than the negative ones would mostly amplify noise.
inline KernelSpectrum feature_basis(KernelSpectrum landmarks, Index k) {
    // A feature this much smaller than the last wanted component cannot move it.
    constexpr double negligible = 1e-9;
    // One negative eigenvalue is usually far larger than the noise in the rest.
    constexpr double noise_share = 0.25;
    const double last =
        landmarks.eigenvalues[std::clamp<Index>(k, 1, landmarks.eigenvalues.size()) - 1];
    const double floor = std::max(negligible * last, -noise_share * landmarks.lowest_eigenvalue);
    landmarks.keep(std::max<Index>({(landmarks.eigenvalues.array() > floor).count(),
                                    std::min(k, landmarks.eigenvalues.size()), 1}));
    return landmarks;
}

/// The spectrum that takes a row straight to the `k` leading principal components of its features.
inline KernelSpectrum aligned_spectrum(const KernelSpectrum& basis, const Summary& features,
                                       Index k, const Context& context) {
    const Index m = basis.eigenvectors.rows();
    const Index rank = std::min(k, basis.eigenvalues.size());
    const PcaFit axes = pca_from_summary(features, {.n_components = rank}, context);
    const Rows own = basis.coordinates();
    KernelSpectrum result{Vector::Zero(k), Columns::Zero(m, k), basis.kernel_means,
                          Vector::Zero(k)};
    result.eigenvalues.head(rank) = axes.singular_values.cwiseAbs2();
    const Rows placed =
        product(Rows(own.rowwise() - axes.mean.transpose()), axes.components.transpose(), context);
    const Rows weights = product(projection_weights(basis.eigenvectors, basis.eigenvalues),
                                 axes.components.transpose(), context);
    for (Index c = 0; c < rank && result.eigenvalues[c] > 0; ++c) {
        const double sign = leading_sign(placed.col(c));
        result.eigenvectors.col(c) = sign * std::sqrt(result.eigenvalues[c]) * weights.col(c);
        result.offsets[c] = sign * axes.components.row(c).dot(axes.mean);
    }
    return result;
}

/// Two passes over `n` rows. `place(spectrum, rows)` gives some rows' coordinates under a spectrum.
template <class Place>
KernelFit landmark_fit(const KernelSpectrum& basis, std::vector<Index> landmarks, Index n, Index k,
                       const Context& context, Place&& place) {
    // A block's features take about 64 MB, and it has rows enough to repay merging its summary.
    constexpr Index block_values = 1 << 23;
    constexpr Index shortest = 4096;
    constexpr Index tallest = 1 << 16;
    const Index block =
        std::clamp<Index>(block_values / basis.eigenvalues.size(), shortest, tallest);
    const Index blocks = ceil_div(n, block);
    Summary features{.form = SummaryForm::scatter};
    for (Index b = 0; b < blocks; ++b)
        features = with_rows(std::move(features), place(basis, piece(b, block, n)), context);
    KernelFit fit{aligned_spectrum(basis, features, k, context), uninitialized<Rows>(n, k),
                  std::move(landmarks)};
    for (Index b = 0; b < blocks; ++b)
        fit.points.middleRows(b * block, piece(b, block, n).size()) =
            place(fit, piece(b, block, n));
    return fit;
}

/// The rows that a fit needs in order to place others: a copy of its landmarks, or of them all.
inline Data kept_rows(const Data& x, const std::vector<Index>& landmarks) {
    return landmarks.empty() ? x.copy() : x.select_rows(landmarks);
}

}  // namespace lowdim::detail
