// Distances that the caller has computed, read as people really have them: with any diagonal, with
// rounding below zero, and with one triangle left empty.
#pragma once

#include "lowdim/detail/dense/symmetry.hpp"
#include "lowdim/detail/pairwise/pairs.hpp"

namespace lowdim::detail {

/// The error that given distances may have, as a share of a typical one. They have often been
/// through float32, whatever their type now, and through a formula that cancels.
inline constexpr double distance_rounding = 1e-4;

/// What NaN stands for.
enum class Gaps { refused, missing };

/// The median of the positive `values`, or 0. Stand-ins for "far away" leave it as it is.
double typical_value(std::vector<double> values);

/// The typical value of some evenly spaced rows, outside the diagonal if the matrix is square.
double typical_value(const Pairs& pairs);

/// Makes the entries of one matrix of distances clean.
class DistanceCleaner {
public:
    DistanceCleaner(double typical, Gaps gaps, const char* name)
        : typical_(typical), gaps_(gaps), name_(name) {}

    LOWDIM_INLINE double operator()(double value, Index row, Index col) const {
        return value >= 0 && value <= largest_value ? value : mended(value, row, col);
    }

    /// The one value for a pair. A square root magnifies rounding near zero, so squares are
    /// compared.
    double symmetrized(double a, double b, Index row, Index col) const {
        if (same_value(a, b)) return a;
        const double tolerance =
            2 * distance_rounding * square(std::max({a, b, typical_})) / (a + b);
        return symmetric_mean(a, b, tolerance, name_, row, col);
    }

    void require_squarable() const {
        require(typical_ == 0 || typical_ > smallest_difference, "Input ", name_,
                " has values too small to square (below 1e-140); rescale it");
    }

private:
    double mended(double value, Index row, Index col) const {
        if (std::isnan(value) && gaps_ == Gaps::missing) return value;
        require_finite(value, name_, row, col);
        require(value < 0, "Input ", name_,
                " has values too large to square (above 1e140), as in row ", row, ", column ", col,
                "; rescale it");
        require(value >= -distance_rounding * typical_,
                "Negative values in data: distances must be positive or zero, but ", name_, "[",
                row, ", ", col, "] is ", value);
        return 0;
    }

    double typical_;
    Gaps gaps_;
    const char* name_;
};

/// A given kernel, made symmetric: by mirroring if one triangle is empty, and else by averaging.
Pairs given_kernel(const Data& values);

/// The given distances among some rows. Each row speaks for itself: they need not be symmetric.
Pairs given_among(const Data& values, Gaps gaps = Gaps::refused, const char* name = "X");

/// The given distances from new rows to those of `training`.
Pairs given_from(const Data& values, const Data& training, Gaps gaps = Gaps::refused);

/// As `given_among`, but they must be symmetric to within their rounding, and are made so.
Pairs given_symmetric(const Data& values, Gaps gaps, const char* name);

/// A sparse matrix of distances among some rows, with a triangle that is absent taken from the
/// other.
Data graph_with_both_triangles(const Data& values, const Context& context);

/// The cleaner for the stored entries of a sparse matrix of distances.
DistanceCleaner graph_cleaner(SparseView graph);

}  // namespace lowdim::detail
