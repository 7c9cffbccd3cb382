#include "lowdim/detail/methods/tsne.ipp"
