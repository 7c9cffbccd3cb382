// What some directions leave out of the rows.
#pragma once

#include "lowdim/data.hpp"
#include "lowdim/detail/dense/product.hpp"

namespace lowdim::detail {

/// The rows whose residuals one task computes: whole blocks of the product kernel.
inline constexpr Index residual_rows = 48;

/// Calls `visit(rows, coordinates, residuals)` on blocks of the rows of `x` less `shift`, and adds
/// up what it returns. One pass leaves eps times what it removed, and a second takes that too.
template <class Visit>
double sum_over_residuals(const Data& x, const Vector& shift, const Rows& directions, int passes,
                          const Context& context, Visit&& visit) {
    const PackedFactor<double> down(directions.transpose());
    const PackedFactor<double> up(directions);
    return parallel_sum(context, x.rows(), residual_rows, [&](Range rows) {
        auto tile = uninitialized<Rows>(rows.size(), x.cols());
        Rows y(rows.size(), directions.rows());
        x.read(rows, Range{0, x.cols()}, View<double>(tile), shift.data());
        for (int pass = 0; pass < passes; ++pass) {
            down.multiply(tile, y);
            up.multiply(y, tile, Write::merge, {-1});
        }
        return visit(rows, y, tile);
    });
}

/// The scatter of the rows of `x` about `shift` that lies outside the orthonormal `directions`.
inline double scatter_outside(const Data& x, const Vector& shift, const Rows& directions,
                              const Context& context) {
    return sum_over_residuals(
        x, shift, directions, 2, context,
        [](Range, const Rows&, const Rows& residuals) { return residuals.squaredNorm(); });
}

}  // namespace lowdim::detail
