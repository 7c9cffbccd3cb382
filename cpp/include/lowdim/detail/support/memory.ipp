// The definitions for memory.hpp.
#pragma once

#include <fstream>
#include <iomanip>
#include <sstream>

#include "lowdim/detail/support/memory.hpp"

#if defined(__linux__)
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>
#elif defined(__APPLE__)
#include <unistd.h>
#endif

namespace lowdim::detail {

/// The number after the word `key` in a file, or its first number when `key` is empty.
inline double number_in(const std::string& path, const std::string& key, double missing) {
    std::ifstream file(path);
    for (std::string word; word != key && file >> word;) {
    }
    double number = 0;
    return file >> number ? number : missing;
}

LOWDIM_DEFINE double container_room(const std::string& membership, const std::string& mount) {
    double room = infinity;
    std::ifstream groups(membership);
    for (std::string line; std::getline(groups, line);) {
        const bool v2 = line.starts_with("0::");
        if (!v2 && line.find(":memory:") == std::string::npos) continue;
        for (std::string path = line.substr(line.find('/'));; path.resize(path.rfind('/'))) {
            const std::string stem = mount + (v2 ? "" : "/memory") + path + "/memory.";
            const double limit = number_in(stem + (v2 ? "max" : "limit_in_bytes"), "", infinity);
            const double used = limit == infinity
                                    ? 0
                                    : number_in(stem + "stat", v2 ? "anon" : "total_rss", 0) +
                                          number_in(stem + "stat", v2 ? "shmem" : "total_shmem", 0);
            room = std::min(room, limit - used);
            if (path.empty()) break;
        }
    }
    return room;
}

LOWDIM_DEFINE double available_memory() {
#if defined(__linux__)
    double room = 1024 * number_in("/proc/meminfo", "MemAvailable:", infinity);
    if (rlimit limit; getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY) {
        const double mapped = 1024 * number_in("/proc/self/status", "VmSize:", 0);
        room = std::min(room, double(limit.rlim_cur) - mapped);
    }
    return std::max(0.0, std::min(room, container_room()));
#elif defined(__APPLE__)
    return double(sysconf(_SC_PHYS_PAGES)) * double(sysconf(_SC_PAGESIZE));
#else
    return infinity;
#endif
}

LOWDIM_DEFINE bool fits_in_memory(double bytes) {
    return bytes < small_allocation || bytes <= available_memory();
}

LOWDIM_DEFINE void require_memory(double bytes, std::string_view work, const char* advice) {
    if (fits_in_memory(bytes)) return;
    std::ostringstream text;
    text << std::fixed << std::setprecision(1) << work << " needs " << bytes / 1e9
         << " GB of memory, but " << available_memory() / 1e9 << " GB is available. " << advice;
    throw OutOfMemory(text.str());
}

LOWDIM_DEFINE void prefer_huge_pages([[maybe_unused]] void* data,
                                     [[maybe_unused]] std::size_t bytes) {
    // A smaller array need not cover a whole, aligned huge page.
    constexpr std::size_t two_huge_pages = 4 << 20;
    constexpr std::size_t page = 4096;
#if defined(__linux__) && defined(MADV_HUGEPAGE)
    if (bytes < two_huge_pages) return;
    if (std::align(page, 1, data, bytes)) madvise(data, bytes & ~(page - 1), MADV_HUGEPAGE);
#endif
}

LOWDIM_DEFINE void discard_pages([[maybe_unused]] void* data, [[maybe_unused]] std::size_t bytes) {
#if defined(__linux__)
    const auto page = std::size_t(sysconf(_SC_PAGESIZE));
    if (std::align(page, page, data, bytes)) madvise(data, bytes & ~(page - 1), MADV_DONTNEED);
#endif
}

}  // namespace lowdim::detail
