// The definitions for householder.hpp.
#pragma once

#include "lowdim/detail/dense/householder.hpp"

namespace lowdim::detail {

LOWDIM_DEFINE double make_reflector(Eigen::Ref<Vector> x) {
    auto tail = x.tail(x.size() - 1);
    const double squares = tail.squaredNorm();
    // Within this range no square that matters has underflowed or overflowed.
    constexpr double safe_square = 1e-290;
    const double length =
        squares > safe_square && squares < 1 / safe_square ? std::sqrt(squares) : tail.stableNorm();
    if (length < tiny) {
        tail.setZero();
        return 0;
    }
    const double head = x[0];
    const double image = -std::copysign(std::hypot(head, length), head);
    tail *= 1 / (head - image);
    x[0] = image;
    return (image - head) / image;
}

/// Z = Q Z, or Q^T Z, for the product Q = I - V T V^T of the reflectors below `stored`'s diagonal.
inline void apply_reflector_block(ConstView stored, const double* tau, View<double> z,
                                  bool transposed, const Context& context) {
    const Index count = stored.cols;
    if (z.cols == 0) return;
    Columns v(stored.rows, count);
    for (Index j = 0; j < count; ++j) {
        v.col(j).head(j).setZero();
        v(j, j) = 1;
        for (Index i = j + 1; i < stored.rows; ++i) v(i, j) = stored(i, j);
    }
    const Columns overlaps = product<Columns>(v.transpose(), v, context);
    Columns t = Columns::Zero(count, count);
    for (Index j = 0; j < count; ++j) {
        for (Index p = 0; p < j; ++p) t.col(j) -= tau[j] * overlaps(p, j) * t.col(p);
        t(j, j) = tau[j];
    }
    if (transposed) t.transposeInPlace();
    const Columns weights =
        product<Columns>(t, product<Columns>(v.transpose(), z, context), context);
    multiply(v, weights, z, context, subtract_product);
}

/// One reflector after another, to a vector's worth of columns at a time.
inline void apply_reflectors_singly(ConstView stored, const Vector& tau, View<double> z,
                                    const Context& context) {
    constexpr int lanes = Doubles::size;
    constexpr int chains = 4;
    const Index n = stored.rows;
    const Index grain = lanes * grain_for(4 * n * n);
    parallel_ranges(context, z.cols, grain, [&](Range all) {
        for (Index left = all.begin; left < all.end; left += lanes) {
            const View<double> part = z.col_range({left, std::min(left + lanes, all.end)});
            Rows strip = Rows::Zero(n, lanes);
            strip.leftCols(part.cols) = part.map();
            double* const rows = strip.data();
            for (Index j = tau.size() - 1; j >= 0; --j) {
                const double* const v = &stored(0, j);
                Doubles sums[chains] = {Doubles::load(rows + j * lanes), 0.0, 0.0, 0.0};
                Index i = j + 1;
                for (; i + chains <= n; i += chains) {
                    LOWDIM_UNROLL for (int c = 0; c < chains; ++c) {
                        sums[c] = fma(v[i + c], Doubles::load(rows + (i + c) * lanes), sums[c]);
                    }
                }
                for (; i < n; ++i) sums[0] = fma(v[i], Doubles::load(rows + i * lanes), sums[0]);
                const Doubles weight = -tau[j] * ((sums[0] + sums[1]) + (sums[2] + sums[3]));
                (Doubles::load(rows + j * lanes) + weight).store(rows + j * lanes);
                for (i = j + 1; i < n; ++i)
                    fma(v[i], weight, Doubles::load(rows + i * lanes)).store(rows + i * lanes);
            }
            part.map() = strip.leftCols(part.cols);
        }
    });
}

LOWDIM_DEFINE void apply_reflectors(ConstView stored, const Vector& tau, View<double> z,
                                    const Context& context) {
    // Such a strip stays in the first-level cache, and its tasks share nothing.
    constexpr Index short_reflector = 256;
    if (stored.rows <= short_reflector && stored.row_stride == 1)
        return apply_reflectors_singly(stored, tau, z, context);
    // A wide block multiplies faster, but only many columns repay forming its T.
    constexpr Index many_columns = 256;
    constexpr Index narrow_block = 32;
    constexpr Index wide_block = 96;
    const Index block = z.cols < many_columns ? narrow_block : wide_block;
    for (Index b = ceil_div(tau.size(), block) - 1; b >= 0; --b) {
        const Range cols = piece(b, block, tau.size());
        const Range rows{cols.begin, stored.rows};
        apply_reflector_block(stored.block(rows, cols), tau.data() + cols.begin, z.row_range(rows),
                              false, context);
    }
}

LOWDIM_DEFINE Qr::Qr(Columns a, const Context& context)
    : factors_(std::move(a)), tau_(factors_.cols()) {
    factorize({0, tau_.size()}, context);
}

LOWDIM_DEFINE Columns Qr::r() const {
    return factors_.topRows(tau_.size()).triangularView<Eigen::Upper>();
}

LOWDIM_DEFINE Columns Qr::q_times(const Columns& top, const Context& context) const {
    auto z = uninitialized<Columns>(factors_.rows(), top.cols());
    z.topRows(top.rows()) = top;
    z.bottomRows(z.rows() - top.rows()).setZero();
    apply_reflectors(factors_, tau_, z, context);
    return z;
}

LOWDIM_DEFINE void Qr::factorize(Range cols, const Context& context) {
    const Index m = factors_.rows();
    // Products do not pay below the first width, and past the second T costs more than it
    // saves.
    constexpr Index unblocked_width = 16;
    constexpr Index widest_panel = 64;
    if (cols.size() <= unblocked_width) {
        for (Index j = cols.begin; j < cols.end; ++j) {
            context.poll();
            tau_[j] = make_reflector(factors_.col(j).tail(m - j));
            const auto v = factors_.col(j).tail(m - j - 1);
            for (Index c = j + 1; c < cols.end; ++c) {
                auto below = factors_.col(c).tail(m - j - 1);
                const double weight = tau_[j] * (factors_(j, c) + v.dot(below));
                factors_(j, c) -= weight;
                below -= weight * v;
            }
        }
        return;
    }
    const Index middle = cols.begin + std::min(widest_panel, round_up(cols.size() / 2, 8));
    const Range rows{cols.begin, m};
    const Range panel{cols.begin, middle};
    const Range rest{middle, cols.end};
    const View<double> a = factors_;
    factorize(panel, context);
    apply_reflector_block(a.block(rows, panel), tau_.data() + cols.begin, a.block(rows, rest), true,
                          context);
    factorize(rest, context);
}

LOWDIM_DEFINE Columns orthonormalized(Columns a, const Context& context) {
    const Qr qr(std::move(a), context);
    const Vector signs = qr.r().diagonal().unaryExpr([](double r) { return r < 0 ? -1.0 : 1.0; });
    return qr.q_times(signs.asDiagonal(), context);
}

}  // namespace lowdim::detail
