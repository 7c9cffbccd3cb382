// This layer's definitions.
#pragma once

#include "lowdim/detail/spectral/centred_kernel.ipp"
#include "lowdim/detail/spectral/kernel_spectrum.ipp"
#include "lowdim/detail/spectral/landmarks.ipp"
#include "lowdim/detail/spectral/linear_kernel.ipp"
#include "lowdim/detail/spectral/projector.ipp"
