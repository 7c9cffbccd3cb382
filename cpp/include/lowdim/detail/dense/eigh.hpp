// The dense symmetric eigensolver.
#pragma once

#include "lowdim/detail/dense/product.hpp"
#include "lowdim/linalg.hpp"

namespace lowdim::detail {

/// Given all the eigenvalues, says how many of the leading eigenvectors to compute.
using VectorCount = std::function<Index(const Vector&)>;

/// The power of two that brings `magnitude` into [1, 2). Multiplying by it rounds nothing.
inline double normalizing_scale(double magnitude) {
    constexpr int lowest_exponent = std::numeric_limits<double>::min_exponent - 1;
    return magnitude > 0 ? std::ldexp(1.0, -std::max(std::ilogb(magnitude), lowest_exponent)) : 1.0;
}

/// -1 if the largest entry of `x` is negative, else 1. Of entries equal to within rounding, the
/// first decides, so that symmetric data gets the same signs from every solver.
double leading_sign(ConstView x);

/// Makes the largest entry of each column positive: the sign convention of every method.
void fix_signs(View<double> vectors, const Context& context = serial());

/// Bytes that `symmetric_eigen` needs at its peak, its argument included.
inline double symmetric_eigen_bytes(Index n, Index k) {
    return 8 * double(n) * (2.5 * double(n) + 2.5 * double(k));
}

/// Its time, in the floating-point operations that a matrix product does in as long.
/// The factors are rough, and only steer the choice of a route.
inline double symmetric_eigen_cost(Index n, Index k) {
    return square(double(n)) * (3.5 * double(n) + 3 * double(k) + 1500);
}

/// All the eigenvalues of the matrix whose lower triangle is in `a`, and as many of the leading
/// eigenvectors as `count` asks for when it has seen them.
Eigenpairs symmetric_eigen(Columns a, const VectorCount& count, const Context& context);

/// The `k` largest eigenpairs of the matrix whose lower triangle is in `a`.
Eigenpairs symmetric_eigen(Columns a, Index k, const Context& context);

}  // namespace lowdim::detail
