// The leading singular triplets by randomized subspace iteration (Halko, Martinsson and Tropp).
#pragma once

#include "lowdim/detail/axes/tall_matrix.hpp"
#include "lowdim/detail/dense/svd.hpp"

namespace lowdim::detail {

/// The power iterations for `k` of the `most` values there are.
Index power_iterations(const RandomizedOptions& options, Index k, Index most);

/// A basis of S^q G, for a random G of `k` columns and the oversamples. G itself if q is 0.
Rows power_sketch(const SymmetricOperator& s, Index k, Index q, const RandomizedOptions& options,
                  const Context& context);

/// Float is kept only if it can resolve the smallest wanted value.
Svd sketched_svd(const TallMatrix& m, Index k, const RandomizedOptions& options, bool try_float,
                 const Context& context);

}  // namespace lowdim::detail
