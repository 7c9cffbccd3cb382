// Pairs of very sparse rows, in time that follows their entries and not their length.
#pragma once

#include "lowdim/detail/pairwise/pairs.hpp"
#include "lowdim/detail/support/csr.hpp"

namespace lowdim::detail {

/// `a` as sparse rows, if its products with `b` should go by the stored entries. A few rows are
/// worth converting for that, however full they are.
inline std::optional<Data> sparse_partner(const Data& a, const Data& b) {
    if (both_very_sparse(a, b, sparse_for_products)) return a;
    if (!is_better_turned(a, b) || !both_very_sparse(b, b, sparse_for_products)) return {};
    if (a.sparse()) return a;
    Sparse rows{a.cols()};
    Buffer<double> scratch;
    for (Index i = 0; i < a.rows(); ++i) {
        const double* const row = a.row(i, scratch);
        for (Index j = 0; j < a.cols(); ++j)
            if (row[j] != 0) rows.add(j, row[j]);
        rows.end_row();
    }
    return Data::owning(std::move(rows));
}

/// Dot products of a few rows, spread out to their full length, in one pass over `b`'s entries.
inline Pairs scattered_dot_products(const Data& a, const Data& b) {
    const auto spread = std::make_shared<const Rows>(a.dense());
    const auto fill = [spread, b](Range rows, Range cols, View<double> out) {
        const SparseView y = *b.sparse();
        for (Index i = rows.begin; i < rows.end; ++i)
            for (Index j = cols.begin; j < cols.end; ++j) {
                double sum = 0;
                for (Index e = y.starts[j]; e < y.starts[j + 1]; ++e)
                    sum += (*spread)(i, y.indices[e]) * y.values[e];
                out(i - rows.begin, j - cols.begin) = sum;
            }
    };
    return {a.rows(), b.rows(), fill, true,
            Pairs().cost * (1 + double(b.sparse()->entries()) / double(b.rows()))};
}

/// Dot products through an index from each column to the rows of `b` that use it.
inline Pairs sparse_dot_products(const Data& a, const Data& b) {
    if (is_better_turned(a, b) && 8 * double(a.rows() * a.cols()) < small_allocation)
        return scattered_dot_products(a, b);
    const auto index = std::make_shared<const Sparse>(transpose(*b.sparse(), serial()));
    const auto fill = [a, index](Range rows, Range cols, View<double> out) {
        const SparseView x = *a.sparse();
        const SparseView users = *index;
        out.map().setZero();
        for (Index i = rows.begin; i < rows.end; ++i)
            for (Index e = x.starts[i]; e < x.starts[i + 1]; ++e) {
                const Id* const last = users.indices + users.starts[x.indices[e] + 1];
                const Id* j =
                    std::lower_bound(users.indices + users.starts[x.indices[e]], last, cols.begin);
                for (; j < last && *j < cols.end; ++j)
                    out(i - rows.begin, *j - cols.begin) +=
                        x.values[e] * users.values[j - users.indices];
            }
    };
    return {a.rows(), b.rows(), fill};
}

/// `rule` accumulated over the columns that either row stores.
template <class Rule>
double accumulate_sparse(SparseView a, Index i, SparseView b, Index j, const Rule& rule) {
    Doubles sum = 0.0;
    merge_rows(a, i, b, j, 0, [&](Id, double x, double y) { sum = rule.step(sum, x, y); });
    return sum.first();
}

template <class Rule>
Pairs merged_pairs(const Data& a, const Data& b, Rule rule) {
    const auto fill = [a, b, rule](Range rows, Range cols, View<double> out) {
        for (Index i = 0; i < out.rows; ++i)
            for (Index j = 0; j < out.cols; ++j)
                out(i, j) = accumulate_sparse(*a.sparse(), rows.begin + i, *b.sparse(),
                                              cols.begin + j, rule);
    };
    // Per entry of a row: the merge mispredicts a branch at nearly every one.
    constexpr double merge_cost = 300;
    return {a.rows(), b.rows(), fill, true,
            Pairs().cost + merge_cost * double(a.sparse()->entries()) / double(a.rows())};
}

/// |a|^2 + |b|^2 - 2 a.b, redone by `differences` wherever that would cancel three digits or more.
template <class Rule>
Pairs sparse_squared_distances(const Data& a, const Data& b, Rule differences) {
    constexpr double three_digits = 1e-3;
    const auto squared_norms = [](SparseView x) {
        std::vector<double> norms(x.rows, 0.0);
        for (Index i = 0; i < x.rows; ++i)
            for (Index e = x.starts[i]; e < x.starts[i + 1]; ++e) norms[i] += square(x.values[e]);
        return norms;
    };
    return sparse_dot_products(a, b).then(
        [a, b, differences, left = squared_norms(*a.sparse()), right = squared_norms(*b.sparse())](
            Range rows, Range cols, View<double> out) {
            for (Index i = rows.begin; i < rows.end; ++i)
                for (Index j = cols.begin; j < cols.end; ++j) {
                    double& value = out(i - rows.begin, j - cols.begin);
                    value = left[i] + right[j] - 2 * value;
                    if (value < three_digits * (left[i] + right[j]))
                        value = accumulate_sparse(*a.sparse(), i, *b.sparse(), j, differences);
                }
        });
}

}  // namespace lowdim::detail
