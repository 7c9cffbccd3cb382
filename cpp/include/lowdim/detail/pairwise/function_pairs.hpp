// Pairs whose values come from a user's function, which may be slow and need not be thread-safe.
#pragma once

#include "lowdim/detail/pairwise/pairs.hpp"
#include "lowdim/pairwise.hpp"

namespace lowdim::detail {

inline Pairs custom_pairs(const Data& a, const Data& b, const PairFunction& function) {
    require(bool(function), "a custom metric or kernel needs its function");
    const auto fill = [a, b, function](Range r, Range c, View<double> out) {
        Buffer<double> left, right;
        function(a.block(r, {0, a.cols()}, left), b.block(c, {0, b.cols()}, right), out);
    };
    return {a.rows(), b.rows(), fill, false};
}

/// Whether a function is asked for the value of a row with itself, which is otherwise zero.
enum class Diagonal { asked, zero };

/// Halves a block until its parts either miss the diagonal or are square upon it.
inline void fill_each_pair_once(const Pairs& pairs, Diagonal diagonal, Range r, Range c,
                                View<double> out) {
    const auto part = [&](Range rows, Range cols) {
        return out.block({rows.begin - r.begin, rows.end - r.begin},
                         {cols.begin - c.begin, cols.end - c.begin});
    };
    const auto fill = [&](Range rows, Range cols) {
        if (rows.size() > 0 && cols.size() > 0)
            fill_each_pair_once(pairs, diagonal, rows, cols, part(rows, cols));
    };
    const Range shared{std::max(r.begin, c.begin), std::min(r.end, c.end)};
    if (shared.size() <= 0) return pairs.fill(r, c, out);
    if (shared.size() < std::max(r.size(), c.size())) {
        fill({r.begin, shared.begin}, c);
        fill({shared.end, r.end}, c);
        fill(shared, {c.begin, shared.begin});
        fill(shared, {shared.end, c.end});
        fill(shared, shared);
    } else if (shared.size() > 1) {
        const Range first{r.begin, r.begin + r.size() / 2};
        const Range second{first.end, r.end};
        fill(first, first);
        fill(second, second);
        fill(second, first);
        part(first, second).map() = part(second, first).transposed().map();
    } else if (diagonal == Diagonal::asked) {
        pairs.fill(r, c, out);
    } else {
        out(0, 0) = 0;
    }
}

/// The symmetric pairs among the rows of `x`. A block on the diagonal asks for one triangle only.
inline Pairs custom_pairs_among(const Data& x, const PairFunction& function, Diagonal diagonal) {
    const auto fill = [all = custom_pairs(x, x, function), diagonal](Range r, Range c,
                                                                     View<double> out) {
        fill_each_pair_once(all, diagonal, r, c, out);
    };
    return {x.rows(), x.rows(), fill, false};
}

}  // namespace lowdim::detail
