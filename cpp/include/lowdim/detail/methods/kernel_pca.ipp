// Fitting kernel PCA, and placing rows by it.
#pragma once

#include "lowdim/detail/methods/kernel_pca.hpp"
#include "lowdim/detail/methods/pre_image.hpp"
#include "lowdim/detail/pairwise/unit_rows.hpp"
#include "lowdim/detail/spectral/kernel_spectrum.hpp"
#include "lowdim/detail/spectral/landmarks.hpp"
#include "lowdim/detail/spectral/linear_kernel.hpp"
#include "lowdim/detail/spectral/projector.hpp"

namespace lowdim {
namespace detail {

/// The bytes to spend on a kernel whose tiles take `whole` bytes in all.
inline double default_budget(double whole) {
    // The solver, the caller and other processes need the rest.
    constexpr double memory_share = 0.25;
    return whole < small_allocation ? whole : memory_share * available_memory();
}

/// The spectrum of the centred kernel among the rows of `x`.
inline KernelSpectrum kernel_pca_spectrum(const Data& x, const KernelPcaOptions& options,
                                          const Context& context) {
    check_samples(x, context);
    const Index n = x.rows();
    const Index k = std::min(options.n_components.value_or(n), n);
    require_at_least("n_components", double(k), 1);
    require(options.max_memory.value_or(0) >= 0, "max_memory cannot be negative");
    if (options.kernel.kind == KernelKind::linear)
        return linear_spectrum(x, options.n_components ? k : std::min(n, x.cols()), context);
    const double whole = SymmetricTiles::bytes(n);
    const double budget = options.max_memory ? *options.max_memory : default_budget(whole);
    require_memory(std::min(whole, budget) + spectrum_bytes(n, k, options.eigen),
                   message("Kernel PCA of ", n, " rows with ", k, " components"), use_landmarks);
    const Context phase = context.phase("kernel");
    const SymmetricTiles tiles(kernel_values(x, options.kernel, phase), phase, budget);
    const double rounding =
        options.kernel.kind == KernelKind::precomputed ? x.rounding() : rounding_of<double>;
    return kernel_spectrum(CentredKernel(tiles, TileContent::kernel, phase, rounding), k,
                           options.eigen, context);
}

inline void drop_zero_components(KernelSpectrum& spectrum, const KernelPcaOptions& options) {
    if (options.remove_zero_eig || !options.n_components)
        keep_leading(spectrum, (spectrum.eigenvalues.array() > 0).count());
}

inline KernelPcaModel exact_kernel_pca(const Data& x, const KernelPcaOptions& options,
                                       const Context& context) {
    check_pre_image_options(x.rows(), x.cols(), options);
    KernelSpectrum spectrum = kernel_pca_spectrum(x, options, context);
    drop_zero_components(spectrum, options);
    KernelPcaModel model;
    adopt_exact(model, std::move(spectrum), context);
    model.kernel = options.kernel.for_width(x.cols());
    if (options.kernel.kind != KernelKind::precomputed) model.training = x.copy(context);
    if (options.fit_inverse_transform)
        fit_pre_image(model, model.embedding, options.alpha, context);
    return model;
}

LOWDIM_DEFINE KernelPcaModel kernel_pca_basis(const Data& landmarks,
                                              const KernelPcaOptions& options,
                                              const Context& context) {
    require(options.kernel.kind != KernelKind::precomputed, landmarks_need_rows);
    require_at_least("n_components", double(options.n_components.value_or(1)), 1);
    check_pre_image_options(landmarks.rows(), landmarks.cols(), options);
    KernelPcaModel basis;
    static_cast<KernelSpectrum&>(basis) =
        feature_basis(kernel_pca_spectrum(landmarks, {.kernel = options.kernel}, context),
                      options.n_components.value_or(1));
    basis.kernel = options.kernel.for_width(landmarks.cols());
    basis.training = landmarks.copy();
    return basis;
}

LOWDIM_DEFINE KernelPcaModel kernel_pca_from_features(KernelPcaModel model, const Summary& features,
                                                      const KernelPcaOptions& options,
                                                      const Context& context) {
    const Index k = options.n_components.value_or(model.eigenvalues.size());
    static_cast<KernelSpectrum&>(model) = aligned_spectrum(model, features, k, context);
    drop_zero_components(model, options);
    if (options.fit_inverse_transform)
        fit_pre_image(model, model.transform(model.training, context), options.alpha, context);
    return model;
}

LOWDIM_DEFINE Rows eigenvector_rows(const KernelPcaModel& model, const Data& places) {
    require_sound(places.cols() == model.eigenvalues.size(), "embedding");
    return places.dense() * inverse_roots(model.eigenvalues).asDiagonal();
}

/// The whole kernel's V is orthonormal, so an edit of its columns, V A, has A = V^T (V A).
LOWDIM_DEFINE KernelPcaModel with_whole_eigenpairs(KernelPcaModel model, const Vector& eigenvalues,
                                                   const std::optional<Data>& eigenvectors,
                                                   const Context& context) {
    const Index k = model.eigenvalues.size();
    require_sound(model.eigenvectors.cols() == k, "eigenvectors");
    Rows mix = Rows::Identity(k, eigenvalues.size());
    if (eigenvectors && model.embedding.rows() > 0) {
        require_sound(eigenvectors->rows() == model.embedding.rows() &&
                          eigenvectors->cols() == eigenvalues.size(),
                      "eigenvectors");
        mix = product(eigenvector_rows(model, model.embedding).transpose(), eigenvectors->dense(),
                      context);
    }
    if (model.offsets.size() == k) {
        const Vector unscaled = model.offsets.cwiseProduct(square_roots(model.eigenvalues));
        model.offsets =
            inverse_roots(eigenvalues).asDiagonal() * product(mix.transpose(), unscaled, context);
    }
    model.eigenvectors = product<Columns>(model.eigenvectors, mix, context);
    model.eigenvalues = eigenvalues;
    return model;
}

LOWDIM_DEFINE Vector kernel_means(const Data& x, const Kernel& kernel, const Context& context) {
    check_samples(x, context);
    // The linear kernel is that of the centred rows.
    if (kernel.kind == KernelKind::linear) return Vector::Zero(x.rows());
    const Vector shares = Vector::Constant(x.rows(), 1 / double(x.rows()));
    return product(kernel_values(x, kernel, context), PackedFactor<double>(shares), context);
}

/// What placing rows derives from a model's arrays.
struct PreparedKernel {
    Projector projector;
    Data directions = {};  ///< For the cosine kernel: the training rows at unit length.
};

inline PreparedKernel prepare_kernel(const KernelPcaModel& model, const Context& context) {
    const KernelKind kind = model.kernel.kind;
    if (kind == KernelKind::precomputed) return {Projector(model, model.eigenvectors.rows())};
    check_samples(model.training, context, "the training data");
    if (kind == KernelKind::linear) return {Projector(model, model.training, context)};
    PreparedKernel prepared{Projector(model, model.training.rows())};
    if (kind == KernelKind::cosine)
        prepared.directions = unit_rows(model.training, false, context).rows;
    return prepared;
}

}  // namespace detail

LOWDIM_DEFINE KernelPcaModel kernel_pca(const Data& x, const KernelPcaOptions& options,
                                        const Context& context) {
    using namespace detail;
    const std::vector<Index> landmarks =
        choose_landmarks(x.rows(), options.n_components.value_or(1), options.landmarks);
    if (landmarks.empty()) return exact_kernel_pca(x, options, context);
    check_samples(x, context);
    KernelPcaModel model = kernel_pca_basis(x.select_rows(landmarks), options, context);
    const auto place = [&](Range rows) { return model.transform(x.select_rows(rows), context); };
    KernelBlock kernel;
    if (model.kernel.kind != KernelKind::linear)
        kernel = [&](Range rows) {
            return kernel_values(x.select_rows(rows), model.training, model.kernel, context);
        };
    const Summary features = summarize_features(
        model, x.rows(), options.n_components.value_or(x.rows()), place, kernel, context);
    model = kernel_pca_from_features(std::move(model), features, options, context);
    model.landmarks = landmarks;
    embed_in_blocks(model, x.rows(), place);
    return model;
}

LOWDIM_DEFINE Rows KernelPcaModel::transform(const Data& x, const Context& context) const {
    using namespace detail;
    const std::uint64_t key =
        checksum(training, context, spectrum_key(*this, context) + int(kernel.kind));
    const auto kept = prepared.get(key, [&] { return prepare_kernel(*this, context); });
    check_rows(x, kernel.kind == KernelKind::precomputed ? eigenvectors.rows() : training.cols(),
               context);
    if (kernel.kind == KernelKind::linear) return kept->projector.place_linear(x, context);
    const Pairs values =
        kernel.kind == KernelKind::cosine
            ? kernel_values(unit_rows(x, false, context).rows, kept->directions, {}, context)
            : kernel_values(x, training, kernel, context);
    return kept->projector.place(values, context);
}

LOWDIM_DEFINE Rows KernelPcaModel::inverse_transform(const Data& y, const Context& context) const {
    return detail::pre_images(*this, y, context);
}

LOWDIM_DEFINE Vector KernelPcaModel::reconstruction_error(const Data& x,
                                                          const Context& context) const {
    const Rows rebuilt = inverse_transform(transform(x, context), context);
    detail::require_sound(rebuilt.cols() == x.cols(), "pre-image map");
    return (rebuilt - x.dense()).rowwise().squaredNorm() / double(x.cols());
}

}  // namespace lowdim
