// Constants of floating point, and small functions of numbers and indices.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <vector>

#include "lowdim/types.hpp"

namespace lowdim::detail {

inline constexpr double epsilon = std::numeric_limits<double>::epsilon();
/// The most that storing a value as a `T` changes it, as a share of the value.
template <class T>
inline constexpr double rounding_of = double(std::numeric_limits<T>::epsilon()) / 2;
/// The least divisor: its inverse, and that times a modest number, are still finite.
inline constexpr double tiny = 1e-300;
/// The same for floats.
inline constexpr double tiny_float = 1e-30;
inline constexpr double infinity = std::numeric_limits<double>::infinity();

constexpr Index ceil_div(Index a, Index b) { return (a + b - 1) / b; }
constexpr Index round_up(Index a, Index multiple) { return ceil_div(a, multiple) * multiple; }

template <class T>
constexpr T square(T x) {
    return x * x;
}

struct SquareRoot {
    double operator()(double x) const { return std::sqrt(x); }
};

/// Of each coefficient. With AVX-512, Eigen 3.4's own are inexact, and wrong at both ends of the
/// range.
template <class Expression>
auto square_roots(const Expression& x) {
    return x.unaryExpr(SquareRoot());
}

/// Equality under which NaN equals NaN.
inline bool same_value(double a, double b) { return a == b || (std::isnan(a) && std::isnan(b)); }

/// Piece number `i` when `n` indices are cut into pieces of `size`.
inline Range piece(Index i, Index size, Index n) {
    return {std::min(n, i * size), std::min(n, (i + 1) * size)};
}

/// 0, 1, ..., n - 1.
inline std::vector<Id> identity_order(Index n) {
    std::vector<Id> order(n);
    std::iota(order.begin(), order.end(), 0);
    return order;
}

/// Where each index stands in `order`.
inline std::vector<Id> inverse_order(const std::vector<Id>& order) {
    std::vector<Id> place(order.size());
    for (Index i = 0; i < std::ssize(order); ++i) place[order[i]] = Id(i);
    return place;
}

}  // namespace lowdim::detail
