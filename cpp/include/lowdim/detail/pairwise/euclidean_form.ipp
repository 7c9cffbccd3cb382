// The definitions for euclidean_form.hpp.
#pragma once

#include "lowdim/detail/axes/projection.hpp"
#include "lowdim/detail/dense/cholesky.hpp"
#include "lowdim/detail/pairwise/euclidean_form.hpp"
#include "lowdim/detail/pairwise/metrics.hpp"
#include "lowdim/detail/support/random.hpp"

namespace lowdim::detail {

LOWDIM_DEFINE Vector typical_row(const Data& x) {
    constexpr Index sample_size = 63;
    Columns sample =
        x.select_rows(sample_indices(x.rows(), std::min(sample_size, x.rows()), 0)).dense();
    const Index count = sample.rows();
    for (auto column : sample.colwise())
        std::nth_element(column.data(), column.data() + count / 2, column.data() + count);
    return sample.row(count / 2);
}

/// W with W W^T equal to the symmetric part of the `inverse_covariance`, which is all that counts.
inline Rows whitening_for(const Data& inverse_covariance, const Context& context) {
    // As much as an inverse that was computed in float32 can be off.
    constexpr double tolerance = 1e-4;
    check_rows(inverse_covariance, inverse_covariance.cols(), context, "VI");
    Rows rest = inverse_covariance.dense();
    rest = (rest + rest.transpose()).eval() / 2;
    const double size = rest.cwiseAbs().maxCoeff();
    const Rows factor = pivoted_cholesky(rest, context);
    multiply(factor.transpose(), factor, rest, context, subtract_product);
    require(
        rest.cwiseAbs().maxCoeff() <= tolerance * size,
        "VI must be positive semi-definite. For a singular covariance, take its pseudo-inverse");
    if (factor.rows() == 0) return Rows::Zero(rest.rows(), 1);
    return factor.transpose();
}

inline Data points_on_sphere(const Data& x, const Context& context) {
    auto points = uninitialized<Rows>(x.rows(), 3);
    parallel_ranges<Buffer<double>>(
        context, x.rows(), points_per_task, [&](Range rows, Buffer<double>& scratch) {
            for (Index i = rows.begin; i < rows.end; ++i) {
                const double* const angles = x.row(i, scratch);
                points(i, 0) = std::cos(angles[0]) * std::cos(angles[1]);
                points(i, 1) = std::cos(angles[0]) * std::sin(angles[1]);
                points(i, 2) = std::sin(angles[0]);
            }
        });
    return Data::owning(std::move(points));
}

LOWDIM_DEFINE EuclideanForm::EuclideanForm(const Data& training, const Metric& metric,
                                           const Context& context)
    : kind_(metric.kind) {
    const Index d = training.cols();
    require(kind_ != MetricKind::haversine || d == 2,
            "Haversine distance only valid in 2 dimensions, latitude and longitude, but X has ", d);
    if (kind_ != MetricKind::seuclidean && kind_ != MetricKind::mahalanobis) return;
    const Data scales = metric.scales ? Data(*metric.scales) : Data();
    centre_ = typical_row(training);
    if (kind_ == MetricKind::mahalanobis) {
        require(scales.rows() == d && scales.cols() == d, "VI must be ", d, " x ", d, ", not ",
                scales.rows(), " x ", scales.cols());
        whitening_ = whitening_for(scales, context);
        return;
    }
    require(scales.rows() == 1 && scales.cols() == d, "V must have one variance for each of the ",
            d, " columns");
    const Vector variances = scales.dense().transpose();
    require((variances.array() > 0).all(),
            "the variances in V must be above 0; an infinite one leaves its column out");
    inverse_deviations_ = square_roots(variances).cwiseInverse();
}

LOWDIM_DEFINE Data EuclideanForm::standardized(const Data& x, const Context& context) const {
    auto rows = uninitialized<Rows>(x.rows(), x.cols());
    parallel_ranges(context, x.rows(), grain_for(x.cols()), [&](Range part) {
        x.read(part, Range{0, x.cols()}, View<double>(rows).row_range(part), centre_.data());
        for (Index i = part.begin; i < part.end; ++i)
            for (Index j = 0; j < x.cols(); ++j) rows(i, j) *= inverse_deviations_[j];
    });
    return Data::owning(std::move(rows));
}

LOWDIM_DEFINE UnitRows EuclideanForm::image(const Data& x, const Context& context) const {
    if (kind_ == MetricKind::cosine || kind_ == MetricKind::correlation)
        return unit_rows(x, kind_ == MetricKind::correlation, context);
    Data rows;
    if (kind_ == MetricKind::haversine) {
        rows = points_on_sphere(x, context);
    } else if (kind_ == MetricKind::seuclidean) {
        rows = standardized(x, context);
    } else {
        // Only dense rows are centred before they are multiplied.
        const Data dense = x.sparse() ? Data::owning(x.dense()) : x;
        rows = Data::owning(project<double>(dense, centre_, whitening_, context));
    }
    check_rows(rows, rows.cols(), context, "X, under the metric's scales,");
    return {rows, Vector::Zero(x.rows())};
}

/// For unit vectors, 1 - cos = |a - b|^2 / 2 and sin(angle / 2) = |a - b| / 2. Both stay accurate
/// at small angles.
LOWDIM_DEFINE double EuclideanForm::distance(double squared) const {
    if (kind_ == MetricKind::cosine || kind_ == MetricKind::correlation) return squared / 2;
    if (kind_ == MetricKind::haversine) return 2 * std::asin(std::min(std::sqrt(squared) / 2, 1.0));
    return std::sqrt(squared);
}

LOWDIM_DEFINE double EuclideanForm::reach(double radius) const {
    if (kind_ == MetricKind::cosine || kind_ == MetricKind::correlation) return 2 * radius;
    if (kind_ != MetricKind::haversine) return squared_radius(radius);
    if (radius >= std::numbers::pi) return infinity;
    return squared_radius(2 * std::sin(radius / 2) * (1 + 4 * epsilon));
}

LOWDIM_DEFINE Pairs EuclideanForm::distances(const UnitRows& a, const UnitRows& b) const {
    const Pairs squared = squared_distances(a.rows, b.rows);
    if (kind_ == MetricKind::seuclidean || kind_ == MetricKind::mahalanobis)
        return squared.mapped([](Doubles x) { return sqrt(x); });
    if (kind_ == MetricKind::haversine)
        return squared.then([form = *this](Range, Range, View<double> out) {
            for (Index i = 0; i < out.rows; ++i)
                for (Index j = 0; j < out.cols; ++j) out(i, j) = form.distance(out(i, j));
        });
    return squared.then([left = a.is_zero, right = b.is_zero](Range r, Range c, View<double> out) {
        for (Index i = 0; i < out.rows; ++i)
            for (Index j = 0; j < out.cols; ++j)
                out(i, j) = left[r.begin + i] + right[c.begin + j] > 0 ? 1 : out(i, j) / 2;
    });
}

}  // namespace lowdim::detail
