// Blocked reduction of a symmetric matrix to tridiagonal form, A = Q T Q^T.
#pragma once

#include "lowdim/detail/dense/householder.hpp"
#include "lowdim/detail/dense/small_tridiagonalize.hpp"

namespace lowdim::detail {

struct Tridiagonal {
    Vector diagonal, off_diagonal;
    /// The scales of the reflectors that `tridiagonalize` leaves below A's subdiagonal.
    Vector tau;
};

/// y += A x for the share of `cols` in a symmetric matrix stored as its lower triangle.
/// Each entry is read once and serves both its row and its column.
inline void symmetric_columns_times(ConstView a, Range cols, const double* x, double* y) {
    constexpr int group = 4;
    constexpr int lanes = Doubles::size;
    const Index n = a.rows;
    for (Index first = cols.begin; first < cols.end; first += group) {
        const Index last = std::min(first + group, cols.end);
        // Scalar code takes the corner, and enough rows to leave whole vectors.
        const Index body = last - first < group ? n : last + (n - last) % lanes;
        for (Index j = first; j < last; ++j) {
            double sum = a(j, j) * x[j];
            for (Index i = j + 1; i < body; ++i) {
                sum += a(i, j) * x[i];
                y[i] += a(i, j) * x[j];
            }
            y[j] += sum;
        }
        if (body == n) continue;
        const double* column[group];
        Doubles sums[group], weights[group];
        LOWDIM_UNROLL for (int c = 0; c < group; ++c) {
            column[c] = &a(0, first + c);
            sums[c] = 0.0;
            weights[c] = x[first + c];
        }
        for (Index i = body; i < n; i += lanes) {
            const Doubles across = Doubles::load(x + i);
            Doubles down = Doubles::load(y + i);
            LOWDIM_UNROLL for (int c = 0; c < group; ++c) {
                const Doubles entry = Doubles::load(column[c] + i);
                sums[c] = fma(entry, across, sums[c]);
                down = fma(entry, weights[c], down);
            }
            down.store(y + i);
        }
        LOWDIM_UNROLL for (int c = 0; c < group; ++c) y[first + c] += sums[c].sum();
    }
}

/// y = (A - V W^T - W V^T) x, where the pending update has its columns interleaved in `pairs`.
inline void updated_times(ConstView a, Eigen::Ref<const Columns> pairs, Eigen::Ref<const Vector> x,
                          Eigen::Ref<Vector> y, Columns& partial, const Context& context) {
    const Index n = a.rows;
    // This runs once per column, so only a large triangle repays waking more threads.
    constexpr Index rows_per_part = 128;
    const Index parts = std::clamp<Index>(n / rows_per_part, 1, partial.cols());
    // Equal areas of the triangle, in whole groups of columns.
    const auto border = [&](Index part) {
        const double share = 1 - std::sqrt(1 - double(part) / double(parts));
        return std::min(n, round_up(Index(share * double(n)), 4));
    };
    parallel_for(context, parts, [&](Index part) {
        auto sum = partial.col(part).head(n);
        sum.setZero();
        symmetric_columns_times(a, {border(part), border(part + 1)}, x.data(), sum.data());
        for (Index v = 2 * part; v < pairs.cols(); v += 2 * parts)
            sum -= pairs.col(v + 1).dot(x) * pairs.col(v) + pairs.col(v).dot(x) * pairs.col(v + 1);
    });
    y = partial.col(0).head(n);
    for (Index part = 1; part < parts; ++part) y += partial.col(part).head(n);
}

/// Reads the lower triangle of `a`, and overwrites the matrix with Q's reflectors.
/// Within a panel the two-sided updates A -= v w^T + w v^T are only recorded; one matrix product
/// then applies them all.
inline Tridiagonal tridiagonalize(Columns& a, const Context& context) {
    // A wider panel makes the product faster, and each column within it slower.
    constexpr Index panel = 32;
    constexpr Index most_parts = 32;
    const Index n = a.rows();
    Tridiagonal t{Vector(n), Vector(n - 1), Vector(n - 1)};
    Columns pairs(n, 2 * panel);
    Columns swapped(n, 2 * panel);
    Columns partial(round_up(n, 8), most_parts);
    Index first = 0;
    for (; n - first > cached_order; first += panel) {
        const Context step = context.at(1 - std::pow(double(n - first) / double(n), 3));
        const Index last = first + panel;
        for (Index j = first; j < last; ++j) {
            const Index pending = 2 * (j - first);
            const Index m = n - j - 1;
            auto column = a.col(j).tail(m + 1);
            for (Index p = 0; p < pending; p += 2)
                column -= pairs(j, p + 1) * pairs.col(p).tail(m + 1) +
                          pairs(j, p) * pairs.col(p + 1).tail(m + 1);
            t.diagonal[j] = column[0];

            const double tau = t.tau[j] = make_reflector(column.tail(m));
            t.off_diagonal[j] = column[1];
            auto v = pairs.col(pending).tail(m);
            auto w = pairs.col(pending + 1).tail(m);
            v = column.tail(m);
            v[0] = 1;
            updated_times(a.bottomRightCorner(m, m), pairs.bottomLeftCorner(m, pending), v, w,
                          partial, step);
            w = tau * w - (0.5 * tau * tau * w.dot(v)) * v;
        }
        const Index m = n - last;
        for (Index p = 0; p < 2 * panel; ++p) swapped.col(p).tail(m) = pairs.col(p ^ 1).tail(m);
        multiply(pairs.bottomRows(m), swapped.bottomRows(m).transpose(), a.bottomRightCorner(m, m),
                 step, {.scale = -1, .write = Write::merge, .band = lower_triangle});
    }
    tridiagonalize_corner(a, first, t.diagonal, t.off_diagonal, t.tau);
    return t;
}

}  // namespace lowdim::detail
