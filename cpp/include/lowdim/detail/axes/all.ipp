// This layer's definitions.
#pragma once

#include "lowdim/detail/axes/principal_axes.ipp"
#include "lowdim/detail/axes/projection.ipp"
#include "lowdim/detail/axes/randomized_svd.ipp"
#include "lowdim/detail/axes/rounding.ipp"
#include "lowdim/detail/axes/tall_gram.ipp"
#include "lowdim/detail/axes/tall_matrix.ipp"
