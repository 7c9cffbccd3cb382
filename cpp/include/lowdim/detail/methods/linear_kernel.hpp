// The spectrum of the linear kernel is PCA's, so it needs no n x n matrix. Linear kernel PCA and
// Euclidean classical MDS both come here.
#pragma once

#include "lowdim/detail/methods/pca.hpp"
#include "lowdim/detail/spectral/kernel_spectrum.hpp"

namespace lowdim::detail {

/// The `k` leading eigenpairs of the centred X X^T.
inline KernelSpectrum linear_spectrum(const Data& x, Index k, const Context& context) {
    const Index rank = std::min({k, x.rows(), x.cols()});
    require_memory(4 * 8 * double(x.rows()) * double(k),
                   message(k, " components of ", x.rows(), " rows"), "Ask for fewer components.");
    const PcaFit fit = fit_pca(x, {.n_components = rank}, context);
    KernelSpectrum spectrum{Vector::Zero(k), Columns::Zero(x.rows(), k), Vector::Zero(x.rows())};
    spectrum.eigenvalues.head(rank) = fit.singular_values.cwiseAbs2();
    spectrum.eigenvectors.leftCols(rank) = fit.coordinates<double>(x, context);
    spectrum.eigenvectors = orthonormalized(std::move(spectrum.eigenvectors), context);
    fix_signs(spectrum.eigenvectors);
    return spectrum;
}

/// X^T u / sigma leans towards each larger axis by eps * sigma_1 / sigma, which that axis's size
/// would multiply again. Orthogonalising, twice and in order, takes the lean out.
inline void straighten_small_axes(Columns& axes, const Vector& eigenvalues,
                                  const Context& context) {
    const Index rank = (eigenvalues.array() > 0).count();
    for (Index c = trusted_count(eigenvalues, trusted_when_squared); c < rank; ++c)
        for (int pass = 0; pass < 2; ++pass)
            multiply(axes.leftCols(c), product(axes.leftCols(c).transpose(), axes.col(c), context),
                     axes.col(c), context, subtract_product);
}

/// The coordinates of new rows: ((x - mean) (X - mean)^T - kernel_means) V / sqrt(Lambda).
inline Rows project_linear(const Data& training, const KernelSpectrum& spectrum,
                           const Data& queries, const Context& context) {
    if (spectrum.eigenvalues.size() == 0) return Rows(queries.rows(), 0);
    const Vector mean = summarize_columns(training, context).mean;
    const TallMatrix m(training, mean, Vector::Ones(training.cols()), context);
    const Rows weights = projection_weights(spectrum.eigenvectors, spectrum.eigenvalues);
    Columns axes =
        m.is_transposed() ? m.times(weights, context) : m.transposed_times(weights, context);
    straighten_small_axes(axes, spectrum.eigenvalues, context);
    Rows places = project<double>(queries, mean, axes, context);
    places.rowwise() -= product(spectrum.kernel_means.transpose(), weights, context).row(0);
    return spectrum.shifted(std::move(places));
}

}  // namespace lowdim::detail
