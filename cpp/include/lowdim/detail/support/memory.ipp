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
#include <mach/mach_host.h>
#include <mach/mach_init.h>
#elif defined(_WIN32)
// As windows.h declares it, whose macros would reach the user's own files from here.
struct _MEMORYSTATUSEX;
extern "C" __declspec(dllimport) int __stdcall GlobalMemoryStatusEx(_MEMORYSTATUSEX*);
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

#if defined(__linux__)
LOWDIM_DEFINE double available_memory() {
    double room = 1024 * number_in("/proc/meminfo", "MemAvailable:", infinity);
    if (rlimit limit; getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY) {
        const double mapped = 1024 * number_in("/proc/self/status", "VmSize:", 0);
        room = std::min(room, double(limit.rlim_cur) - mapped);
    }
    return std::max(0.0, std::min(room, container_room()));
}
#elif defined(__APPLE__)
/// Free pages, and the caches that the kernel gives up on demand.
LOWDIM_DEFINE double available_memory() {
    static const mach_port_t host = mach_host_self();  // each call would take a reference
    vm_statistics64_data_t pages;
    mach_msg_type_number_t count = HOST_VM_INFO64_COUNT;
    if (host_statistics64(host, HOST_VM_INFO64, reinterpret_cast<host_info64_t>(&pages), &count) !=
        KERN_SUCCESS)
        return infinity;
    // Pages that were read ahead count both as free and as files'.
    const double unused = double(pages.free_count) - double(pages.speculative_count);
    const double cached = double(pages.external_page_count) + double(pages.purgeable_count);
    return (unused + cached) * double(vm_kernel_page_size);
}
#elif defined(_WIN32)
/// Free and standby pages, within what the process may still commit.
LOWDIM_DEFINE double available_memory() {
    struct Status {
        std::uint32_t length, load;
        std::uint64_t physical, free_physical, commit_limit, free_commit, address_space[3];
    } status{};
    status.length = sizeof(status);
    if (!GlobalMemoryStatusEx(reinterpret_cast<_MEMORYSTATUSEX*>(&status))) return infinity;
    return double(std::min(status.free_physical, status.free_commit));
}
#else
LOWDIM_DEFINE double available_memory() { return infinity; }
#endif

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

#ifdef __linux__
/// For the whole pages within some memory. Their size varies on Arm.
inline void advise(void* data, std::size_t bytes, int advice) {
    const auto page = std::size_t(sysconf(_SC_PAGESIZE));
    if (std::align(page, page, data, bytes)) madvise(data, bytes & ~(page - 1), advice);
}

LOWDIM_DEFINE void prefer_huge_pages(void* data, std::size_t bytes) {
    // A smaller array need not cover a whole, aligned huge page.
    constexpr std::size_t two_huge_pages = 4 << 20;
    if (bytes >= two_huge_pages) advise(data, bytes, MADV_HUGEPAGE);
}

LOWDIM_DEFINE void discard_pages(void* data, std::size_t bytes) {
    advise(data, bytes, MADV_DONTNEED);
}
#else
LOWDIM_DEFINE void prefer_huge_pages(void*, std::size_t) {}
LOWDIM_DEFINE void discard_pages(void*, std::size_t) {}
#endif

}  // namespace lowdim::detail
