// Graphs whose entries are weights: a square matrix, dense or sparse, in which zero is no edge.
#pragma once

#include "lowdim/detail/support/csr.hpp"
#include "lowdim/detail/support/entries.hpp"

namespace lowdim::detail {

/// Runs `task(row, scratch)` for each row.
template <class Task>
void for_each_row(const Data& w, const Context& context, Task&& task) {
    const Index length =
        w.sparse() ? w.sparse()->entries() / std::max<Index>(w.rows(), 1) : w.cols();
    const Index grain = std::min(grain_for(length), lists_per_task);
    parallel_ranges<Buffer<double>>(context, w.rows(), grain,
                                    [&](Range rows, Buffer<double>& scratch) {
                                        for (Index i = rows.begin; i < rows.end; ++i)
                                            task(i, scratch);
                                    });
}

/// The sum of each row, without its diagonal entry.
inline Vector degrees_of(const Data& w, const Context& context) {
    Vector degrees(w.rows());
    for_each_row(w, context, [&](Index i, Buffer<double>& scratch) {
        double sum = 0;
        for_each_entry(w, i, scratch, [&](Id j, double value) { sum += j == i ? 0 : value; });
        degrees[i] = sum;
    });
    return degrees;
}

/// Sparse rows from `entries(row, scratch, add)`, which calls `add(column, value)` for each. It is
/// called twice for a row, first to count.
template <class T = double, class Entries>
FixedCsr<T> sparse_rows(Index rows, Index cols, const Context& context, Entries&& entries) {
    std::vector<Index> starts(rows + 1, 0);
    const auto each = [&](auto task) {
        parallel_ranges<Buffer<double>>(context, rows, problems_per_task,
                                        [&](Range part, Buffer<double>& scratch) {
                                            for (Index i = part.begin; i < part.end; ++i)
                                                task(i, scratch);
                                        });
    };
    each([&](Index i, Buffer<double>& scratch) {
        Index count = 0;
        entries(i, scratch, [&count](Id, double) { ++count; });
        starts[i + 1] = count;
    });
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    FixedCsr<T> result(cols, std::move(starts));
    each([&](Index i, Buffer<double>& scratch) {
        Index next = result.starts[i];
        entries(i, scratch, [&](Id j, double value) {
            result.indices[next] = j;
            result.values[next++] = T(value);
        });
    });
    return result;
}

inline Data owning(FixedSparse rows) {
    const auto owner = std::make_shared<const FixedSparse>(std::move(rows));
    return Data(SparseView(*owner)).kept_by(owner);
}

/// The symmetric graph with `combine(i, j, out, in)` wherever `directed` has an entry either way.
/// The other of the two is then `absent`. Columns ascend within each row.
template <class Combine>
FixedSparse symmetrized(SparseView directed, double absent, const Context& context,
                        Combine&& combine) {
    const BothWays edges(directed, context);
    return sparse_rows(
        directed.rows, directed.cols, context, [&](Index i, Buffer<double>&, auto add) {
            edges.merge(i, absent,
                        [&](Id j, double out, double in) { add(j, combine(Id(i), j, out, in)); });
        });
}

}  // namespace lowdim::detail
