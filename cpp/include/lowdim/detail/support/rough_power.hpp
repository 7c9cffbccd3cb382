// A cheap power, for forces that are sampled anyway.
#pragma once

#include "lowdim/detail/support/simd.hpp"

namespace lowdim::detail {

/// The bits of each float, read as an integer and rounded to a float.
template <class Packet>
LOWDIM_INLINE Packet bits_as_number(Packet x) {
    using Integers = typename Eigen::internal::unpacket_traits<Packet>::integer_packet;
    return Eigen::internal::pcast<Integers, Packet>(Eigen::internal::preinterpret<Integers>(x));
}

/// The reverse.
template <class Packet>
LOWDIM_INLINE Packet number_as_bits(Packet x) {
    using Integers = typename Eigen::internal::unpacket_traits<Packet>::integer_packet;
    return Eigen::internal::preinterpret<Packet>(Eigen::internal::pcast<Packet, Integers>(x));
}

/// x^p to about three digits, for positive x. It goes no further than 2^-60 and 2^60.
/// A float's bits, read as an integer, are its logarithm but for a bow between powers of two.
template <std::same_as<float> T>
LOWDIM_INLINE Vec<T> rough_power(Vec<T> x, T p) {
    if constexpr (Vec<T>::size == 1) {
        return std::clamp(std::pow(x.first(), p), 0x1p-60f, 0x1p60f);
    } else {
        using V = Vec<T>;
        const V bits = V::of(bits_as_number(x.packet));
        constexpr float fraction_bits = 2 - 0x1p-23f;  // all set, under the exponent of 1
        const V f = ((x & fraction_bits) | 1.0f) - 1.0f;
        const V bow = (f - f * f) * fma(f, -0.15638f, 0.42286f);
        const V y = min(max(p * (fma(bits, 0x1p-23f, -127.0f) + bow), -60.0f), 60.0f);
        const V g = y - V::of(Eigen::internal::pfloor(y.packet));
        const V sag = (g - g * g) * fma(g, -0.07825f, -0.30411f);
        return V::of(number_as_bits(fma(y + sag, 0x1p23f, 127 * 0x1p23f).packet));
    }
}

}  // namespace lowdim::detail
