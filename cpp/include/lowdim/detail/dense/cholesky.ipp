// The definitions for cholesky.hpp.
#pragma once

#include "lowdim/detail/dense/cholesky.hpp"

namespace lowdim::detail {

LOWDIM_DEFINE bool factorize_block(View<double> a) {
    double column[cholesky_panel];
    for (Index j = 0; j < a.rows; ++j) {
        if (!(a(j, j) > 0)) return false;
        const double inverse = 1 / (a(j, j) = std::sqrt(a(j, j)));
        for (Index i = j + 1; i < a.rows; ++i) {
            double* __restrict row = a.row(i);
            const double factor = column[i] = row[j] *= inverse;
            for (Index p = j + 1; p <= i; ++p) row[p] -= factor * column[p];
        }
    }
    return true;
}

LOWDIM_DEFINE void solve_rows(ConstView l, View<double> b, bool transposed) {
    constexpr int vectors = 4;
    constexpr int lanes = Doubles::size;
    constexpr int group = vectors * lanes;
    const Index n = l.rows;
    if (transposed) {  // An upper triangle is a lower one with both axes reversed.
        l = {&l(n - 1, n - 1), n, n, -l.col_stride, -l.row_stride};
        b = {&b(0, n - 1), b.rows, n, b.row_stride, -b.col_stride};
    }
    double solved[cholesky_panel][group];
    for (Index first = 0; first < b.rows; first += group) {
        const Index count = std::min<Index>(group, b.rows - first);
        for (Index r = 0; r < group; ++r)
            for (Index j = 0; j < n; ++j) solved[j][r] = r < count ? b(first + r, j) : 0;
        for (Index j = 0; j < n; ++j) {
            Doubles known[vectors] = {0.0, 0.0, 0.0, 0.0};
            for (Index p = 0; p < j; ++p) {
                LOWDIM_UNROLL for (int v = 0; v < vectors; ++v) {
                    known[v] = fma(l(j, p), Doubles::load(solved[p] + v * lanes), known[v]);
                }
            }
            const Doubles inverse = 1 / l(j, j);
            LOWDIM_UNROLL for (int v = 0; v < vectors; ++v) {
                double* const x = solved[j] + v * lanes;
                ((Doubles::load(x) - known[v]) * inverse).store(x);
            }
        }
        for (Index r = 0; r < count; ++r)
            for (Index j = 0; j < n; ++j) b(first + r, j) = solved[j][r];
    }
}

LOWDIM_DEFINE bool cholesky(Rows& a, const Context& context) {
    const Index n = a.rows();
    const View<double> all = a;
    for (Index p = 0; p < ceil_div(n, cholesky_panel); ++p) {
        const Range panel = piece(p, cholesky_panel, n);
        const Range rest{panel.end, n};
        if (!factorize_block(all.block(panel, panel))) return false;
        const View<double> below = all.block(rest, panel);
        parallel_ranges(context, below.rows, 2 * problems_per_task, [&](Range rows) {
            solve_rows(all.block(panel, panel), below.row_range(rows));
        });
        multiply(below, below.transposed(), all.block(rest, rest), context,
                 {.scale = -1, .write = Write::merge, .band = lower_triangle});
    }
    return true;
}

LOWDIM_DEFINE Rows pivoted_cholesky(const Rows& a, const Context& context) {
    const Index n = a.rows();
    // What the earlier rows leave of a diagonal entry errs by a rounding for each.
    const double rounding = double(n) * epsilon;
    Rows factor = zeros<Rows>(n, n);
    Vector left = a.diagonal();
    Index rank = 0;
    for (; rank < n; ++rank) {
        context.poll();
        Index pivot = 0;
        for (Index j = 0; j < n; ++j) {
            if (left[j] <= rounding * std::abs(a(j, j))) left[j] = 0;
            if (left[j] > left[pivot]) pivot = j;
        }
        if (left[pivot] == 0) break;
        auto row = factor.row(rank);
        row = a.row(pivot);
        for (Index p = 0; p < rank; ++p) row -= factor(p, pivot) * factor.row(p);
        const double root = std::sqrt(left[pivot]);
        // Rounding in a column that is used up would be magnified by a small root.
        for (Index j = 0; j < n; ++j) {
            row[j] = left[j] > 0 ? row[j] / root : 0;
            left[j] -= square(row[j]);
        }
        left[pivot] = 0;
    }
    return factor.topRows(rank);
}

LOWDIM_DEFINE void cholesky_solve(ConstView l, View<double> b, const Context& context) {
    const Index n = l.rows;
    const Index panels = ceil_div(n, cholesky_panel);
    for (Index p = 0; p < panels; ++p) {
        const Range panel = piece(p, cholesky_panel, n);
        const Range before{0, panel.begin};
        multiply(l.block(panel, before), b.row_range(before), b.row_range(panel), context,
                 subtract_product);
        solve_rows(l.block(panel, panel), b.row_range(panel).transposed());
    }
    for (Index p = panels - 1; p >= 0; --p) {
        const Range panel = piece(p, cholesky_panel, n);
        const Range before{0, panel.begin};
        solve_rows(l.block(panel, panel), b.row_range(panel).transposed(), true);
        multiply(l.block(panel, before).transposed(), b.row_range(panel), b.row_range(before),
                 context, subtract_product);
    }
}

}  // namespace lowdim::detail
