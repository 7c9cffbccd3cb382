// The definitions for rounding.hpp.
#pragma once

#include "lowdim/detail/axes/rounding.hpp"

namespace lowdim::detail {

LOWDIM_DEFINE RoundingLevel::RoundingLevel(const ColumnSummary& columns, Index rows, double unit)
    : independent_(columns.mean.size()), aligned_(columns.mean.size()) {
    // Values that were computed carry a few roundings, not one.
    constexpr double roundings = 4;
    const double n = double(rows);
    // The largest singular value of n x d independent errors of size 1.
    const double noise_norm = std::sqrt(n) + std::sqrt(double(columns.mean.size()));
    for (Index j = 0; j < columns.mean.size(); ++j) {
        const double size = columns.spread[j] > 0 ? std::abs(columns.mean[j]) : 0;
        const double deviation = columns.deviation[j];
        const double half_spacing = size > 0 ? std::ldexp(unit, std::ilogb(size)) : 0;
        independent_[j] = noise_norm * half_spacing;
        // Centring moves a whole column by the rounding of its mean.
        aligned_[j] =
            std::sqrt(n) * ((roundings * unit + arithmetic_error) * deviation + 2 * epsilon * size);
        if (deviation > 0) least_column_ = std::min(least_column_, n * square(deviation));
    }
    // A direction among constant columns has only what leaks in from the others.
    constant_ = (columns.spread.array() > 0)
                    .select(0.0, Vector::Constant(aligned_.size(), aligned_.norm()));
}

LOWDIM_DEFINE RoundingLevel RoundingLevel::at_least(double level) const {
    RoundingLevel raised = *this;
    raised.floor_ = std::max(floor_, level);
    return raised;
}

LOWDIM_DEFINE RoundingLevel RoundingLevel::of_columns(const std::vector<Index>& kept) const {
    RoundingLevel part = *this;
    part.independent_ = independent_(kept);
    part.aligned_ = aligned_(kept);
    part.constant_ = constant_(kept);
    return part;
}

LOWDIM_DEFINE double RoundingLevel::along(const Vector& direction) const {
    if (aligned_.size() == 0) return floor_;
    return floor_ + of_varying_columns(direction) + direction.cwiseProduct(constant_).squaredNorm();
}

LOWDIM_DEFINE double RoundingLevel::outside(const Rows& components) const {
    const Vector reach =
        square_roots((1 - components.colwise().squaredNorm().array()).max(0.0)).transpose();
    if (!reach.any()) return floor_;
    return floor_ + of_varying_columns(reach.normalized()) +
           reach.cwiseProduct(independent_).squaredNorm() +
           reach.cwiseProduct(aligned_).squaredNorm();
}

LOWDIM_DEFINE double RoundingLevel::of_varying_columns(const Vector& direction) const {
    return direction.cwiseProduct(independent_).squaredNorm() +
           square(direction.cwiseAbs().dot(aligned_));
}

}  // namespace lowdim::detail
