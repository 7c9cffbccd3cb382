// Rows scaled to unit length, which turns cosine and correlation into Euclidean geometry.
#pragma once

#include "lowdim/data.hpp"

namespace lowdim::detail {

struct UnitRows {
    Data rows;
    /// 1 for a row with no direction, which stays zero; 0 for the others.
    Vector is_zero;
};

/// A copy of `x` with rows of unit length, after subtracting each row's mean if `centre`.
UnitRows unit_rows(const Data& x, bool centre, const Context& context);

}  // namespace lowdim::detail
