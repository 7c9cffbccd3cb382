// Pairs of very sparse rows, in time that follows their entries and not their length.
#pragma once

#include "lowdim/detail/pairwise/column_index.hpp"
#include "lowdim/detail/pairwise/difference_rules.hpp"
#include "lowdim/detail/support/csr.hpp"
#include "lowdim/detail/support/entries.hpp"

namespace lowdim::detail {

/// `a` as sparse rows, if its products with `b` should go by the stored entries. A few rows are
/// worth converting for that, however full they are.
inline std::optional<Data> sparse_partner(const Data& a, const Data& b) {
    if (both_very_sparse(a, b, sparse_for_products)) return a;
    if (!is_better_turned(a, b) || !both_very_sparse(b, b, sparse_for_products)) return {};
    if (a.sparse()) return a;
    return Data::owning(nonzeros_of(a, {0, a.rows()}));
}

/// For a few rows, spread out to their full length: in one pass over `b`'s entries.
template <class Add>
Pairs scattered_sums(const Data& a, const Data& b, Add add) {
    const auto spread = std::make_shared<const Rows>(a.dense());
    const auto fill = [spread, b, add](Range rows, Range cols, View<double> out) {
        const SparseView y = *b.sparse();
        for (Index i = rows.begin; i < rows.end; ++i)
            for (Index j = cols.begin; j < cols.end; ++j) {
                double sum = 0;
                for (Index e = y.starts[j]; e < y.starts[j + 1]; ++e)
                    sum = add(sum, (*spread)(i, y.indices[e]), y.values[e]);
                out(i - rows.begin, j - cols.begin) = sum;
            }
    };
    return {a.rows(), b.rows(), fill, true,
            Pairs().cost * (1 + double(b.sparse()->entries()) / double(b.rows()))};
}

/// The sum by `add(sum, x, y)` over the columns that both rows store. It must add 0 where x is 0.
template <class Add>
Pairs shared_sums(const Data& a, const Data& b, Add add) {
    if (is_better_turned(a, b) && 8 * double(a.rows() * a.cols()) < small_allocation)
        return scattered_sums(a, b, add);
    const auto bands = std::make_shared<const std::vector<ColumnIndex>>(
        column_indices(*b.sparse(), tile_size, serial()));
    const auto fill = [a, bands, add](Range rows, Range cols, View<double> out) {
        const SparseView x = *a.sparse();
        out.map().setZero();
        for (Index band = cols.begin / tile_size; band * tile_size < cols.end; ++band)
            for (Index i = rows.begin; i < rows.end; ++i) {
                double* const sums = out.row(i - rows.begin);
                (*bands)[band].for_each_shared(x, i, [&](Id j, double own, double other) {
                    if (j >= cols.begin && j < cols.end)
                        sums[j - cols.begin] = add(sums[j - cols.begin], own, other);
                });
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

/// For each row, the sum of `term(value)` over its entries.
template <class Term>
std::vector<double> row_sums(SparseView x, Term term) {
    std::vector<double> sums(x.rows, 0.0);
    for (Index i = 0; i < x.rows; ++i)
        for (Index e = x.starts[i]; e < x.starts[i + 1]; ++e) sums[i] += term(x.values[e]);
    return sums;
}

/// What a rule adds for one column.
template <class Rule>
LOWDIM_INLINE double term_of(const Rule& rule, double x, double y) {
    return rule.step(0.0, x, y).first();
}

/// Adds to `sum` how much less a column gives when both rows have it than if each had it alone.
template <class Rule>
LOWDIM_INLINE double add_overlap(const Rule& rule, double sum, double x, double y) {
    if constexpr (std::is_same_v<Rule, SquaredRule>)
        return multiply_add(2 * x, y, sum);
    else
        return sum + ((term_of(rule, x, 0) + term_of(rule, 0, y)) - term_of(rule, x, y));
}

/// A smaller share of a sum has lost three digits.
inline constexpr double cancelled_share = 1e-3;

/// A rule's sum for two rows: what they give `alone`, less their overlap, as in
/// |a|^2 + |b|^2 - 2 a.b. Where that cancels, the rows are merged instead.
template <class Rule>
LOWDIM_INLINE double less_overlap(double alone, double shared, SparseView a, Index i, SparseView b,
                                  Index j, const Rule& rule) {
    const double rest = alone - shared;
    return rest < cancelled_share * alone ? accumulate_sparse(a, i, b, j, rule) : rest;
}

template <class Rule>
Pairs sparse_sums(const Data& a, const Data& b, Rule rule) {
    const auto alone = [&](double x) { return term_of(rule, x, 0); };
    const Pairs overlaps = shared_sums(
        a, b, [rule](double sum, double x, double y) { return add_overlap(rule, sum, x, y); });
    return overlaps.then(
        [a, b, rule, left = row_sums(*a.sparse(), alone), right = row_sums(*b.sparse(), alone)](
            Range rows, Range cols, View<double> out) {
            const SparseView x = *a.sparse();
            const SparseView y = *b.sparse();
            for (Index i = rows.begin; i < rows.end; ++i)
                for (Index j = cols.begin; j < cols.end; ++j) {
                    double& value = out(i - rows.begin, j - cols.begin);
                    value = less_overlap(left[i] + right[j], value, x, i, y, j, rule);
                }
        });
}

}  // namespace lowdim::detail
