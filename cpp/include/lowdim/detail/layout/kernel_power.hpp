// From w to t-SNE's similarity q = w^power, in the fastest form that the power has.
#pragma once

#include "lowdim/detail/support/rough_power.hpp"

namespace lowdim::detail {

/// Up to here the cheap power's error is well within that of a tree.
inline constexpr float highest_rough_power = 2;

/// Calls `use(raise)` with a function from w to q.
template <class Use>
void with_power(float power, bool may_be_rough, Use&& use) {
    // Keeps the sums above 0, and the forces from becoming subnormal.
    constexpr float least_logarithm = -40;
    if (power == 1)
        use([](Floats w) { return w; });
    else if (power == 0.5f)
        use([](Floats w) { return sqrt(w); });
    else if (power == 1.5f)
        use([](Floats w) { return w * sqrt(w); });
    else if (may_be_rough && power <= highest_rough_power)
        use([power](Floats w) { return rough_power(w, power); });
    else
        use([power](Floats w) { return exp(max(power * log(w), least_logarithm)); });
}

}  // namespace lowdim::detail
