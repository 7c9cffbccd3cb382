// What is asked of the operating system and of the processor.
#ifdef _WIN32
#include <windows.h>
#endif

#include <filesystem>
#include <fstream>
#include <lowdim/detail/support/memory.hpp>
#include <lowdim/isomap.hpp>

#include "../../python/bindings/cpu_level.hpp"
#include "check.hpp"

using namespace lowdim;
using namespace lowdim::detail;

namespace {

void test_container_limits() {
    const auto root = std::filesystem::current_path() / "cgroup";
    const auto write = [&](const char* name, const char* text) {
        std::filesystem::create_directories((root / name).parent_path());
        std::ofstream(root / name) << text;
    };
    write("two", "0::/outer/inner\n");
    write("outer/memory.max", "5000\n");
    write("outer/memory.stat", "anon 1000\nfile 3000\nshmem 500\n");
    write("outer/inner/memory.max", "max\n");
    CHECK(container_room((root / "two").string(), root.string()) == 3500);
    write("one", "3:cpu:/\n2:memory:/hidden\n");
    write("memory/memory.limit_in_bytes", "900\n");
    write("memory/memory.stat", "rss 5\ntotal_rss 200\ntotal_shmem 50\n");
    CHECK(container_room((root / "one").string(), root.string()) == 650);
    CHECK(container_room((root / "none").string(), root.string()) == infinity);
}

void test_the_free_memory_is_known() {
#ifdef _WIN32
    MEMORYSTATUSEX status{};
    status.dwLength = sizeof(status);
    CHECK(GlobalMemoryStatusEx(&status) != 0);
    const double expected = double(std::min(status.ullAvailPhys, status.ullAvailPageFile));
    CHECK(std::abs(available_memory() / expected - 1) < 0.2);
#elif defined(__linux__)
    // An emulator may not have mounted it.
    if (!std::filesystem::exists("/proc/meminfo")) return;
#endif
    CHECK(fits_in_memory(2 * small_allocation));
    CHECK(throws<OutOfMemory>([] { isomap(Vector::LinSpaced(3'000'000, 0, 1)); }, "is available"));
}

void test_each_feature_of_a_level_counts() {
    // As a Haswell and a Skylake server report them.
    const CpuFeatures haswell{0x7ffafbff, 0x000027ab, 0x00000021, 0x07};
    const CpuFeatures skylake{0x7ffefbff, 0xd39ffffb, 0x00000121, 0xff};
    CHECK(level_of({}) == 0 && level_of(haswell) == 1 && level_of(skylake) == 2);
    int features_by_level_without[3] = {};
    for (const auto word : {&CpuFeatures::basic, &CpuFeatures::structured, &CpuFeatures::extended,
                            &CpuFeatures::saved})
        for (int bit = 0; bit < 32; ++bit) {
            CpuFeatures lacking = skylake;
            lacking.*word &= ~(1u << bit);
            ++features_by_level_without[level_of(lacking)];
        }
    // The psABI adds 7 features in v2, 9 in v3 and 5 in v4. XSAVE and five register sets go with
    // them.
    CHECK(features_by_level_without[0] == 7 + 9 + 1 + 2 && features_by_level_without[1] == 5 + 3);
}

void test_the_level_of_this_processor() {
#if defined(__AVX512F__)
    CHECK(cpu_level() == 2);
#elif defined(__AVX2__)
    CHECK(cpu_level() >= 1);
#elif !defined(__x86_64__) && !defined(_M_X64)
    CHECK(cpu_level() == 0);
#endif
}

}  // namespace

void test_system() {
    test_container_limits();
    test_the_free_memory_is_known();
    test_each_feature_of_a_level_counts();
    test_the_level_of_this_processor();
}
