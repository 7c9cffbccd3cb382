#include "lowdim/detail/methods/mds.ipp"
