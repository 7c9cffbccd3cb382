// This layer's definitions.
#pragma once

#include "lowdim/detail/support/cache.ipp"
#include "lowdim/detail/support/columns.ipp"
#include "lowdim/detail/support/data.ipp"
#include "lowdim/detail/support/matching.ipp"
#include "lowdim/detail/support/memory.ipp"
#include "lowdim/detail/support/parallel.ipp"
#include "lowdim/detail/support/random.ipp"
#include "lowdim/detail/support/require.ipp"
