#include "lowdim/detail/methods/scores.ipp"
