// Large allocations: what the process can still have, and buffers that are cheap to fault in.
#pragma once

#include <fstream>
#include <iomanip>
#include <memory>
#include <new>
#include <string>

#include "lowdim/support/errors.hpp"
#include "lowdim/support/types.hpp"

#if defined(__linux__)
#include <sys/mman.h>
#include <sys/resource.h>
#elif defined(__APPLE__)
#include <unistd.h>
#endif

namespace lowdim {
namespace detail {

/// The number after the word `key` in a file, or its first number when `key` is empty.
inline double number_in(const std::string& path, const std::string& key, double missing) {
    std::ifstream file(path);
    for (std::string word; word != key && file >> word;) {
    }
    double number = 0;
    return file >> number ? number : missing;
}

/// The room under the tightest limit of this process's control groups and their parents.
/// The page cache counts as room, because the kernel gives it up on demand. Shared memory
/// and files in tmpfs are listed with that cache, but cannot be given up.
inline double container_room(const std::string& membership = "/proc/self/cgroup",
                             const std::string& mount = "/sys/fs/cgroup") {
    double room = infinity;
    std::ifstream groups(membership);
    for (std::string line; std::getline(groups, line);) {
        const bool v2 = line.starts_with("0::");
        if (!v2 && line.find(":memory:") == std::string::npos) continue;
        for (std::string path = line.substr(line.find('/'));; path.resize(path.rfind('/'))) {
            const std::string stem = mount + (v2 ? "" : "/memory") + path + "/memory.";
            const double limit = number_in(stem + (v2 ? "max" : "limit_in_bytes"), "", infinity);
            const double used = number_in(stem + "stat", v2 ? "anon" : "total_rss", 0) +
                                number_in(stem + "stat", v2 ? "shmem" : "total_shmem", 0);
            room = std::min(room, limit - used);
            if (path.empty()) break;
        }
    }
    return room;
}

}  // namespace detail

/// Bytes that the process can still allocate; infinity on systems that are not asked.
inline double available_memory() {
#if defined(__linux__)
    double room = 1024 * detail::number_in("/proc/meminfo", "MemAvailable:", infinity);
    if (rlimit limit; getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY) {
        const double mapped = 1024 * detail::number_in("/proc/self/status", "VmSize:", 0);
        room = std::min(room, double(limit.rlim_cur) - mapped);
    }
    return std::max(0.0, std::min(room, detail::container_room()));
#elif defined(__APPLE__)
    return double(sysconf(_SC_PHYS_PAGES)) * double(sysconf(_SC_PAGESIZE));
#else
    return infinity;
#endif
}

/// Below this many bytes, asking the system would cost a small fit more than it could save.
inline constexpr double small_allocation = 32e6;

/// Advice for methods whose memory grows with the square of the rows.
inline constexpr const char* use_landmarks =
    "Fit on landmarks: set n_landmarks where the method has it, or fit a sample and transform the "
    "rest.";

inline bool fits_in_memory(double bytes) {
    return bytes < small_allocation || bytes <= available_memory();
}

/// Throws OutOfMemory unless `bytes` can be had for `work`.
inline void require_memory(double bytes, std::string_view work, const char* advice = "") {
    if (fits_in_memory(bytes)) return;
    throw OutOfMemory(message(std::fixed, std::setprecision(1), work, " needs ", bytes / 1e9,
                              " GB of memory, but ", available_memory() / 1e9, " GB is available. ",
                              advice));
}

/// Faulting in 4 kB pages can take longer than computing what goes into them.
inline void prefer_huge_pages([[maybe_unused]] void* data, [[maybe_unused]] std::size_t bytes) {
    // A smaller array need not cover a whole, aligned huge page.
    constexpr std::size_t two_huge_pages = 4 << 20;
    constexpr std::size_t page = 4096;
#if defined(__linux__) && defined(MADV_HUGEPAGE)
    if (bytes < two_huge_pages) return;
    if (std::align(page, 1, data, bytes)) madvise(data, bytes & ~(page - 1), MADV_HUGEPAGE);
#endif
}

/// An uninitialised Eigen matrix that may be large.
template <class M>
M uninitialized(Index rows, Index cols) {
    require_memory(sizeof(typename M::Scalar) * double(rows) * double(cols), "An array");
    M matrix(rows, cols);
    prefer_huge_pages(matrix.data(), sizeof(typename M::Scalar) * matrix.size());
    return matrix;
}

/// A matrix of zeros that may be large.
template <class M>
M zeros(Index rows, Index cols) {
    M matrix = uninitialized<M>(rows, cols);
    matrix.setZero();
    return matrix;
}

/// Uninitialised storage that starts on a cache line.
template <class T>
class Buffer {
public:
    Buffer() = default;
    explicit Buffer(Index size) { reserve(size); }

    /// Room for `size` values. Growing loses the contents.
    T* reserve(Index size) {
        if (size > capacity_) {
            capacity_ = 0;
            data_.reset();
            require_memory(sizeof(T) * double(size), "An array");
            data_.reset(static_cast<T*>(::operator new(sizeof(T) * size, alignment)));
            prefer_huge_pages(data_.get(), sizeof(T) * size);
            capacity_ = size;
        }
        return data();
    }
    /// The buffer as a row-major matrix of the given shape.
    View<T> shaped(Index rows, Index cols) { return {reserve(rows * cols), rows, cols, cols}; }
    T* data() const { return data_.get(); }
    T& operator[](Index i) const { return data_.get()[i]; }

private:
    static constexpr std::align_val_t alignment{64};
    struct Free {
        void operator()(T* data) const { ::operator delete(data, alignment); }
    };
    std::unique_ptr<T, Free> data_;
    Index capacity_ = 0;
};

}  // namespace lowdim
