#include "lowdim/detail/methods/diffusion_map.ipp"
#include "lowdim/detail/methods/graph_map.ipp"
#include "lowdim/detail/methods/spectral_embedding.ipp"
