#include "lowdim/detail/methods/local_pca.ipp"
