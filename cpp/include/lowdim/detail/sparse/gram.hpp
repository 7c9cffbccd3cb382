// B^T B for a sparse B, as a sparse matrix with both triangles.
#pragma once

#include <atomic>

#include "lowdim/detail/support/csr.hpp"

namespace lowdim::detail {

/// One thread's means to add up rows of B into rows of B^T B.
class GramRows {
public:
    Sparse make(SparseView b, SparseView transposed, Range rows) {
        totals_.resize(b.cols, 0.0);
        is_used_.resize(b.cols, false);
        used_.resize(b.cols + 1);
        made_.starts = {0};
        made_.indices.clear();
        made_.values.clear();
        for (Index j = rows.begin; j < rows.end; ++j) {
            for (Index e = transposed.starts[j]; e < transposed.starts[j + 1];) {
                if (e + rows_ahead < transposed.entries())
                    prefetch_row(b, transposed.indices[e + rows_ahead]);
                e = add_like_rows(b, transposed, {e, transposed.starts[j + 1]});
            }
            for (const Id column : std::span(used_).first(std::exchange(count_, 0))) {
                made_.add(column, std::exchange(totals_[column], 0));
                is_used_[column] = false;
            }
            made_.end_row();
        }
        return made_;
    }

private:
    /// Adds the rows of B that some `entries` of its transpose weigh, while they have the columns
    /// of the first, as those of one patch do. Returns the next entry.
    Index add_like_rows(SparseView b, SparseView transposed, Range entries) {
        const Id first = transposed.indices[entries.begin];
        const auto columns = b.columns(first);
        const double* terms = b.values + b.starts[first];
        double weight = transposed.values[entries.begin];
        Index e = entries.begin + 1;
        for (; e < entries.end && transposed.indices[e] == first + e - entries.begin; ++e) {
            const Id row = transposed.indices[e];
            if (!std::ranges::equal(b.columns(row), columns)) break;
            if (sums_.size() < columns.size()) sums_.resize(columns.size());
            const double* const values = b.values + b.starts[row];
            for (std::size_t c = 0; c < columns.size(); ++c)
                sums_[c] = weight * terms[c] + transposed.values[e] * values[c];
            terms = sums_.data();
            weight = 1;
        }
        double* const totals = totals_.data();
        Id* const is_used = is_used_.data();
        Id* used = used_.data() + count_;
        for (std::size_t c = 0; c < columns.size(); ++c) {
            const Id column = columns[c];
            *used = column;
            totals[column] += weight * terms[c];
            used += !std::exchange(is_used[column], true);
        }
        count_ = used - used_.data();
        return e;
    }

    std::vector<double> totals_, sums_;
    std::vector<Id> is_used_, used_;
    Index count_ = 0;
    Sparse made_;
};

/// Its columns are in no order within a row.
inline FixedSparse gram_of_columns(SparseView b, SparseView transposed, const Context& context) {
    constexpr Index grain = lists_per_task;
    constexpr Index parts_per_check = 32;
    std::vector<Sparse> parts(ceil_div(b.cols, grain));
    std::atomic<Index> entries = 0;
    parallel_ranges<GramRows>(context.main_loop(), b.cols, grain, [&](Range rows, GramRows& maker) {
        const Index p = rows.begin / grain;
        parts[p] = maker.make(b, transposed, rows);
        // The size shows only as the parts are made, and stacking them will take as much again.
        if (p % parts_per_check == 0)
            require_memory(Sparse::entry_bytes * double(entries), "The alignment matrix",
                           "Ask for fewer neighbours.");
        entries += parts[p].starts.back();
    });
    return stack(b.cols, std::move(parts), context);
}

/// The largest sum of the magnitudes in a row, which no eigenvalue exceeds.
inline double largest_row_sum(SparseView a, const Context& context) {
    Vector sums = Vector::Zero(a.rows);
    parallel_ranges(context, a.rows, lists_per_task, [&](Range rows) {
        for (Index i = rows.begin; i < rows.end; ++i)
            for (Index e = a.starts[i]; e < a.starts[i + 1]; ++e) sums[i] += std::abs(a.values[e]);
    });
    return sums.maxCoeff();
}

}  // namespace lowdim::detail
