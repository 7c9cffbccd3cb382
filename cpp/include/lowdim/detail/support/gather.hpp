// Loading scattered points into vectors, a point to a lane.
#pragma once

#include "lowdim/detail/support/simd.hpp"

// Whole points and shuffles are several times as fast as a gather instruction per axis. Shuffles
// are cheap within a quad of floats.
#if defined(EIGEN_VECTORIZE_AVX2) || defined(LOWDIM_NEON) || \
    (defined(EIGEN_VECTORIZE_SSE2) && !defined(EIGEN_VECTORIZE_AVX))
#define LOWDIM_QUADS
#endif

namespace lowdim::detail {

/// The floats that a point of `Dims` coordinates takes in the arrays that `gather_points` reads.
template <int Dims>
inline constexpr int point_stride = Dims == 3 ? 4 : Dims;

#ifdef EIGEN_VECTORIZE_AVX2
/// The first two of `load_quads`.
template <int Width, class At>
LOWDIM_INLINE __m256 load_two_quads(At at, int first) {
    if constexpr (Width == 4) return _mm256_loadu2_m128(at(first + 4), at(first));
    const auto point = [&](int lane) {
        return _mm256_castsi256_ps(_mm256_broadcastq_epi64(_mm_loadu_si64(at(first + lane))));
    };
    return _mm256_blend_ps(_mm256_blend_ps(point(0), point(1), 0x0c),
                           _mm256_blend_ps(point(4), point(5), 0xc0), 0xf0);
}
#endif

#ifdef LOWDIM_QUADS
/// Quad q holds the points from 4q + `first` on, with `Width` floats of each: 2 or 4.
template <int Width, class At>
LOWDIM_INLINE Floats load_quads(At at, int first) {
#if defined(EIGEN_VECTORIZE_AVX512)
    const __m256d low = _mm256_castps_pd(load_two_quads<Width>(at, first));
    const __m256d high = _mm256_castps_pd(load_two_quads<Width>(at, first + 8));
    return Floats::of(_mm512_castpd_ps(_mm512_insertf64x4(_mm512_castpd256_pd512(low), high, 1)));
#elif defined(EIGEN_VECTORIZE_AVX2)
    return Floats::of(load_two_quads<Width>(at, first));
#elif defined(EIGEN_VECTORIZE_SSE2)
    if constexpr (Width == 4) return Floats::load(at(first));
    const auto point = [&](int lane) { return _mm_loadu_si64(at(first + lane)); };
    return Floats::of(_mm_castsi128_ps(_mm_unpacklo_epi64(point(0), point(1))));
#else
    if constexpr (Width == 4) return Floats::load(at(first));
    return Floats::of(vcombine_f32(vld1_f32(at(first)), vld1_f32(at(first + 1))));
#endif
}

/// Each quad takes every second lane of `a`'s quad from `First` on, and then those of `b`'s.
template <int First>
LOWDIM_INLINE Floats alternate_lanes(Floats a, Floats b) {
#if defined(EIGEN_VECTORIZE_AVX512)
    return Floats::of(_mm512_shuffle_ps(a.packet, b.packet, First ? 0xdd : 0x88));
#elif defined(EIGEN_VECTORIZE_AVX2)
    return Floats::of(_mm256_shuffle_ps(a.packet, b.packet, First ? 0xdd : 0x88));
#elif defined(EIGEN_VECTORIZE_SSE2)
    return Floats::of(_mm_shuffle_ps(a.packet, b.packet, First ? 0xdd : 0x88));
#else
    return Floats::of(First ? vuzp2q_f32(a.packet, b.packet) : vuzp1q_f32(a.packet, b.packet));
#endif
}
#endif

/// Loads the points that a vector's worth of `ids` name, one vector per coordinate.
template <int Dims>
LOWDIM_INLINE void gather_points(const float* points, const Id* ids, Floats (&out)[Dims],
                                 Index stride = point_stride<Dims>) {
    const auto at = [&](int lane) { return points + Index(ids[lane]) * stride; };
#ifdef LOWDIM_QUADS
    if constexpr (Dims == 2) {
        const Floats xy01 = load_quads<2>(at, 0);
        const Floats xy23 = load_quads<2>(at, 2);
        out[0] = alternate_lanes<0>(xy01, xy23);
        out[1] = alternate_lanes<1>(xy01, xy23);
        return;
    } else if constexpr (Dims == 3 || Dims == 4) {
        Floats xz[2], yw[2];
        LOWDIM_UNROLL for (int half = 0; half < 2; ++half) {
            const Floats first = load_quads<4>(at, 2 * half);
            const Floats second = load_quads<4>(at, 2 * half + 1);
            xz[half] = alternate_lanes<0>(first, second);
            yw[half] = alternate_lanes<1>(first, second);
        }
        out[0] = alternate_lanes<0>(xz[0], xz[1]);
        out[1] = alternate_lanes<0>(yw[0], yw[1]);
        out[2] = alternate_lanes<1>(xz[0], xz[1]);
        if constexpr (Dims == 4) out[3] = alternate_lanes<1>(yw[0], yw[1]);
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
