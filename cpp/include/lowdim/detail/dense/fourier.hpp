// The discrete Fourier transform of a power-of-two length.
#pragma once

#include <complex>
#include <numbers>

#include "lowdim/detail/support/parallel.hpp"

namespace lowdim::detail {

/// X_f = sum_t x_t exp(-2 pi i f t / n), in Stockham's ordering, which needs no bit reversal.
inline std::vector<std::complex<double>> fourier_transform(std::vector<std::complex<double>> x,
                                                           const Context& context) {
    const Index half = std::ssize(x) / 2;
    std::vector<std::complex<double>> y(x.size());
    for (Index stride = 1; stride <= half; stride *= 2, x.swap(y))
        parallel_ranges(context, half / stride, grain_for(stride), [&](Range groups) {
            for (Index first = groups.begin * stride; first < groups.end * stride;
                 first += stride) {
                const auto turn = std::polar(1.0, -std::numbers::pi * double(first) / double(half));
                for (Index q = 0; q < stride; ++q) {
                    const auto a = x[first + q];
                    const auto b = x[first + q + half];
                    y[2 * first + q] = a + b;
                    y[2 * first + q + stride] = (a - b) * turn;
                }
            }
        });
    return x;
}

}  // namespace lowdim::detail
