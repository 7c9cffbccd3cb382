// Distances between rows. Dense ones come from the differences themselves, never from expanded
// norms, so large offsets and near-duplicates cost no accuracy.
#pragma once

#include "lowdim/detail/pairwise/euclidean_form.hpp"
#include "lowdim/detail/pairwise/precomputed.hpp"
#include "lowdim/pairwise.hpp"

namespace lowdim::detail {

inline constexpr const char* opposite_rows =
    "The Bray-Curtis distance from a row to its negative is infinite";

Pairs squared_distances(const Data& a, const Data& b);

/// The distances from the rows of `a` to those of `b`. If precomputed, they are `a` itself.
Pairs distances(const Data& a, const Data& b, const Metric& metric, const Context& context);

/// The distances among the rows of `x`. A row's distance to itself is zero, whatever the metric.
Pairs distances(const Data& x, const Metric& metric, const Context& context);

/// Checks the rows that a metric is to measure. Precomputed distances are checked as they are read.
void check_samples(const Data& x, const Metric& metric, const Context& context,
                   const char* name = "X");

/// Checks new rows, which must have `cols` columns.
void check_queries(const Data& queries, Index cols, const Metric& metric, const Context& context,
                   const char* name = "X");

}  // namespace lowdim::detail
