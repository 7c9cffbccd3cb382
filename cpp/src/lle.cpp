#include "lowdim/detail/methods/lle.ipp"
