// The metrics that rise with the Euclidean distance between images of the rows. They so share its
// kernels, its trees and its approximate search.
#pragma once

#include "lowdim/detail/pairwise/pairs.hpp"
#include "lowdim/detail/pairwise/unit_rows.hpp"
#include "lowdim/pairwise.hpp"

namespace lowdim::detail {

inline bool has_euclidean_form(const Metric& metric) {
    using enum MetricKind;
    const MetricKind kind = metric.kind;
    return kind == cosine || kind == correlation || kind == haversine || kind == seuclidean ||
           kind == mahalanobis;
}

class EuclideanForm {
public:
    /// Images are taken about a typical one of the `training` rows, so that an offset costs no
    /// digits.
    EuclideanForm(const Data& training, const Metric& metric, const Context& context);

    /// Only under the cosine and the correlation can a row be marked as zero.
    UnitRows image(const Data& x, const Context& context) const;

    /// From the squared distance between two images, neither of them zero.
    double distance(double squared) const;
    /// The squared distance between images that a radius reaches, rounded up.
    double reach(double radius) const;
    Pairs distances(const UnitRows& a, const UnitRows& b) const;

private:
    Data standardized(const Data& x, const Context& context) const;

    MetricKind kind_;
    Vector centre_, inverse_deviations_;
    Rows whitening_;
};

/// The medians of a sample: unlike the mean, outliers cannot drag them away from the bulk.
Vector typical_row(const Data& x);

/// A squared radius that loses no row to the rounding of a root.
inline double squared_radius(double radius) { return square(radius) * (1 + 4 * epsilon); }

}  // namespace lowdim::detail
