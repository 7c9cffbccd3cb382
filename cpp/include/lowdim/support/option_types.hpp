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
class Callback<Result(Arguments...)> : public std::function<Result(Arguments...)> {
    using Plain = std::function<Result(Arguments...)>;

public:
    Callback() = default;
    template <class Function>
        requires(!std::same_as<Function, Callback> && std::is_constructible_v<Plain, Function>)
    Callback(Function function) : Plain(shared(std::move(function))) {}

private:
    static Plain shared(Plain function) {
        if (!function) return {};
        return [one = std::make_shared<Plain>(std::move(function))](Arguments... arguments) {
            return (*one)(arguments...);
        };
    }
};

}  // namespace lowdim
