// Kernel principal component analysis, and pre-images by kernel ridge regression.
#pragma once

#include "lowdim/spectrum.hpp"

namespace lowdim {

struct KernelPcaOptions {
    /// At most one per row. By default, every component with a positive eigenvalue.
    OptionalIndex n_components = {};
    Kernel kernel = {};
    /// Drop the components whose eigenvalue is zero or negative, instead of giving zero columns.
    bool remove_zero_eig = false;
    SpectrumOptions eigen = {};
    /// Bytes of the kernel matrix to keep; the rest is recomputed in each pass, with the same
    /// result. By default a quarter of the available memory.
    std::optional<double> max_memory = {};
    /// Approximate the kernel through this many rows (Nystrom), in n x landmarks work.
    LandmarkOptions landmarks = {};
    /// Also learn a map from coordinates back to rows, in n^2 memory and n^3 work.
    bool fit_inverse_transform = false;
    /// The ridge of that map.
    double alpha = 1;
};

struct KernelPcaModel : SpectralModel {
    Kernel kernel;  ///< With its gamma settled.
    Data training;  ///< A copy of the rows, or of the landmarks; empty for a precomputed kernel.

    /// With `fit_inverse_transform`: the pre-image of y is mean + K(y, anchors) * dual_coef.
    Vector mean;
    Rows anchors;
    Rows dual_coef;

    /// The coordinates of new rows.
    Rows transform(const Data& x, const Context& context = {}) const;
    /// Approximate rows for these coordinates.
    Rows inverse_transform(const Data& y, const Context& context = {}) const;
    /// Each row's mean squared difference from the pre-image of its coordinates.
    Vector reconstruction_error(const Data& x, const Context& context = {}) const;
};

/// Kernel PCA of the rows of `x`. An indefinite kernel yields its positive spectrum.
KernelPcaModel kernel_pca(const Data& x, const KernelPcaOptions& options = {},
                          const Context& context = {});

template <detail::FloatMatrix X>
InFloat<KernelPcaModel> kernel_pca(const X& x, const KernelPcaOptions& options = {},
                                   const Context& context = {}) {
    return detail::in_float(kernel_pca(Data(x), options, context));
}

}  // namespace lowdim

#ifndef LOWDIM_COMPILED
#include "lowdim/detail/methods/kernel_pca.ipp"
#endif
