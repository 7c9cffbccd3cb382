#include "lowdim/detail/methods/kernel_pca.ipp"
