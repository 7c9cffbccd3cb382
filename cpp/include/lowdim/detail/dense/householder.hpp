// Householder reflectors H = I - tau v v^T, applied in blocks, and the QR factorisation.
#pragma once

#include "lowdim/detail/dense/product.hpp"

namespace lowdim::detail {

/// Turns x into the reflector that maps it onto its first axis: x[0] becomes the image and the rest
/// becomes v, whose first entry is an implied 1. Returns tau.
double make_reflector(Eigen::Ref<Vector> x);

/// Z = Q Z for the product Q of all the reflectors below `stored`'s diagonal.
void apply_reflectors(ConstView stored, const Vector& tau, View<double> z, const Context& context);

/// A = Q R, for A with at least as many rows as columns.
class Qr {
public:
    Qr(Columns a, const Context& context);

    /// The square upper triangular factor.
    Columns r() const;

    /// Q times `top` extended with rows of zeros.
    Columns q_times(const Columns& top, const Context& context) const;

private:
    /// Halving the panel leaves all but a sliver of the work to matrix products.
    void factorize(Range cols, const Context& context);

    Columns factors_;
    Vector tau_;
};

/// Gram-Schmidt's result, column by column, but orthonormal even where columns are dependent.
Columns orthonormalized(Columns a, const Context& context);

}  // namespace lowdim::detail
