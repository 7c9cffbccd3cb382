// Loading scattered points into vectors, a point to a lane.
#pragma once

#include "lowdim/detail/support/simd.hpp"

namespace lowdim::detail {

/// The floats that a point of `Dims` coordinates takes in the arrays that `gather_points` reads.
template <int Dims>
inline constexpr int point_stride = Dims == 3 ? 4 : Dims;

/// Loads the points that a vector's worth of `ids` name, one vector per coordinate.
template <int Dims>
LOWDIM_INLINE void gather_points(const float* points, const Id* ids, Floats (&out)[Dims],
                                 Index stride = point_stride<Dims>) {
    const auto at = [&](int lane) { return points + Index(ids[lane]) * stride; };
#if defined(EIGEN_VECTORIZE_AVX2) && !defined(EIGEN_VECTORIZE_AVX512)
    // Whole points and shuffles are several times as fast as one gather instruction per axis.
    if constexpr (Dims == 2) {
        const auto four = [&](int a, int b, int c, int d) {
            const auto point = [&](int lane) {
                return _mm256_castsi256_ps(_mm256_broadcastq_epi64(_mm_loadu_si64(at(lane))));
            };
            return _mm256_blend_ps(_mm256_blend_ps(point(a), point(b), 0x0c),
                                   _mm256_blend_ps(point(c), point(d), 0xc0), 0xf0);
        };
        const __m256 first = four(0, 1, 4, 5);
        const __m256 second = four(2, 3, 6, 7);
        out[0].packet = _mm256_shuffle_ps(first, second, 0x88);
        out[1].packet = _mm256_shuffle_ps(first, second, 0xdd);
        return;
    } else if constexpr (Dims == 3 || Dims == 4) {
        const auto two = [&](int a) { return _mm256_loadu2_m128(at(a + 4), at(a)); };
        const __m256 p0 = two(0);
        const __m256 p1 = two(1);
        const __m256 p2 = two(2);
        const __m256 p3 = two(3);
        const __m256 xy01 = _mm256_unpacklo_ps(p0, p1);
        const __m256 xy23 = _mm256_unpacklo_ps(p2, p3);
        const __m256 zw01 = _mm256_unpackhi_ps(p0, p1);
        const __m256 zw23 = _mm256_unpackhi_ps(p2, p3);
        out[0].packet = _mm256_shuffle_ps(xy01, xy23, 0x44);
        out[1].packet = _mm256_shuffle_ps(xy01, xy23, 0xee);
        out[2].packet = _mm256_shuffle_ps(zw01, zw23, 0x44);
        if constexpr (Dims == 4) out[3].packet = _mm256_shuffle_ps(zw01, zw23, 0xee);
        return;
    }
#endif
    for (int c = 0; c < Dims; ++c) {
        float lanes[Floats::size];
        for (int l = 0; l < Floats::size; ++l) lanes[l] = at(l)[c];
        out[c] = Floats::load(lanes);
    }
}

}  // namespace lowdim::detail
