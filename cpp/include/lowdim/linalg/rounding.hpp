// The one rule for what counts as no variance: a scatter that rounding alone could have made.
// It goes column by column, so a huge column hides nothing in the directions that leave it out.
#pragma once

#include "lowdim/support/columns.hpp"

namespace lowdim {

/// Squaring gives each eigenvalue an error of eps times the largest. Down to this share of the
/// largest, nine digits are left.
inline constexpr double trusted_when_squared = 1e-7;
/// A column whose scatter is below this share of the largest eigenvalue keeps fewer than seven
/// digits even where nothing is squared, unless the route treats each column on its own scale.
inline constexpr double dwarfed_share = 1e-18;
/// The relative error of a product or a factorisation in double, with a margin.
inline constexpr double arithmetic_error = 16 * epsilon;

class RoundingLevel {
public:
    /// The same level in every direction.
    explicit RoundingLevel(double level = 0) : floor_(level) {}

    /// For `rows` rows whose values have the relative rounding `unit`.
    RoundingLevel(const ColumnSummary& columns, Index rows, double unit)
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
            aligned_[j] = std::sqrt(n) *
                          ((roundings * unit + arithmetic_error) * deviation + 2 * epsilon * size);
            if (deviation > 0) least_column_ = std::min(least_column_, n * square(deviation));
        }
        // A direction among constant columns has only what leaks in from the others.
        constant_ = (columns.spread.array() > 0)
                        .select(0.0, Vector::Constant(aligned_.size(), aligned_.norm()));
    }

    /// The level of a route that also errs by `level` in every direction.
    RoundingLevel at_least(double level) const {
        RoundingLevel raised = *this;
        raised.floor_ = std::max(floor_, level);
        return raised;
    }
    RoundingLevel of_columns(const std::vector<Index>& kept) const {
        RoundingLevel part = *this;
        part.independent_ = independent_(kept);
        part.aligned_ = aligned_(kept);
        part.constant_ = constant_(kept);
        return part;
    }

    /// The scatter that rounding can make along a unit vector.
    double along(const Vector& direction) const {
        if (aligned_.size() == 0) return floor_;
        return floor_ + of_varying_columns(direction) +
               direction.cwiseProduct(constant_).squaredNorm();
    }

    /// The scatter that it can make in all the directions outside some orthonormal rows.
    double outside(const Rows& components) const {
        const Vector reach =
            (1 - components.colwise().squaredNorm().array()).max(0.0).sqrt().transpose();
        if (!reach.any()) return floor_;
        return floor_ + of_varying_columns(reach.normalized()) +
               reach.cwiseProduct(independent_).squaredNorm() +
               reach.cwiseProduct(aligned_).squaredNorm();
    }

    /// The smallest scatter of a column that varies.
    double least_column() const { return least_column_; }

private:
    /// Some errors are independent from column to column; others, as from scaling a row, may all
    /// point one way.
    double of_varying_columns(const Vector& direction) const {
        return direction.cwiseProduct(independent_).squaredNorm() +
               square(direction.cwiseAbs().dot(aligned_));
    }

    Vector independent_, aligned_, constant_;
    double floor_ = 0;
    double least_column_ = infinity;
};

}  // namespace lowdim
