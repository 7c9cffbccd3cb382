// The one rule for what counts as no variance: a scatter that rounding alone could have made.
// It goes column by column, so a huge column hides nothing in the directions that leave it out.
#pragma once

#include "lowdim/detail/support/columns.hpp"

namespace lowdim::detail {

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
    RoundingLevel(const ColumnSummary& columns, Index rows, double unit);

    /// The level of a route that also errs by `level` in every direction.
    RoundingLevel at_least(double level) const;
    RoundingLevel of_columns(const std::vector<Index>& kept) const;

    /// The scatter that rounding can make along a unit vector.
    double along(const Vector& direction) const;

    /// The scatter that it can make in all the directions outside some orthonormal rows.
    double outside(const Rows& components) const;

    /// The smallest scatter of a column that varies.
    double least_column() const { return least_column_; }

private:
    /// Some errors are independent from column to column; others, as from scaling a row, may all
    /// point one way.
    double of_varying_columns(const Vector& direction) const;

    Vector independent_, aligned_, constant_;
    double floor_ = 0;
    double least_column_ = infinity;
};

}  // namespace lowdim::detail
