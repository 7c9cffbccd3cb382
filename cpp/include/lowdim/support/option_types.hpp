// Types for options whose standard counterparts would quietly do the wrong thing.
#pragma once

#include <concepts>
#include <functional>
#include <memory>
#include <optional>

#include "lowdim/support/types.hpp"

namespace lowdim {

/// A count that may be absent. Unlike `std::optional<Index>`, it does not take 0.95 for 0.
struct OptionalIndex : std::optional<Index> {
    OptionalIndex() = default;
    OptionalIndex(std::nullopt_t) {}
    template <class T>
        requires std::integral<T> || std::is_enum_v<T>
    OptionalIndex(T count) : optional(Index(count)) {}
    template <std::integral T>
    OptionalIndex(std::optional<T> count) : optional(count) {}
    /// For a share of the variance, set `PcaOptions::variance_fraction`.
    template <std::floating_point T>
    OptionalIndex(T) = delete;
};

template <class Signature>
class Callback;

/// A user's function. Unlike `std::function`, its copies all call one object, which keeps its
/// state.
template <class Result, class... Arguments>
class Callback<Result(Arguments...)> {
public:
    Callback() = default;
    Callback(std::nullptr_t) {}
    template <class Function>
        requires(!std::same_as<Function, Callback> &&
                 std::is_invocable_r_v<Result, Function&, Arguments...>)
    Callback(Function function) : shared_(std::make_shared<Plain>(std::move(function))) {}

    explicit operator bool() const { return shared_ && *shared_; }
    Result operator()(Arguments... arguments) const { return (*shared_)(arguments...); }

private:
    using Plain = std::function<Result(Arguments...)>;
    std::shared_ptr<const Plain> shared_;
};

}  // namespace lowdim
