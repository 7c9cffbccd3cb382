// Threaded dense matrix products.
#pragma once

#include "lowdim/detail/dense/tile_product.hpp"
#include "lowdim/detail/support/parallel.hpp"

namespace lowdim::detail {

/// Fewer multiplications than this are done before a second thread has started.
inline constexpr Index least_parallel_work = 500'000;

struct ProductOptions {
    double scale = 1;
    Write write = Write::replace;
    Band band = {};
};

inline constexpr ProductOptions add_product{.write = Write::merge};
inline constexpr ProductOptions subtract_product{.scale = -1, .write = Write::merge};

/// C = scale * A * B, or C += that. Either the rows or the columns of C must be contiguous.
template <class T>
void multiply(View<const T> a, View<const T> b, View<T> c, const Context& context,
              ProductOptions options = {});

void multiply(ConstView a, ConstView b, View<double> c, const Context& context,
              ProductOptions options = {});

/// A * B as a new matrix.
template <class Result = Rows>
Result product(ConstView a, ConstView b, const Context& context) {
    auto c = uninitialized<Result>(a.rows, b.cols);
    multiply(a, b, c, context);
    return c;
}

/// to = from, between any two storage orders.
void copy(ConstView from, View<double> to, const Context& context);

/// A new matrix with the values of `from`.
template <class Result>
Result copy_as(ConstView from, const Context& context) {
    auto to = uninitialized<Result>(from.rows, from.cols);
    copy(from, to, context);
    return to;
}

/// The results of some tasks, added in order.
Rows sum_of(std::vector<Rows> parts, const Context& context);

/// Copies the lower triangle of a square matrix onto the upper one.
void mirror_lower(View<double> a, const Context& context);

}  // namespace lowdim::detail
