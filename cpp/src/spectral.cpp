#include "lowdim/detail/spectral/centred_kernel.ipp"
