// Pairs of dense rows, through the register kernel.
#pragma once

#include "lowdim/detail/pairwise/pairs.hpp"

namespace lowdim::detail {

/// `rule` accumulated over the columns, for each row of `a` with each row of `b`. It must be
/// symmetric in the two.
template <class Rule>
Pairs accumulated_pairs(const Data& a, const Data& b, Rule rule) {
    if (is_better_turned(a, b)) return turned(accumulated_pairs(b, a, rule));
    const auto fill = [a, b, rule](Range r, Range c, View<double> out) {
        Buffer<double> left, right;
        for (Index p = 0; p < ceil_div(a.cols(), block_depth); ++p) {
            const Range depth = piece(p, block_depth, a.cols());
            tile_product(a.block(r, depth, left), b.block(c, depth, right).transposed(), out,
                         p ? Write::merge : Write::replace, rule);
        }
    };
    return {a.rows(), b.rows(), fill, true, 3 * double(a.cols())};
}

}  // namespace lowdim::detail
