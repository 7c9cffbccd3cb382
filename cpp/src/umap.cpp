#include "lowdim/detail/methods/umap.ipp"
