// Dot products of signed bytes. They are exact, and so the same on every instruction set.
#pragma once

#include <span>

#include "lowdim/detail/support/simd.hpp"

namespace lowdim::detail {

/// No byte is larger in size than this, and lengths are multiples of `bytes_per_step`.
inline constexpr int largest_byte = 127;
inline constexpr Index bytes_per_step = 64;  // a cache line
/// A longer product could overflow.
inline constexpr Index most_bytes = std::numeric_limits<std::int32_t>::max() / square(largest_byte);

#ifdef LOWDIM_NEON
LOWDIM_INLINE int32x4_t add_byte_products(int32x4_t sums, int8x16_t a, int8x16_t b) {
#ifdef __ARM_FEATURE_DOTPROD
    return vdotq_s32(sums, a, b);
#else
    // The sum of two products still fits in 16 bits.
    return vpadalq_s16(sums, vmlal_high_s8(vmull_s8(vget_low_s8(a), vget_low_s8(b)), a, b));
#endif
}
#endif

/// The products of `a` with the first four of `others`, over the steps that begin at some
/// `offsets`. It can fetch the next four meanwhile.
template <bool Fetches>
LOWDIM_INLINE void byte_products(const std::int8_t* a, const std::int8_t* const* others,
                                 std::span<const Id> offsets, std::int32_t* out) {
    // In registers, where no store can change them.
    const std::int8_t* b[8];
    std::copy_n(others, Fetches ? 8 : 4, b);
#ifdef EIGEN_VECTORIZE_AVX2
    const auto load = [](const std::int8_t* from) {
        return _mm256_loadu_si256(reinterpret_cast<const __m256i*>(from));
    };
    const __m256i ones = _mm256_set1_epi16(1);
    __m256i sums[4] = {};
    for (const Index c : offsets) {
        // The instruction takes one side unsigned, so the other gets its signs.
        const __m256i signs[2] = {load(a + c), load(a + c + 32)};
        const __m256i sizes[2] = {_mm256_abs_epi8(signs[0]), _mm256_abs_epi8(signs[1])};
        LOWDIM_UNROLL for (int r = 0; r < 4; ++r) {
            if constexpr (Fetches) prefetch(b[4 + r] + c);
            const auto half = [&](int h) {
                const __m256i other = _mm256_sign_epi8(load(b[r] + c + 32 * h), signs[h]);
                return _mm256_madd_epi16(_mm256_maddubs_epi16(sizes[h], other), ones);
            };
            sums[r] = _mm256_add_epi32(sums[r], _mm256_add_epi32(half(0), half(1)));
        }
    }
    const __m256i halves =
        _mm256_hadd_epi32(_mm256_hadd_epi32(sums[0], sums[1]), _mm256_hadd_epi32(sums[2], sums[3]));
    _mm_storeu_si128(
        reinterpret_cast<__m128i*>(out),
        _mm_add_epi32(_mm256_castsi256_si128(halves), _mm256_extracti128_si256(halves, 1)));
#elif defined(LOWDIM_NEON)
    int32x4_t sums[4] = {};
    for (const Index first : offsets) {
        if constexpr (Fetches) {
            LOWDIM_UNROLL for (int r = 4; r < 8; ++r) { prefetch(b[r] + first); }
        }
        LOWDIM_UNROLL for (Index c = 0; c < bytes_per_step; c += 16) {
            const int8x16_t own = vld1q_s8(a + first + c);
            LOWDIM_UNROLL for (int r = 0; r < 4; ++r) {
                sums[r] = add_byte_products(sums[r], own, vld1q_s8(b[r] + first + c));
            }
        }
    }
    vst1q_s32(out, vpaddq_s32(vpaddq_s32(sums[0], sums[1]), vpaddq_s32(sums[2], sums[3])));
#else
    for (int r = 0; r < 4; ++r) {
        std::int32_t sum = 0;
        for (const Index first : offsets) {
            if constexpr (Fetches) prefetch(b[4 + r] + first);
            for (Index c = 0; c < bytes_per_step; ++c) sum += a[first + c] * b[r][first + c];
        }
        out[r] = sum;
    }
#endif
}

}  // namespace lowdim::detail
