#include "lowdim/detail/methods/isomap.ipp"
