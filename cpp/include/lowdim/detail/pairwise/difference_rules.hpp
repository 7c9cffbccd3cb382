// The register kernel's rules for the metrics that go column by column.
#pragma once

#include "lowdim/detail/support/simd.hpp"

namespace lowdim::detail {

struct SumRule {
    static constexpr double neutral = 0;
    LOWDIM_INLINE Doubles merge(Doubles c, Doubles sum) const { return c + sum; }
};
struct SquaredRule : SumRule {
    LOWDIM_INLINE Doubles step(Doubles sum, Doubles a, Doubles b) const {
        return fma(a - b, a - b, sum);
    }
};
struct AbsoluteRule : SumRule {
    LOWDIM_INLINE Doubles step(Doubles sum, Doubles a, Doubles b) const { return sum + abs(a - b); }
};
/// The denominator of the Bray-Curtis distance.
struct AbsoluteSumRule : SumRule {
    LOWDIM_INLINE Doubles step(Doubles sum, Doubles a, Doubles b) const { return sum + abs(a + b); }
};

struct CanberraRule : SumRule {
    LOWDIM_INLINE Doubles step(Doubles sum, Doubles a, Doubles b) const {
        const Doubles size = abs(a) + abs(b);
        return sum + ((0.0 < size) & (abs(a - b) / size));
    }
};

struct MismatchRule : SumRule {
    LOWDIM_INLINE Doubles step(Doubles sum, Doubles a, Doubles b) const {
        return sum + ((0.0 < abs(a - b)) & 1.0);
    }
};

/// The sum of |a - b|^p, which can overflow and underflow.
struct PowerRule : SumRule {
    explicit PowerRule(double exponent)
        : p(exponent), whole(p == std::floor(p) && p <= highest_whole_power ? int(p) : 0) {}

    LOWDIM_INLINE Doubles power(Doubles x) const {
        return whole ? whole_power(x, whole) : (0.0 < x) & exp(p * log(x));
    }
    LOWDIM_INLINE Doubles step(Doubles sum, Doubles a, Doubles b) const {
        return sum + power(abs(a - b));
    }

    /// The Minkowski distance, which is kept in range by scaling with the largest difference.
    double distance(const double* a, const double* b, Index cols, Vector& gaps) const {
        if (gaps.size() == 0) gaps.setZero(round_up(cols, Doubles::size));
        for (Index c = 0; c < cols; ++c) gaps[c] = std::abs(a[c] - b[c]);
        const double largest = gaps.maxCoeff();
        if (largest == 0) return 0;
        Doubles sum = 0.0;
        for (Index c = 0; c < gaps.size(); c += Doubles::size)
            sum += power(Doubles::load(&gaps[c]) / largest);
        return largest * std::pow(sum.sum(), 1 / p);
    }

    double p;
    int whole;
};

struct LargestRule {
    static constexpr double neutral = 0;
    LOWDIM_INLINE Doubles step(Doubles sum, Doubles a, Doubles b) const {
        return max(sum, abs(a - b));
    }
    LOWDIM_INLINE Doubles merge(Doubles c, Doubles sum) const { return max(c, sum); }
};

}  // namespace lowdim::detail
