// Sparse rows laid side by side, a row to a vector lane.
#pragma once

#include "lowdim/detail/support/csr.hpp"

namespace lowdim::detail {

/// Slice s holds the rows from s * lanes. Its entries run from starts[s] to starts[s + 1]: first
/// each row's first, then each row's second. Zeros pad the shorter rows, and the last slice.
using Slices = FixedCsr<float>;

/// A positive value as slices hold it. Smaller ones could make subnormal products, which are slow.
inline float slice_value(double value) {
    constexpr double least = 1e-12;
    return value > least ? float(value) : 0.0f;
}

/// Sorts short runs of `order` by the length of their rows, so that a slice needs little padding
/// and rows stay near where they were.
inline void sort_runs_by_length(SparseView a, std::vector<Id>& order, const Context& context) {
    parallel_ranges(context, std::ssize(order), lists_per_task, [&](Range run) {
        std::ranges::sort(order.begin() + run.begin, order.begin() + run.end, {},
                          [&](Id i) { return a.entries(i) << 32 | i; });
    });
}

/// The rows that `order` lists, with column j renamed to `place[j]`.
inline Slices sliced(SparseView a, const std::vector<Id>& order, const std::vector<Id>& place,
                     const Context& context) {
    constexpr Index lanes = Floats::size;
    const Index n = std::ssize(order);
    const Index count = ceil_div(n, lanes);
    Slices slices(a.cols, starts_of(count, [&](Index s) {
                      Index longest = 0;
                      for (Index i = s * lanes; i < std::min(n, (s + 1) * lanes); ++i)
                          longest = std::max(longest, a.entries(order[i]));
                      return longest * lanes;
                  }));
    parallel_ranges(context, count * lanes, lists_per_task, [&](Range rows) {
        for (Index i = rows.begin; i < rows.end; ++i) {
            Index to = slices.starts[i / lanes] + i % lanes;
            if (i + rows_ahead < n) prefetch_row(a, order[i + rows_ahead]);
            if (i < n)
                for (Index e = a.starts[order[i]]; e < a.starts[order[i] + 1]; ++e, to += lanes) {
                    slices.indices[to] = place[a.indices[e]];
                    slices.values[to] = slice_value(a.values[e]);
                }
            for (; to < slices.starts[i / lanes + 1]; to += lanes) {
                slices.indices[to] = Id(std::min(i, a.cols - 1));
                slices.values[to] = 0;
            }
        }
    });
    return slices;
}

}  // namespace lowdim::detail
