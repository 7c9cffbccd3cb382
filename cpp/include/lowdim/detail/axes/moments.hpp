// Joining the means and the sums of squares of two groups of rows (Chan, Golub and LeVeque).
#pragma once

#include "lowdim/detail/support/numbers.hpp"

namespace lowdim::detail {

/// Adds the `count`, the `mean` with its `mean_remainder`, and the centred `squares` of `more` to
/// those of `moments`. Returns g, where g g^T is the scatter between their means.
template <class Moments>
auto join_moments(Moments& moments, const Moments& more) {
    using Values = decltype(moments.mean);
    const double share = double(more.count) / double(moments.count + more.count);
    const Values gap = (more.mean - moments.mean) + (more.mean_remainder - moments.mean_remainder);
    Values between = std::sqrt(double(moments.count) * share) * gap;
    const Values step = share * gap + moments.mean_remainder;
    const Values moved = moments.mean + step;
    moments.mean_remainder = step - (moved - moments.mean);
    moments.mean = moved;
    moments.squares += more.squares + between.cwiseAbs2();
    moments.count += more.count;
    return between;
}

}  // namespace lowdim::detail
