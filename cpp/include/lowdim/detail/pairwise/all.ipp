// This layer's definitions.
#pragma once

#include "lowdim/detail/pairwise/euclidean_form.ipp"
#include "lowdim/detail/pairwise/kernels.ipp"
#include "lowdim/detail/pairwise/metrics.ipp"
#include "lowdim/detail/pairwise/pairs.ipp"
#include "lowdim/detail/pairwise/precomputed.ipp"
#include "lowdim/detail/pairwise/unit_rows.ipp"
