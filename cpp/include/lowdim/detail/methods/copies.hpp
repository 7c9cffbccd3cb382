// Fitting on each distinct row once. Copies would fill each other's lists of neighbours, and so cut
// themselves off from the rest.
#pragma once

#include "lowdim/detail/graph/coarsening.hpp"
#include "lowdim/detail/support/matching.hpp"

namespace lowdim::detail {

/// The sets of equal rows, in the order of their first members.
inline Groups equal_rows(const Data& x, const Context& context) {
    Components sets{0, first_copies(x, context)};
    for (Id i = 0; i < x.rows(); ++i)
        sets.labels[i] = sets.labels[i] == i ? Id(sets.count++) : sets.labels[sets.labels[i]];
    return Groups(std::move(sets));
}

/// The first row of each set, in the type that `x` has: `x` itself if no row repeats.
inline Data first_rows(const Data& x, const Groups& copies, const Context& context) {
    if (copies.count() == x.rows()) return x;
    std::vector<Index> firsts(copies.count());
    for (Index set = 0; set < copies.count(); ++set) firsts[set] = copies[set][0];
    return x.visit([&]<class Stored>(Stored source) {
        if constexpr (std::is_same_v<Stored, SparseView>) {
            return x.select_rows(firsts);
        } else {
            using T = std::remove_cvref_t<decltype(*source.data)>;
            auto rows = uninitialized<Matrix<T>>(copies.count(), x.cols());
            parallel_ranges(context, rows.rows(), grain_for(x.cols()), [&](Range part) {
                for (Index i = part.begin; i < part.end; ++i)
                    for (Index j = 0; j < x.cols(); ++j) rows(i, j) = source(firsts[i], j);
            });
            return Data::owning(std::move(rows)).with_rounding(x.rounding());
        }
    });
}

/// The graph of all the rows, from that of the sets. A copy is joined fully to its set's first.
inline Sparse with_copies(SparseView graph, const Groups& copies, const Context& context) {
    const Index n = std::ssize(copies.labels);
    Sparse all{n};
    all.reserve(graph.entries() + 2 * (n - copies.count()));
    if (copies.count() == n) {
        all.append(graph);
        return all;
    }
    for (Index i = 0; i < n; ++i, all.end_row()) {
        poll_now_and_then(context, i);
        const Id set = copies.labels[i];
        const std::span<const Id> own = copies[set];
        if (i != own[0]) {
            all.add(own[0], 1);
            continue;
        }
        auto copy = own.begin() + 1;
        for (Index e = graph.starts[set]; e < graph.starts[set + 1]; ++e) {
            const Id other = copies[graph.indices[e]][0];
            for (; copy != own.end() && *copy < other; ++copy) all.add(*copy, 1);
            all.add(other, graph.values[e]);
        }
        for (; copy != own.end(); ++copy) all.add(*copy, 1);
    }
    return all;
}

}  // namespace lowdim::detail
