// The best instruction-set level that this processor and its operating system support:
// 0 for the baseline, 1 for x86-64-v3 (AVX2), 2 for x86-64-v4 (AVX-512). A compiler may use any
// feature of a level, and a virtual machine may hide any one.
#pragma once

#include <cstdint>
#include <initializer_list>

#if defined(_MSC_VER) && defined(_M_X64)
#include <intrin.h>
#elif defined(__x86_64__)
#include <cpuid.h>
#endif

struct CpuFeatures {
    std::uint32_t basic = 0;       ///< CPUID 1, in ECX.
    std::uint32_t structured = 0;  ///< CPUID 7, in EBX.
    std::uint32_t extended = 0;    ///< CPUID 0x80000001, in ECX.
    std::uint32_t saved = 0;       ///< The registers that the system saves, from XCR0.
};

constexpr bool has_bits(std::uint32_t word, std::initializer_list<int> bits) {
    for (const int bit : bits)
        if (!(word >> bit & 1)) return false;
    return true;
}

inline constexpr int osxsave = 27;

constexpr int level_of(CpuFeatures cpu) {
    enum { sse3 = 0, ssse3 = 9, fma = 12, cx16 = 13, sse41 = 19, sse42 = 20, movbe = 22 };
    enum { popcnt = 23, xsave = 26, avx = 28, f16c = 29 };
    enum { bmi1 = 3, avx2 = 5, bmi2 = 8 };
    enum { avx512f = 16, avx512dq = 17, avx512cd = 28, avx512bw = 30, avx512vl = 31 };
    enum { lahf = 0, lzcnt = 5 };
    enum { xmm = 1, ymm = 2, masks = 5, zmm_upper_halves = 6, zmm_upper_registers = 7 };
    const bool is_v2 = has_bits(cpu.basic, {sse3, ssse3, cx16, sse41, sse42, popcnt}) &&
                       has_bits(cpu.extended, {lahf});
    const bool is_v3 = is_v2 && has_bits(cpu.basic, {fma, movbe, xsave, osxsave, avx, f16c}) &&
                       has_bits(cpu.structured, {bmi1, avx2, bmi2}) &&
                       has_bits(cpu.extended, {lzcnt}) && has_bits(cpu.saved, {xmm, ymm});
    const bool is_v4 =
        is_v3 && has_bits(cpu.structured, {avx512f, avx512dq, avx512cd, avx512bw, avx512vl}) &&
        has_bits(cpu.saved, {masks, zmm_upper_halves, zmm_upper_registers});
    return is_v4 ? 2 : is_v3;
}

#if (defined(_MSC_VER) && defined(_M_X64)) || defined(__x86_64__)
struct CpuidResult {
    std::uint32_t eax, ebx, ecx, edx;
};

#ifdef _MSC_VER
inline CpuidResult ask_cpuid(std::uint32_t leaf) {
    CpuidResult result;
    __cpuidex(reinterpret_cast<int*>(&result), int(leaf), 0);
    return result;
}
inline std::uint32_t saved_registers() { return std::uint32_t(_xgetbv(0)); }
#else
inline CpuidResult ask_cpuid(std::uint32_t leaf) {
    CpuidResult result;
    __cpuid_count(leaf, 0, result.eax, result.ebx, result.ecx, result.edx);
    return result;
}
inline std::uint32_t saved_registers() {
    std::uint32_t low;
    __asm__ volatile("xgetbv" : "=a"(low) : "c"(0) : "edx");
    return low;
}
#endif

inline int cpu_level() {
    const std::uint32_t basic = ask_cpuid(1).ecx;
    // Otherwise XCR0 or leaf 7 cannot be read.
    if (!has_bits(basic, {osxsave}) || ask_cpuid(0).eax < 7) return 0;
    return level_of({basic, ask_cpuid(7).ebx, ask_cpuid(0x80000001).ecx, saved_registers()});
}
#else
inline int cpu_level() { return 0; }
#endif
