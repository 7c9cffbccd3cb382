// What a `NeighborIndex` keeps between queries, and what the methods ask of one.
#pragma once

#include "lowdim/detail/neighbors/nearest.hpp"
#include "lowdim/detail/pairwise/metrics.hpp"
#include "lowdim/detail/support/cache.hpp"

namespace lowdim::detail {

/// None of these may point into the rows, which `NeighborIndex` can exchange for a copy.
struct IndexParts {
    Cache checked, tree, blocks, columns, images, matcher, approximate;
    /// Whether the index is dropped after one search, so that building must pay at once.
    bool serves_once = false;
};

/// An index for a single search, over rows that stay the caller's.
NeighborIndex one_off(const Data& x, const Metric& metric = {},
                      NeighborSearch search = NeighborSearch::exact);

/// Under a metric with a Euclidean form: the images of the rows, and their own index.
struct Images {
    EuclideanForm form;
    UnitRows unit;
    NeighborIndex index;
};

std::shared_ptr<const Images> images_of(const NeighborIndex& index, const Context& context);

/// For work that meets each pair more than once: an index of a function's stored distances. Any
/// other metric, or rows too many to store their distances, give `index` itself.
NeighborIndex measured_once(const NeighborIndex& index, const Context& context);

/// Checks the index and the `queries`. The functions on a `Search` expect this done.
Search checked_search(const NeighborIndex& index, const Data& queries, const Context& context,
                      const char* name = "X");

/// The distances from the sought rows to the training rows.
Pairs all_distances(const Search& search, const Context& context);

/// For each sought row, the first training row that equals it, or -1.
std::vector<Id> matching_rows(const Search& search, const Context& context);

}  // namespace lowdim::detail
