// This layer's definitions.
#pragma once

#include "lowdim/detail/neighbors/approximate_search.ipp"
#include "lowdim/detail/neighbors/index.ipp"
#include "lowdim/detail/neighbors/ranks.ipp"
#include "lowdim/detail/neighbors/search.ipp"
