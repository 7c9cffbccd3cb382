// How an edited embedding follows from the fitted one, so that new rows can follow it too.
#pragma once

#include "lowdim/data.hpp"

namespace lowdim::detail {

/// y -> y * linear + shift, for rows y.
struct AffineMap {
    Rows linear;
    Vector shift;
    /// Whether it gives the rows that it was fitted to, to within their rounding.
    bool is_exact = false;

    Rows apply(const Data& y, const Context& context) const;
};

/// The map that takes the rows of `from` nearest to those of `to`, in least squares. Any cut,
/// change of scale, rotation or shift of the columns is found exactly.
AffineMap fit_affine_map(const Data& from, const Data& to, const Context& context);

}  // namespace lowdim::detail
