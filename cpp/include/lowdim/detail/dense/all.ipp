// This layer's definitions.
#pragma once

#include "lowdim/detail/dense/affine_map.ipp"
#include "lowdim/detail/dense/cholesky.ipp"
#include "lowdim/detail/dense/eig.ipp"
#include "lowdim/detail/dense/eigh.ipp"
#include "lowdim/detail/dense/householder.ipp"
#include "lowdim/detail/dense/krylov.ipp"
#include "lowdim/detail/dense/product.ipp"
#include "lowdim/detail/dense/svd.ipp"
