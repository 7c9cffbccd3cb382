// The spectrum of the linear kernel is PCA's, so it needs no n x n matrix. Linear kernel PCA and
// Euclidean classical MDS both come here.
#pragma once

#include "lowdim/methods/pca.hpp"
#include "lowdim/pairwise/kernel_spectrum.hpp"

namespace lowdim {

/// The `k` leading eigenpairs of the centred X X^T.
inline KernelSpectrum linear_spectrum(const Data& x, Index k, const Context& context) {
    const Index rank = std::min({k, x.rows(), x.cols()});
    const PcaFit fit = fit_pca(x, {.n_components = rank}, context);
    KernelSpectrum spectrum{Vector::Zero(k), Columns::Zero(x.rows(), k), Vector::Zero(x.rows())};
    spectrum.eigenvalues.head(rank) = fit.singular_values.cwiseAbs2();
    spectrum.zero_negligible(0);
    spectrum.eigenvectors.leftCols(rank) = fit.coordinates<double>(x, context);
    spectrum.eigenvectors = orthonormalized(std::move(spectrum.eigenvectors), context);
    fix_signs(spectrum.eigenvectors);
    return spectrum;
}

/// The coordinates of new rows: ((x - mean) (X - mean)^T - kernel_means) V / sqrt(Lambda).
inline Rows project_linear(const Data& training, const KernelSpectrum& spectrum,
                           const Data& queries, const Context& context) {
    if (spectrum.eigenvalues.size() == 0) return Rows(queries.rows(), 0);
    const Vector mean = summarize_columns(training, context).mean;
    const TallMatrix m(training, mean, Vector::Ones(training.cols()), context);
    const Rows weights = projection_weights(spectrum.eigenvectors, spectrum.eigenvalues);
    const Rows axes =
        m.is_transposed() ? m.times(weights, context) : m.transposed_times(weights, context);
    Rows places = project<double>(queries, mean, axes, context);
    places.rowwise() -= product(spectrum.kernel_means.transpose(), weights, context).row(0);
    return places;
}

}  // namespace lowdim
