// Kernel functions, applied to each tile of dot products or distances while it is in the cache.
#pragma once

#include <optional>

#include "lowdim/pairwise/metrics.hpp"

namespace lowdim {

enum class KernelKind {
    linear,       ///< x.y
    poly,         ///< (gamma x.y + coef0)^degree
    rbf,          ///< exp(-gamma |x - y|^2)
    laplacian,    ///< exp(-gamma |x - y|_1)
    sigmoid,      ///< tanh(gamma x.y + coef0)
    cosine,       ///< x.y / (|x| |y|), and 0 for a zero row
    precomputed,  ///< The input holds the values: entry (i, j) is for row i and training row j.
    custom,
};

struct Kernel {
    KernelKind kind = KernelKind::linear;
    std::optional<double> gamma = {};  ///< By default 1 / the number of columns.
    double degree = 3;
    double coef0 = 1;
    PairFunction function = {};  ///< The values of `custom`.

    /// The same kernel, with the default gamma settled for rows of this width.
    Kernel for_width(Index cols) const {
        return {kind, gamma.value_or(1 / double(cols)), degree, coef0, function};
    }
};

namespace detail {

inline Pairs dot_products(const Data& a, const Data& b) {
    return both_very_sparse(a, b, sparse_for_products)
               ? sparse_dot_products(a, b)
               : accumulated_pairs(a, b, ProductRule<double>());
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
    const Doubles far = (1.0 - e) / (1.0 + e);
    const Doubles s = x * x;
    Doubles series = -1382.0 / 155925;
    for (const double term : {62.0 / 2835, -17.0 / 315, 2.0 / 15, -1.0 / 3, 1.0})
        series = fma(series, s, term);
    return select(abs(x) < near_zero, x * series, select(x < 0.0, 0.0 - far, far));
}

/// exp(-gamma * distance). Values that would be subnormal become zero: they are slow to multiply.
inline Pairs decaying(const Pairs& distance, double gamma) {
    return distance.mapped([gamma](Doubles d) {
        const Doubles exponent = -gamma * d;
        constexpr double lowest = -600;
        return (lowest < exponent) & exp(max(exponent, lowest));
    });
}

}  // namespace detail

/// The kernel between the rows of `a` and those of `b`. If precomputed, it is `a` itself.
inline Pairs kernel_values(const Data& a, const Data& b, const Kernel& kernel,
                           const Context& context) {
    const double gamma = *kernel.for_width(a.cols()).gamma;
    const double coef0 = kernel.coef0;
    require_at_least("gamma", gamma, 0);
    require_at_least("degree", kernel.degree, 0);
    require(std::isfinite(coef0), "coef0 must be finite, not ", coef0);
    const auto affine = [gamma, coef0](Doubles dot) { return fma(dot, gamma, coef0); };
    switch (kernel.kind) {
        case KernelKind::linear:
            return detail::dot_products(a, b);
        case KernelKind::poly:
            return checked(
                detail::raised(detail::dot_products(a, b).mapped(affine), kernel.degree), -infinity,
                "The poly kernel overflows, or takes a fractional degree of a negative number");
        case KernelKind::rbf:
            return detail::decaying(squared_distances(a, b), gamma);
        case KernelKind::laplacian:
            return detail::decaying(distances(a, b, {MetricKind::manhattan}, context), gamma);
        case KernelKind::sigmoid:
            return detail::dot_products(a, b).mapped(
                [affine](Doubles dot) { return detail::tanh(affine(dot)); });
        case KernelKind::cosine: {
            const Data left = unit_rows(a, false, context).rows;
            return detail::dot_products(left, &a == &b ? left : unit_rows(b, false, context).rows);
        }
        case KernelKind::precomputed:
            return stored_pairs(a);
        case KernelKind::custom:
            break;
    }
    return checked(&a == &b ? custom_pairs_among(a, kernel.function, Diagonal::asked)
                            : custom_pairs(a, b, kernel.function),
                   -infinity, "The kernel function must give finite values");
}

/// The kernel among the rows of `x`. A precomputed one is symmetrised.
inline Pairs kernel_values(const Data& x, const Kernel& kernel, const Context& context) {
    if (kernel.kind != KernelKind::precomputed) return kernel_values(x, x, kernel, context);
    return given_kernel(x);
}

/// The kernel matrix of the rows of `x`.
template <class T = double>
Matrix<T> kernel_matrix(const Data& x, const Kernel& kernel = {}, const Context& context = {}) {
    check_samples(x, context);
    return to_matrix<T>(kernel_values(x, kernel, context), true, context.phase("kernel"));
}

/// The kernel matrix between the rows of `x` and the rows of `y`.
template <class T = double>
Matrix<T> kernel_matrix(const Data& x, const Data& y, const Kernel& kernel = {},
                        const Context& context = {}) {
    check_samples(x, context);
    check_rows(y, x.cols(), context, "Y");
    return to_matrix<T>(kernel_values(x, y, kernel, context), false, context.phase("kernel"));
}

}  // namespace lowdim
