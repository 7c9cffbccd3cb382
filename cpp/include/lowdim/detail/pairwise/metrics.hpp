// Distances between rows. Dense ones come from the differences themselves, never from expanded
// norms, so large offsets and near-duplicates cost no accuracy.
#pragma once

#include "lowdim/detail/pairwise/precomputed.hpp"
#include "lowdim/detail/pairwise/unit_rows.hpp"
#include "lowdim/pairwise.hpp"

namespace lowdim::detail {

Pairs squared_distances(const Data& a, const Data& b);

/// For unit vectors 1 - cos = |a - b|^2 / 2, which stays accurate at small angles.
Pairs cosine_distances(const UnitRows& a, const UnitRows& b);

/// The distances from the rows of `a` to those of `b`. If precomputed, they are `a` itself.
Pairs distances(const Data& a, const Data& b, const Metric& metric, const Context& context);

/// The distances among the rows of `x`. A row's distance to itself is zero, whatever the metric.
Pairs distances(const Data& x, const Metric& metric, const Context& context);

/// Rows, or their distances, with the metric that goes with them.
struct Measured {
    Data rows;
    Metric metric;
};

/// For work that meets each pair more than once: a function's distances, stored. Past this size
/// (5,792 rows) memory matters more, and the function is asked again.
inline constexpr double most_stored_distances = 1 << 28;

Measured measured_once(const Data& x, const Metric& metric, const Context& context);

/// The width of the rows that a model fitted on `training` can transform.
Index query_width(const Data& training, const Metric& metric);

/// Checks the rows that a metric is to measure. Precomputed distances are checked as they are read.
void check_samples(const Data& x, const Metric& metric, const Context& context,
                   const char* name = "X");

/// Checks new rows, and the training rows too, which a model may have stored or only borrowed.
void check_queries(const Data& training, const Data& queries, const Metric& metric,
                   const Context& context, const char* name = "X");

}  // namespace lowdim::detail
