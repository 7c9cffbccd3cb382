// The spectrum of the linear kernel is PCA's, so it needs no n x n matrix. Linear kernel PCA and
// Euclidean classical MDS both come here.
#pragma once

#include "lowdim/spectrum.hpp"

namespace lowdim::detail {

/// The `k` leading eigenpairs of the centred X X^T.
KernelSpectrum linear_spectrum(const Data& x, Index k, const Context& context);

}  // namespace lowdim::detail
