// One pass over the data that checks its values and summarises its columns.
#pragma once

#include "lowdim/data.hpp"
#include "lowdim/detail/support/parallel.hpp"

namespace lowdim::detail {

/// Values are squared and summed, which must neither overflow nor underflow.
inline constexpr double largest_value = 1e140;
inline constexpr double smallest_difference = 1e-140;

void require_finite(double value, const char* name, Index row, Index column);

void check_shape(const Data& x, const char* name);

void check_width(const Data& x, Index cols, const char* name);

struct ColumnSummary {
    Vector mean;
    /// The largest distance of a column's values from its first. Zero for a constant column.
    Vector spread;
    /// The standard deviation, over n, to a few digits.
    Vector deviation;
    /// What rounding has left out of `mean`.
    Vector mean_remainder = {};

    /// A bound on the absolute values in each column.
    Vector magnitude() const { return mean.cwiseAbs() + 2 * spread; }
    /// A bound on how far any value is from its column's entry of `centre`.
    double magnitude_about(const Vector& centre) const {
        return ((mean - centre).cwiseAbs() + 2 * spread).maxCoeff();
    }
};

/// The runs of consecutive positions where `weights` is not zero.
std::vector<Range> nonzero_runs(const Vector& weights);

/// The indices in `runs`, in order.
std::vector<Index> indices_in(std::span<const Range> runs);

/// Summarises the columns. Throws if the data is empty or holds NaN or infinity.
ColumnSummary summarize_columns(const Data& x, const Context& context, const char* name = "X");

/// Checks rows to transform: finite, as wide as the model, and small enough to be squared.
void check_rows(const Data& x, Index cols, const Context& context, const char* name = "X");

void require_shape(const Data& x, Index rows, Index cols, const char* name);

/// Checks rows to fit, and summarises them. Their differences must survive being squared too.
ColumnSummary check_samples(const Data& x, const Context& context, const char* name = "X");

/// Replaces each NaN by the mean of the rest of its column, or by 0 if it has none.
void fill_gaps(View<double> values);

/// As `check_rows`, for rows in which NaN is a gap.
void check_rows_with_gaps(const Data& x, const Context& context, const char* name);

}  // namespace lowdim::detail
