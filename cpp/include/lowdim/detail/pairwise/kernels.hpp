// Kernel functions, applied to each tile of dot products or distances while it is in the cache.
#pragma once

#include "lowdim/detail/pairwise/pairs.hpp"
#include "lowdim/pairwise.hpp"

namespace lowdim::detail {

/// The kernel between the rows of `a` and those of `b`. If precomputed, it is `a` itself.
Pairs kernel_values(const Data& a, const Data& b, const Kernel& kernel, const Context& context);

/// The kernel among the rows of `x`. A precomputed one is symmetrised.
Pairs kernel_values(const Data& x, const Kernel& kernel, const Context& context);

}  // namespace lowdim::detail
