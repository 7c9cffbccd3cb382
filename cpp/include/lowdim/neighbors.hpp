// Exact neighbour search.
#pragma once

#include "lowdim/pairwise.hpp"

namespace lowdim {

/// Each row's nearest training rows, by ascending distance. Ties go to the lower index.
struct Neighbors {
    Matrix<Id> indices;
    Rows distances;
};

/// Which training rows count as a row's neighbours: the nearest `k`, or all within `radius`.
struct Neighborhood {
    Index k = std::numeric_limits<Id>::max();
    double radius = detail::infinity;
    /// Whether they must come nearest first.
    bool sorted = true;
};

/// The `k` nearest other rows of each row of `x`.
Neighbors knn(const Data& x, Index k, const Metric& metric = {}, const Context& context = {});

/// The `k` nearest rows of `x` for each of the `queries`.
Neighbors knn(const Data& x, const Data& queries, Index k, const Metric& metric = {},
              const Context& context = {});

/// For each row of `x`, the other rows no further than `radius`, nearest first.
Sparse radius_neighbors(const Data& x, double radius, const Metric& metric = {},
                        const Context& context = {});

/// For each of the `queries`, the rows of `x` no further than `radius`, nearest first.
Sparse radius_neighbors(const Data& x, const Data& queries, double radius,
                        const Metric& metric = {}, const Context& context = {});

}  // namespace lowdim

#ifndef LOWDIM_COMPILED
#include "lowdim/detail/neighbors/all.ipp"
#endif
