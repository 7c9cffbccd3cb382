// The definitions for kernels.hpp.
#pragma once

#include "lowdim/detail/pairwise/accumulated_pairs.hpp"
#include "lowdim/detail/pairwise/function_pairs.hpp"
#include "lowdim/detail/pairwise/kernels.hpp"
#include "lowdim/detail/pairwise/metrics.hpp"
#include "lowdim/detail/pairwise/sparse_pairs.hpp"

namespace lowdim {
namespace detail {

inline Pairs dot_products(const Data& a, const Data& b) {
    const auto add = [](double sum, double x, double y) { return multiply_add(x, y, sum); };
    if (const auto sparse = sparse_partner(a, b)) return shared_sums(*sparse, b, add);
    return accumulated_pairs(a, b, ProductRule<double>());
}

inline Pairs raised(const Pairs& base, double degree) {
    if (degree != std::floor(degree) || degree > highest_whole_power)
        return base.then([degree](Range, Range, View<double> out) {
            out.map() = out.map().unaryExpr([degree](double x) { return std::pow(x, degree); });
        });
    return base.mapped([whole = int(degree)](Doubles x) { return whole_power(x, whole); });
}

/// (1 - e) / (1 + e) with e = exp(-2|x|); near zero, where that cancels, the Taylor series.
LOWDIM_INLINE Doubles tanh(Doubles x) {
    // From the first on, tanh rounds to 1. Below the second, the series is exact to rounding.
    constexpr double saturated = 20;
    constexpr double near_zero = 0.06;
    const Doubles e = exp(-2.0 * min(abs(x), saturated));
    const Doubles ratio = (1.0 - e) / (1.0 + e);
    const Doubles s = x * x;
    Doubles series = -1382.0 / 155925;
    for (const double term : {62.0 / 2835, -17.0 / 315, 2.0 / 15, -1.0 / 3, 1.0})
        series = fma(series, s, term);
    return select(abs(x) < near_zero, x * series, select(x < 0.0, 0.0 - ratio, ratio));
}

/// exp(-gamma * distance). Values that would be subnormal become zero: they are slow to multiply.
inline Pairs decaying(const Pairs& distance, double gamma) {
    return distance.mapped([gamma](Doubles d) {
        const Doubles exponent = -gamma * d;
        constexpr double lowest = -600;
        return (lowest < exponent) & exp(max(exponent, lowest));
    });
}

LOWDIM_DEFINE Pairs kernel_values(const Data& a, const Data& b, const Kernel& kernel,
                                  const Context& context) {
    const double gamma = *kernel.for_width(a.cols()).gamma;
    const double coef0 = kernel.coef0;
    require_at_least("gamma", gamma, 0);
    require_at_least("degree", kernel.degree, 0);
    require(std::isfinite(coef0), "coef0 must be finite, not ", coef0);
    const auto affine = [gamma, coef0](Doubles dot) { return fma(dot, gamma, coef0); };
    switch (kernel.kind) {
        case KernelKind::linear:
            return dot_products(a, b);
        case KernelKind::poly:
            return checked(
                raised(dot_products(a, b).mapped(affine), kernel.degree), -infinity,
                "The poly kernel overflows, or takes a fractional degree of a negative number");
        case KernelKind::rbf:
            return decaying(squared_distances(a, b), gamma);
        case KernelKind::laplacian:
            return decaying(distances(a, b, {MetricKind::manhattan}, context), gamma);
        case KernelKind::sigmoid:
            return dot_products(a, b).mapped([affine](Doubles dot) { return tanh(affine(dot)); });
        case KernelKind::cosine: {
            const Data left = unit_rows(a, false, context).rows;
            return dot_products(left, &a == &b ? left : unit_rows(b, false, context).rows);
        }
        case KernelKind::precomputed:
            return stored_pairs(a);
        case KernelKind::custom:
            break;
    }
    return checked(&a == &b && !kernel.whole_blocks
                       ? custom_pairs_among(a, kernel.function, Diagonal::asked)
                       : custom_pairs(a, b, kernel.function),
                   -infinity, "The kernel function must give finite values");
}

LOWDIM_DEFINE Pairs kernel_values(const Data& x, const Kernel& kernel, const Context& context) {
    if (kernel.kind != KernelKind::precomputed) return kernel_values(x, x, kernel, context);
    return given_kernel(x);
}

}  // namespace detail

template <class T>
Matrix<T> kernel_matrix(const Data& x, const Kernel& kernel, const Context& context) {
    using namespace detail;
    check_samples(x, context);
    return to_matrix<T>(kernel_values(x, kernel, context), true, context.phase("kernel"));
}

template <class T>
Matrix<T> kernel_matrix(const Data& x, const Data& y, const Kernel& kernel,
                        const Context& context) {
    using namespace detail;
    check_samples(x, context);
    check_rows(y, x.cols(), context, "Y");
    return to_matrix<T>(kernel_values(x, y, kernel, context), false, context.phase("kernel"));
}

}  // namespace lowdim
