// The candidates of one row's walk, in order of distance.
#pragma once

#include <bit>

#include "lowdim/detail/support/simd.hpp"

namespace lowdim::detail {

/// The upper half of a double that is not negative: all its range, six digits, and the same order.
using ShortDouble = std::uint32_t;

inline ShortDouble shortened(double x) {
    return ShortDouble(std::bit_cast<std::uint64_t>(x) >> 32);
}
inline double widened(ShortDouble x) { return std::bit_cast<double>(std::uint64_t(x) << 32); }

/// How far a walk goes.
struct Effort {
    Index k;
    /// It follows the links of all the rows within this factor of the k-th squared distance. Where
    /// distances tell little, as for an outlier, that takes in more rows.
    double reach = 1;
    /// But no more than this many, which masses of ties would otherwise exceed.
    Index most = k;
};

class CandidatePool {
public:
    void reset(Effort effort) {
        effort_ = effort;
        if (std::ssize(room_) < effort.most + 2 * lanes) room_.resize(effort.most + 2 * lanes);
        keys_ = room_.data() + 1;
        size_ = 0;
        next_ = 0;
        limit_ = infinity;
    }

    Index size() const { return size_; }
    Id vertex(Index i) const { return Id(std::uint32_t(bits(i)) >> 1); }
    ShortDouble short_distance(Index i) const { return ShortDouble(bits(i) >> 32); }
    double distance(Index i) const { return widened(short_distance(i)); }
    /// No candidate beyond this squared distance is kept.
    double limit() const { return limit_; }

    /// Adds a vertex that is no nearer than any so far. `trim` must follow.
    void append(ShortDouble squared, Id vertex) { keys_[size_++] = key_of(squared, vertex); }

    /// Inserts a vertex that is new, without a branch on where. `trim` must follow.
    LOWDIM_INLINE void offer(ShortDouble squared, Id vertex) {
        const Doubles key = key_of(squared, vertex);
        double* const keys = keys_;
        Index i = size_ / lanes * lanes;
        const Doubles last =
            select(Doubles::ramp(double(i)) < double(size_), Doubles::load(keys + i), infinity);
        min(last, max(Doubles::load(keys + i - 1), key)).store(keys + i);
        for (i -= lanes; i >= 0; i -= lanes)
            min(Doubles::load(keys + i), max(Doubles::load(keys + i - 1), key)).store(keys + i);
        size_ = std::min(size_ + 1, effort_.most);
        next_ = 0;
    }

    /// Brings the limit up to date, and drops the candidates beyond it.
    void trim() {
        if (size_ < effort_.k) return;
        limit_ = effort_.reach * distance(effort_.k - 1);
        if (size_ == effort_.most) limit_ = std::min(limit_, distance(size_ - 1));
        while (distance(size_ - 1) > limit_) --size_;
    }

    /// The nearest candidate that has not been taken yet, or -1.
    Id take() {
        while (next_ < size_ && (bits(next_) & taken)) ++next_;
        if (next_ >= size_) return -1;
        keys_[next_] = std::bit_cast<double>(bits(next_) | taken);
        return vertex(next_);
    }

private:
    static constexpr Index lanes = Doubles::size;
    static constexpr std::uint64_t taken = 1;

    static double key_of(ShortDouble squared, Id vertex) {
        // A subnormal key would be slow, or zero.
        const std::uint64_t upper = std::max(squared, shortened(tiny));
        return std::bit_cast<double>(upper << 32 | std::uint64_t(vertex) << 1);
    }
    std::uint64_t bits(Index i) const { return std::bit_cast<std::uint64_t>(keys_[i]); }

    Effort effort_ = {};
    std::vector<double> room_;  // a zero, and then the keys
    /// Ascending. Each is the distance, with the vertex and `taken` in its lower half.
    double* keys_ = nullptr;
    Index size_ = 0;
    Index next_ = 0;
    double limit_ = infinity;
};

}  // namespace lowdim::detail
