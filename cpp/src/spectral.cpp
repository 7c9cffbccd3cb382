#include "lowdim/detail/spectral/all.ipp"
