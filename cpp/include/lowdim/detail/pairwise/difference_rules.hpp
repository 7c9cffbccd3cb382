// The register kernel's rules for the sums and the maximum of differences.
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
struct LargestRule {
    static constexpr double neutral = 0;
    LOWDIM_INLINE Doubles step(Doubles sum, Doubles a, Doubles b) const {
        return max(sum, abs(a - b));
    }
    LOWDIM_INLINE Doubles merge(Doubles c, Doubles sum) const { return max(c, sum); }
};

}  // namespace lowdim::detail
