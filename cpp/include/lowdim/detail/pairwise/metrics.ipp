// The definitions for metrics.hpp.
#pragma once

#include "lowdim/detail/pairwise/accumulated_pairs.hpp"
#include "lowdim/detail/pairwise/difference_rules.hpp"
#include "lowdim/detail/pairwise/function_pairs.hpp"
#include "lowdim/detail/pairwise/metrics.hpp"
#include "lowdim/detail/pairwise/set_pairs.hpp"
#include "lowdim/detail/support/matching.hpp"

namespace lowdim {
namespace detail {

/// For a rule that adds a term for each column, and none where both rows are zero.
template <class Rule>
Pairs summed_pairs(const Data& a, const Data& b, Rule rule) {
    if (const auto sparse = sparse_partner(a, b)) return sparse_sums(*sparse, b, rule);
    return accumulated_pairs(a, b, rule);
}

inline Pairs largest_differences(const Data& a, const Data& b) {
    return both_very_sparse(a, b, sparse_for_merges) ? merged_pairs(a, b, LargestRule())
                                                     : accumulated_pairs(a, b, LargestRule());
}

inline Pairs minkowski_pairs(const Data& a, const Data& b, PowerRule rule) {
    constexpr double whole_power_cost = 40;
    constexpr double real_power_cost = 300;
    const auto fill = [a, b, rule](Range r, Range c, View<double> out) {
        Buffer<double> left, right;
        const ConstView x = a.block(r, {0, a.cols()}, left);
        const ConstView y = b.block(c, {0, a.cols()}, right);
        Vector gaps;
        for (Index i = 0; i < out.rows; ++i)
            for (Index j = 0; j < out.cols; ++j)
                out(i, j) = rule.distance(x.row(i), y.row(j), x.cols, gaps);
    };
    return {a.rows(), b.rows(), fill, true,
            (rule.whole ? whole_power_cost : real_power_cost) * double(a.cols())};
}

/// Equal rows are at distance 0, also where the formula gives 0 / 0.
inline Pairs bray_curtis_pairs(const Data& a, const Data& b) {
    const Pairs totals = summed_pairs(a, b, AbsoluteSumRule());
    Pairs differences = summed_pairs(a, b, AbsoluteRule());
    differences.cost += totals.cost;
    return differences.then([totals](Range r, Range c, View<double> out) {
        Rows total(r.size(), c.size());
        totals.fill(r, c, total);
        for (Index i = 0; i < out.rows; ++i)
            for (Index j = 0; j < out.cols; ++j) {
                const double difference = out.row(i)[j];
                out.row(i)[j] = difference / (difference > 0 ? total(i, j) : 1);
            }
    });
}

/// A user's distances, checked. Formulas such as 1 - cos can round to just below zero, and those
/// such as Bray-Curtis are 0 / 0 between an empty row and itself, which `are_equal(i, j)` excuses.
template <class AreEqual>
Pairs checked_distances(const Pairs& pairs, AreEqual are_equal) {
    constexpr double rounding_below_zero = 1e-6;
    return pairs.then([are_equal](Range r, Range c, View<double> out) {
        for (Index i = 0; i < out.rows; ++i)
            for (Index j = 0; j < out.cols; ++j) {
                double& value = out(i, j);
                if (value >= 0 && value < infinity) continue;
                require((value < 0 && value >= -rounding_below_zero) ||
                            are_equal(r.begin + i, c.begin + j),
                        "All distances should be positive and finite, so the metric given is not "
                        "valid: the pair (",
                        r.begin + i, ", ", c.begin + j, ") has ", value);
                value = 0;
            }
    });
}

LOWDIM_DEFINE Pairs squared_distances(const Data& a, const Data& b) {
    return summed_pairs(a, b, SquaredRule());
}

LOWDIM_DEFINE Pairs distances(const Data& a, const Data& b, const Metric& metric,
                              const Context& context) {
    switch (const MetricKind kind = metric.resolved()) {
        case MetricKind::euclidean:
            return squared_distances(a, b).mapped([](Doubles x) { return sqrt(x); });
        case MetricKind::sqeuclidean:
            return squared_distances(a, b);
        case MetricKind::manhattan:
            return summed_pairs(a, b, AbsoluteRule());
        case MetricKind::chebyshev:
            return largest_differences(a, b);
        case MetricKind::minkowski:
            return checked(minkowski_pairs(a, b, PowerRule(metric.p)), 0,
                           "The Minkowski distance overflows");
        case MetricKind::cosine:
        case MetricKind::correlation:
        case MetricKind::haversine:
        case MetricKind::seuclidean:
        case MetricKind::mahalanobis: {
            const EuclideanForm form(b, metric, context);
            const UnitRows right = form.image(b, context);
            return form.distances(&a == &b ? right : form.image(a, context), right);
        }
        case MetricKind::braycurtis:
            return checked(bray_curtis_pairs(a, b), 0, opposite_rows);
        case MetricKind::canberra:
            return summed_pairs(a, b, CanberraRule());
        case MetricKind::hamming:
            return summed_pairs(a, b, MismatchRule())
                .mapped([all = double(a.cols())](Doubles count) { return count / all; });
        case MetricKind::jaccard:
        case MetricKind::dice:
        case MetricKind::rogerstanimoto:
        case MetricKind::russellrao:
        case MetricKind::sokalsneath:
        case MetricKind::yule:
            return set_distances(a, b, kind, context);
        case MetricKind::precomputed:
            return given_from(a, b);
        case MetricKind::custom:
            break;
    }
    return checked_distances(custom_pairs(a, b, metric.function),
                             [a, b](Index i, Index j) { return same_row(a, i, b, j); });
}

LOWDIM_DEFINE Pairs distances(const Data& x, const Metric& metric, const Context& context) {
    if (metric.kind == MetricKind::precomputed) return given_among(x);
    if (metric.kind != MetricKind::custom)
        return with_zero_diagonal(distances(x, x, metric, context));
    return checked_distances(metric.whole_blocks
                                 ? with_zero_diagonal(custom_pairs(x, x, metric.function))
                                 : custom_pairs_among(x, metric.function, Diagonal::zero),
                             [](Index, Index) { return false; });
}

LOWDIM_DEFINE void check_samples(const Data& x, const Metric& metric, const Context& context,
                                 const char* name) {
    if (metric.kind == MetricKind::precomputed) return check_shape(x, name);
    if (metric.takes_nan) return check_rows_with_gaps(x, context, name);
    check_samples(x, context, name);
}

LOWDIM_DEFINE void check_queries(const Data& queries, Index cols, const Metric& metric,
                                 const Context& context, const char* name) {
    check_width(queries, cols, name);
    if (metric.kind == MetricKind::precomputed || metric.takes_nan)
        return check_samples(queries, metric, context, name);
    check_rows(queries, cols, context, name);
}

}  // namespace detail

LOWDIM_DEFINE MetricKind Metric::resolved() const {
    using namespace detail;
    if (kind != MetricKind::minkowski) return kind;
    require(p > 0, "p must be greater than 0, not ", p);
    if (p == 1) return MetricKind::manhattan;
    if (p == 2) return MetricKind::euclidean;
    return p == infinity ? MetricKind::chebyshev : kind;
}

template <class T>
Matrix<T> distance_matrix(const Data& x, const Metric& metric, const Context& context) {
    using namespace detail;
    check_samples(x, metric, context);
    return to_matrix<T>(distances(x, metric, context), true, context.phase("distances"));
}

template <class T>
Matrix<T> distance_matrix(const Data& x, const Data& y, const Metric& metric,
                          const Context& context) {
    using namespace detail;
    check_samples(x, metric, context);
    check_queries(y, x.cols(), metric, context, "Y");
    return to_matrix<T>(distances(x, y, metric, context), false, context.phase("distances"));
}

}  // namespace lowdim
