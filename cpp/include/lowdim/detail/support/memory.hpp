// Large allocations: what the process can still have, and buffers that are cheap to fault in.
#pragma once

#include <memory>
#include <new>
#include <string>

#include "lowdim/detail/support/numbers.hpp"
#include "lowdim/detail/support/require.hpp"

namespace lowdim::detail {

/// The room under the tightest limit of this process's control groups and their parents.
/// The page cache counts as room, because the kernel gives it up on demand. Shared memory
/// and files in tmpfs are listed with that cache, but cannot be given up.
double container_room(const std::string& membership = "/proc/self/cgroup",
                      const std::string& mount = "/sys/fs/cgroup");

/// Bytes that the process can still allocate; infinity on systems that are not asked.
double available_memory();

/// Below this many bytes, asking the system would cost a small fit more than it could save.
inline constexpr double small_allocation = 32e6;

/// Advice for methods whose memory grows with the square of the rows.
inline constexpr const char* use_landmarks =
    "Fit on landmarks: set n_landmarks where the method has it, or fit a sample and transform the "
    "rest.";

bool fits_in_memory(double bytes);

/// Throws OutOfMemory unless `bytes` can be had for `work`.
void require_memory(double bytes, std::string_view work, const char* advice = "");

/// Faulting in 4 kB pages can take longer than computing what goes into them.
void prefer_huge_pages(void* data, std::size_t bytes);

/// Gives the whole pages of some memory back, where the system can take them. It then holds any
/// values.
void discard_pages(void* data, std::size_t bytes);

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

}  // namespace lowdim::detail
