// The widest vector of the target instruction set, over Eigen's packets. All explicit vector code
// goes through this file, so that one kernel serves SSE2, AVX2, AVX-512 and NEON.
#pragma once

#include <bit>

#include "lowdim/detail/support/numbers.hpp"

#define LOWDIM_INLINE EIGEN_ALWAYS_INLINE

// Loops over a block of registers must be unrolled at any optimisation level.
#if defined(__clang__)
#define LOWDIM_UNROLL _Pragma("unroll")
#elif defined(__GNUC__)
#define LOWDIM_UNROLL _Pragma("GCC unroll 16")
#else
#define LOWDIM_UNROLL
#endif

// The NEON of 32-bit Arm has no doubles, and half the registers.
#if defined(EIGEN_VECTORIZE_NEON) && EIGEN_ARCH_ARM64
#define LOWDIM_NEON
#endif

namespace lowdim::detail {

#if defined(EIGEN_VECTORIZE_AVX512) || defined(LOWDIM_NEON)
inline constexpr bool has_32_registers = true;
#else
inline constexpr bool has_32_registers = false;
#endif

/// The widest vector whose size divides `Span`. One that is narrower than the machine's has only
/// whole loads and stores, and arithmetic.
template <class T, int Span = Eigen::internal::packet_traits<T>::size>
struct Vec {
    using Packet = typename Eigen::internal::find_best_packet<T, Span>::type;
    static constexpr int size = Eigen::internal::unpacket_traits<Packet>::size;
    using Bits = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;
    Packet packet;

    Vec() = default;
    LOWDIM_INLINE Vec(T value) : packet(Eigen::internal::pset1<Packet>(value)) {}

    static LOWDIM_INLINE Vec of(Packet p) {
        Vec v;
        v.packet = p;
        return v;
    }
    static LOWDIM_INLINE Vec load(const T* from) {
        return of(Eigen::internal::ploadu<Packet>(from));
    }
    /// first, first + 1, first + 2, ...
    static LOWDIM_INLINE Vec ramp(T first) { return of(Eigen::internal::plset<Packet>(first)); }
    LOWDIM_INLINE void store(T* to) const { Eigen::internal::pstoreu(to, packet); }

    /// Only the first `count` lanes touch the memory. The others load as zero.
    static LOWDIM_INLINE Vec load_first(const T* from, Index count) {
#ifdef EIGEN_VECTORIZE_AVX512
        if constexpr (std::is_same_v<T, float>)
            return of(_mm512_maskz_loadu_ps(__mmask16((1u << count) - 1), from));
        else
            return of(_mm512_maskz_loadu_pd(__mmask8((1u << count) - 1), from));
#else
        if (count == size) return load(from);
        T lanes[size];
        for (int l = 0; l < size; ++l) lanes[l] = l < count ? from[l] : 0;
        return load(lanes);
#endif
    }
    LOWDIM_INLINE void store_first(T* to, Index count) const {
#ifdef EIGEN_VECTORIZE_AVX512
        if constexpr (std::is_same_v<T, float>)
            _mm512_mask_storeu_ps(to, __mmask16((1u << count) - 1), packet);
        else
            _mm512_mask_storeu_pd(to, __mmask8((1u << count) - 1), packet);
#else
        if (count == size) return store(to);
        T lanes[size];
        store(lanes);
        for (int l = 0; l < size; ++l)
            if (l < count) to[l] = lanes[l];
#endif
    }

    LOWDIM_INLINE T sum() const { return Eigen::internal::predux(packet); }
    LOWDIM_INLINE T first() const { return Eigen::internal::pfirst(packet); }

#define LOWDIM_BINARY(name, operation)                             \
    friend LOWDIM_INLINE Vec name(Vec a, Vec b) {                  \
        return of(Eigen::internal::operation(a.packet, b.packet)); \
    }
    LOWDIM_BINARY(operator+, padd)
    LOWDIM_BINARY(operator-, psub)
    LOWDIM_BINARY(operator*, pmul)
    LOWDIM_BINARY(operator/, pdiv)
    LOWDIM_BINARY(min, pmin)
    LOWDIM_BINARY(max, pmax)
#undef LOWDIM_BINARY

    // Comparisons give masks: all bits set in a true lane. `mask & x` zeroes x's other lanes.
    // Without vectors Eigen's masks are 1 or all bits by release, so those are made here.
#define LOWDIM_MASK(name, operation, scalar)                           \
    friend LOWDIM_INLINE Vec name(Vec a, Vec b) {                      \
        if constexpr (size == 1)                                       \
            return std::bit_cast<T>(Bits(scalar));                     \
        else                                                           \
            return of(Eigen::internal::operation(a.packet, b.packet)); \
    }
    LOWDIM_MASK(operator<, pcmp_lt, a.first() < b.first() ? ~Bits(0) : 0)
    LOWDIM_MASK(operator<=, pcmp_le, a.first() <= b.first() ? ~Bits(0) : 0)
    LOWDIM_MASK(operator&, pand, std::bit_cast<Bits>(a.first()) & std::bit_cast<Bits>(b.first()))
    LOWDIM_MASK(operator|, por, std::bit_cast<Bits>(a.first()) | std::bit_cast<Bits>(b.first()))
#undef LOWDIM_MASK

    LOWDIM_INLINE Vec& operator+=(Vec b) { return *this = *this + b; }
    /// a * b + c.
    friend LOWDIM_INLINE Vec fma(Vec a, Vec b, Vec c) {
        return of(Eigen::internal::pmadd(a.packet, b.packet, c.packet));
    }
    friend LOWDIM_INLINE Vec select(Vec mask, Vec yes, Vec no) {
        if constexpr (size == 1)
            return std::bit_cast<Bits>(mask.first()) ? yes : no;
        else
            return of(Eigen::internal::pselect(mask.packet, yes.packet, no.packet));
    }
    friend LOWDIM_INLINE Vec abs(Vec a) { return of(Eigen::internal::pabs(a.packet)); }
    /// Correctly rounded for doubles. Floats, which only move maps, may be a few bits off.
    friend LOWDIM_INLINE Vec sqrt(Vec a) {
#ifdef EIGEN_VECTORIZE_AVX512
        // Eigen 3.4 refines an estimate here, which misses whole roots and makes NaN of infinity.
        if constexpr (std::is_same_v<T, double>) return of(_mm512_sqrt_pd(a.packet));
#endif
        return of(Eigen::internal::psqrt(a.packet));
    }
    friend LOWDIM_INLINE Vec exp(Vec a) { return of(Eigen::internal::pexp(a.packet)); }
    friend LOWDIM_INLINE Vec log(Vec a) { return of(Eigen::internal::plog(a.packet)); }

    /// A mask as an integer whose bit i is lane i.
    LOWDIM_INLINE unsigned bits() const {
#if defined(EIGEN_VECTORIZE_AVX512)
        if constexpr (std::is_same_v<T, float>)
            return _mm512_test_epi32_mask(_mm512_castps_si512(packet), _mm512_castps_si512(packet));
        else
            return _mm512_test_epi64_mask(_mm512_castpd_si512(packet), _mm512_castpd_si512(packet));
#elif defined(EIGEN_VECTORIZE_AVX)
        if constexpr (std::is_same_v<T, float>)
            return _mm256_movemask_ps(packet);
        else
            return _mm256_movemask_pd(packet);
#elif defined(EIGEN_VECTORIZE_SSE2)
        if constexpr (std::is_same_v<T, float>)
            return _mm_movemask_ps(packet);
        else
            return _mm_movemask_pd(packet);
#elif defined(LOWDIM_NEON)
        constexpr Bits places[] = {1, 2, 4, 8};
        if constexpr (std::is_same_v<T, float>)
            return vaddvq_u32(vandq_u32(vreinterpretq_u32_f32(packet), vld1q_u32(places)));
        else
            return unsigned(
                vaddvq_u64(vandq_u64(vreinterpretq_u64_f64(packet), vld1q_u64(places))));
#else
        T lanes[size];
        store(lanes);
        unsigned result = 0;
        for (int i = 0; i < size; ++i) result |= unsigned(lanes[i] != 0) << i;
        return result;
#endif
    }
    LOWDIM_INLINE bool any() const { return bits() != 0; }
};

using Doubles = Vec<double>;
using Floats = Vec<float>;

/// a * b + c, for sums that must have the same bits in several loops. Left to itself, a compiler
/// fuses the two steps in one loop and not in another.
LOWDIM_INLINE double multiply_add(double a, double b, double c) {
#if defined(EIGEN_VECTORIZE_FMA) || defined(LOWDIM_NEON)
    return std::fma(a, b, c);
#else
    return a * b + c;
#endif
}

/// 1 / sqrt(x), for x that is positive, finite and not subnormal.
LOWDIM_INLINE Doubles inverse_sqrt(Doubles x) {
#ifdef EIGEN_VECTORIZE_AVX512
    // The estimate y has 14 bits. With e = 1 - x y^2, the series of y / sqrt(1 - e) gives the rest.
    const Doubles y = Doubles::of(_mm512_rsqrt14_pd(x.packet));
    const Doubles e = 1.0 - x * y * y;
    return fma(y * e, fma(fma(e, 5.0 / 16, 3.0 / 8), e, 0.5), y);
#else
    return 1.0 / sqrt(x);
#endif
}

/// Exchanges the lanes of as many vectors as each has lanes.
template <class T>
LOWDIM_INLINE void transpose_square(Vec<T> (&square)[Vec<T>::size]) {
    constexpr int lanes = Vec<T>::size;
    // GCC notes that a template argument drops the packet's `may_alias`, which is not needed here.
#ifdef __GNUC__
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wignored-attributes"
#endif
    Eigen::internal::PacketBlock<typename Vec<T>::Packet, lanes> block;
#ifdef __GNUC__
#pragma GCC diagnostic pop
#endif
    LOWDIM_UNROLL for (int l = 0; l < lanes; ++l) block.packet[l] = square[l].packet;
    Eigen::internal::ptranspose(block);
    LOWDIM_UNROLL for (int l = 0; l < lanes; ++l) square[l].packet = block.packet[l];
}

/// Past this exponent the roundings of `whole_power` add up to more than those of `pow`.
inline constexpr double highest_whole_power = 64;

/// x to a power that is whole and not negative.
LOWDIM_INLINE Doubles whole_power(Doubles x, int exponent) {
    Doubles power = 1.0;
    for (; exponent > 0; exponent /= 2, x = x * x)
        if (exponent % 2) power = power * x;
    return power;
}

/// GCC for Arm hoists loads before it counts registers, and then spills. It moves none past this.
LOWDIM_INLINE void keep_loads_below() {
#if defined(LOWDIM_NEON) && EIGEN_COMP_GNUC_STRICT
    __asm__ volatile("");
#endif
}

LOWDIM_INLINE void prefetch([[maybe_unused]] const void* address) {
#ifdef __GNUC__
    __builtin_prefetch(address);
#endif
}

template <int Lines, class T>
LOWDIM_INLINE void prefetch_lines(const T* first) {
    constexpr int line = 64 / sizeof(T);
    LOWDIM_UNROLL for (int l = 0; l < Lines; ++l) { prefetch(first + l * line); }
}

/// Into the second-level cache only.
LOWDIM_INLINE void prefetch_far([[maybe_unused]] const void* address) {
#ifdef __GNUC__
    __builtin_prefetch(address, 0, 2);
#endif
}

/// Replaces each of `count` values by `function` of it. The tail goes through the same vector code,
/// so a value's result does not depend on where it stands.
template <class T, class Function>
LOWDIM_INLINE void transform_in_place(T* values, Index count, Function&& function) {
    constexpr int lanes = Vec<T>::size;
    Index i = 0;
    for (; i + lanes <= count; i += lanes) function(Vec<T>::load(values + i)).store(values + i);
    if (i == count) return;
    T tail[lanes];
    for (int l = 0; l < lanes; ++l) tail[l] = values[std::min(i + l, count - 1)];
    function(Vec<T>::load(tail)).store(tail);
    for (int l = 0; l < lanes && i + l < count; ++l) values[i + l] = tail[l];
}

}  // namespace lowdim::detail
