// What is derived from a model for speed, and must follow when its arrays are edited.
#pragma once

#include <cstdint>
#include <memory>
#include <mutex>

#include "lowdim/data.hpp"

namespace lowdim::detail {

/// A hash of the shape and the values, at the speed of memory. It may change between releases.
std::uint64_t checksum(const Data& x, const Context& context, std::uint64_t seed = 0);

/// One value, made again when its key changes. Any number of threads may share it. A copy starts
/// empty, since its owner is usually copied to be changed.
class Cache {
public:
    Cache() = default;
    Cache(const Cache&) {}
    Cache& operator=(const Cache&) {
        value_ = nullptr;
        return *this;
    }

    /// `make` must always give the same type. It runs outside the lock, as it may poll or throw, so
    /// threads that come at the same time each make the same value.
    template <class Make>
    auto get(std::uint64_t key, Make&& make) const {
        using Value = const decltype(make());
        std::unique_lock guard(lock_);
        if (value_ && key_ == key) return std::static_pointer_cast<Value>(value_);
        guard.unlock();
        const std::shared_ptr<Value> made(new Value(make()));
        guard.lock();
        value_ = made;
        key_ = key;
        return made;
    }

private:
    mutable std::mutex lock_;
    mutable std::shared_ptr<const void> value_;
    mutable std::uint64_t key_ = 0;
};

}  // namespace lowdim::detail
