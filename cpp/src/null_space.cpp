#include "lowdim/detail/spectral/null_space.ipp"

#include "lowdim/detail/spectral/laplacian.ipp"
