// The definitions for affine_map.hpp.
#pragma once

#include "lowdim/detail/dense/affine_map.hpp"
#include "lowdim/detail/dense/eigh.hpp"
#include "lowdim/detail/support/columns.hpp"

namespace lowdim::detail {

LOWDIM_DEFINE Rows AffineMap::apply(const Data& y, const Context& context) const {
    require_sound(y.cols() == linear.rows() && shift.size() == linear.cols(), "embedding");
    Rows image = product(y.dense(), linear, context);
    image.rowwise() += shift.transpose();
    return image;
}

LOWDIM_DEFINE AffineMap fit_affine_map(const Data& from, const Data& to, const Context& context) {
    require_sound(to.rows() == from.rows(), "embedding");
    const ColumnSummary source = summarize_columns(from, context, "embedding");
    const ColumnSummary target = summarize_columns(to, context, "embedding");
    // Scaled to one size, an embedding's columns are far from dependent, or else not there at all.
    constexpr double independent = 1e-12;
    const Vector scales = (source.spread.array() > 0).select(source.spread.cwiseInverse(), 0.0);
    const Rows x = (from.dense().rowwise() - source.mean.transpose()) * scales.asDiagonal();
    Rows y = to.dense().rowwise() - target.mean.transpose();
    const Eigenpairs gram =
        symmetric_eigen(product<Columns>(x.transpose(), x, context), x.cols(), context);
    const auto values = gram.values.array();
    const Vector inverses = (values > independent * values[0]).select(values.inverse(), 0.0);
    const Rows along = inverses.asDiagonal() * product(gram.vectors.transpose(),
                                                       product(x.transpose(), y, context), context);
    const Rows weights = product(gram.vectors, along, context);
    multiply(x, weights, y, context, subtract_product);

    // The columns may have been through a few operations in float32, and a shift in their own type.
    constexpr double float_operations = 1e-5;
    constexpr double roundings = 16;
    const double tolerance = float_operations * target.spread.maxCoeff() +
                             roundings * to.rounding() * target.magnitude().maxCoeff();
    AffineMap map{scales.asDiagonal() * weights, target.mean};
    map.shift -= product(source.mean.transpose(), map.linear, context).transpose();
    map.is_exact = y.cwiseAbs().maxCoeff() <= tolerance;
    return map;
}

}  // namespace lowdim::detail
