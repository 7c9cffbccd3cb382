#include "lowdim/detail/neighbors/all.ipp"
