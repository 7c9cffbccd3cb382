// The steps of kernel PCA that a fit on blocks, or an edited model, takes one by one.
#pragma once

#include "lowdim/kernel_pca.hpp"

namespace lowdim::detail {

/// A model whose `transform` gives any row its features under the `landmarks`.
KernelPcaModel kernel_pca_basis(const Data& landmarks, const KernelPcaOptions& options,
                                const Context& context);

/// The model, without an embedding, from that basis and the summary of all the rows' features.
KernelPcaModel kernel_pca_from_features(KernelPcaModel basis, const Summary& features,
                                        const KernelPcaOptions& options, const Context& context);

/// The rows of the whole kernel's eigenvectors that belong to training rows at these `places`.
Rows eigenvector_rows(const KernelPcaModel& model, const Data& places);

/// A landmark model after the eigenpairs of its whole kernel have been edited. Without
/// `eigenvectors`, or an embedding to compare them with, the leading ones are taken to remain.
KernelPcaModel with_whole_eigenpairs(KernelPcaModel model, const Vector& eigenvalues,
                                     const std::optional<Data>& eigenvectors,
                                     const Context& context);

/// For a model that is put together from its rows and eigenpairs alone.
Vector kernel_means(const Data& x, const Kernel& kernel, const Context& context);

}  // namespace lowdim::detail
