// The definitions for linear_kernel.hpp.
#pragma once

#include "lowdim/detail/dense/eigh.hpp"
#include "lowdim/detail/dense/householder.hpp"
#include "lowdim/detail/spectral/linear_kernel.hpp"

namespace lowdim::detail {

LOWDIM_DEFINE KernelSpectrum linear_spectrum(const Data& x, Index k, const Context& context) {
    const Index rank = std::min({k, x.rows(), x.cols()});
    require_memory(4 * 8 * double(x.rows()) * double(k),
                   message(k, " components of ", x.rows(), " rows"), "Ask for fewer components.");
    const PcaModel fit = fit_pca(x, {.n_components = rank}, context);
    KernelSpectrum spectrum{Vector::Zero(k), Columns::Zero(x.rows(), k), Vector::Zero(x.rows())};
    spectrum.eigenvalues.head(rank) = fit.singular_values.cwiseAbs2();
    spectrum.eigenvectors.leftCols(rank) = fit.coordinates<double>(x, context);
    spectrum.eigenvectors = orthonormalized(std::move(spectrum.eigenvectors), context);
    fix_signs(spectrum.eigenvectors);
    return spectrum;
}

}  // namespace lowdim::detail
