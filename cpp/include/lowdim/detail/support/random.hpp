// Random numbers that are the same with every standard library.
#pragma once

#include <cstdint>
#include <numbers>

#include "lowdim/detail/support/memory.hpp"
#include "lowdim/detail/support/parallel.hpp"

namespace lowdim::detail {

/// 2^64 over the golden ratio, whose multiples spread as evenly as any can.
inline constexpr std::uint64_t golden_ratio_bits = 0x9e3779b97f4a7c15;

/// The SplitMix64 finaliser: every input bit affects every output bit.
constexpr std::uint64_t mix_bits(std::uint64_t x) {
    x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9;
    x = (x ^ (x >> 27)) * 0x94d049bb133111eb;
    return x ^ (x >> 31);
}

class Random {
public:
    explicit Random(std::uint64_t seed = 0) : state_(mix_bits(seed)) {}

    /// Uniform in [0, 1).
    double uniform() { return double(mix_bits(state_ += golden_ratio_bits) >> 11) * 0x1p-53; }
    /// Standard normal, by the Box-Muller transform.
    double normal() {
        const double radius = std::sqrt(-2 * std::log(1 - uniform()));
        return radius * std::cos(2 * std::numbers::pi * uniform());
    }
    /// A matrix that is uniform in [-1, 1).
    Rows matrix(Index rows, Index cols, const Context& context = serial()) {
        auto values = uninitialized<Rows>(rows, cols);
        parallel_ranges(context, values.size(), 4 * points_per_task, [&](Range part) {
            Random own = *this;
            own.skip(part.begin);
            for (Index i = part.begin; i < part.end; ++i) values.data()[i] = 2 * own.uniform() - 1;
        });
        skip(values.size());
        return values;
    }

private:
    void skip(Index draws) { state_ += std::uint64_t(draws) * golden_ratio_bits; }

    std::uint64_t state_;
};

/// `count` distinct indices below `n`, ascending, by Floyd's uniform sampling.
std::vector<Index> sample_indices(Index n, Index count, std::uint64_t seed);

}  // namespace lowdim::detail
