// The best instruction-set level that this processor and its operating system support:
// 0 for the baseline, 1 for x86-64-v3 (AVX2 and FMA), 2 for x86-64-v4 (AVX-512).
#pragma once

#if defined(_MSC_VER) && defined(_M_X64)
#include <windows.h>
#endif

inline int cpu_level() {
#if defined(_MSC_VER) && defined(_M_X64)
    if (!IsProcessorFeaturePresent(PF_AVX2_INSTRUCTIONS_AVAILABLE)) return 0;
    return IsProcessorFeaturePresent(PF_AVX512F_INSTRUCTIONS_AVAILABLE) ? 2 : 1;
#elif defined(__x86_64__)
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma") ||
        !__builtin_cpu_supports("bmi2"))
        return 0;
    const bool v4 = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
                    __builtin_cpu_supports("avx512cd") && __builtin_cpu_supports("avx512dq") &&
                    __builtin_cpu_supports("avx512vl");
    return v4 ? 2 : 1;
#else
    return 0;
#endif
}
