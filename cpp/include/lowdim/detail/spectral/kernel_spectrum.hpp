// The positive spectrum of a centred kernel, and the embedding that it defines. Kernel PCA,
// classical MDS and Isomap all end here.
#pragma once

#include "lowdim/detail/spectral/centred_kernel.hpp"
#include "lowdim/spectrum.hpp"

namespace lowdim::detail {

/// The training rows' coordinates, V sqrt(Lambda).
Rows coordinates_of(const KernelSpectrum& spectrum, const Context& context);

/// 1 / sqrt(Lambda), and 0 for a zero eigenvalue.
Vector inverse_roots(const Vector& eigenvalues);

void keep_leading(KernelSpectrum& spectrum, Index count);

void check_component_count(Index k, Index n);

/// The kernel -d^2 / 2 of some distances.
Pairs distance_kernel(const Pairs& distances);

/// Gives a model the spectrum of an exact fit, and its coordinates.
void adopt_exact(SpectralModel& model, KernelSpectrum spectrum, const Context& context);

/// The memory that `kernel_spectrum` takes beside the tiles, to be checked before making them.
double spectrum_bytes(Index n, Index k, const SpectrumOptions& options);

/// The `k` largest eigenpairs, by value.
KernelSpectrum kernel_spectrum(const CentredKernel& kernel, Index k, const SpectrumOptions& options,
                               const Context& context);

}  // namespace lowdim::detail
