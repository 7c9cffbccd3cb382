// Reduction of a square matrix to upper bidiagonal form, A = Q B P^T, in one pass per step.
#pragma once

#include "lowdim/detail/dense/householder.hpp"

namespace lowdim::detail {

/// Step j reflects from the left by u and from the right by v, which is A -= u y^T + x v^T with
/// y = tau_u A^T u and x = tau_v (A - u y^T) v. Up to a scale and its first entry, v is row j of
/// A - u y^T. So a column can take the last step's update, give its entry of y, and add to x, all
/// while it is in the cache.
class Bidiagonalization {
public:
    Bidiagonalization(Columns a, const Context& context)
        : n_(a.rows()),
          a_(std::move(a)),
          right_(zeros<Columns>(n_, n_)),
          left_tau_(n_),
          right_tau_(n_ - 1),
          entries_(2 * n_ - 1),
          u_(Vector::Zero(n_)),
          last_u_(u_),
          x_(u_),
          y_(u_),
          v_(u_),
          row_(u_),
          partial_(round_up(n_, 8), most_parts) {
        for (Index j = 0; j < n_; ++j)
            step(j, context.at(1 - std::pow(double(n_ - j) / double(n_), 3)));
    }

    /// B's diagonal and superdiagonal, interleaved.
    const Vector& entries() const { return entries_; }

    /// U = Q U and V = P V.
    void transform_back(Columns& u, Columns& v, const Context& context) const {
        apply_reflectors(a_, left_tau_, u, context);
        apply_reflectors(right_.bottomLeftCorner(n_ - 1, n_ - 1), right_tau_, v.bottomRows(n_ - 1),
                         context);
    }

private:
    static constexpr Index most_parts = 32;

    void step(Index j, const Context& context) {
        const Index m = n_ - j - 1;
        last_u_.swap(u_);
        auto column = a_.col(j).tail(m + 1);
        column -= y_[j] * last_u_.tail(m + 1) + v_[j] * x_.tail(m + 1);
        left_tau_[j] = make_reflector(column);
        entries_[2 * j] = column[0];
        if (m == 0) return;
        u_.tail(m + 1) = column;
        u_[j] = 1;

        // This runs once per column, so only a large block repays waking more threads.
        constexpr Index values_per_part = 1 << 15;
        const Index parts = std::clamp<Index>(m * m / values_per_part, 1, most_parts);
        parallel_for(context, parts, [&](Index part) {
            const Range cols = piece(part, ceil_div(m, parts), m);
            partial_.col(part).segment(j, m + 1).setZero();
            for (Index c = cols.begin; c < cols.end; ++c)
                pass_column(j, j + 1 + c, &partial_(0, part));
        });
        const double overlap = y_.tail(m - 1).dot(row_.tail(m - 1));
        const double tau = right_tau_[j] = make_reflector(row_.tail(m));
        entries_[2 * j + 1] = row_[j + 1];
        right_.col(j).tail(m) = v_.tail(m) = row_.tail(m);
        v_[j + 1] = 1;
        x_.tail(m) = -overlap * u_.tail(m);
        for (Index part = 0; part < parts; ++part)
            x_.tail(m) += partial_.col(part).segment(j + 1, m);
        // The reflector has divided the row by -tau times its image.
        const double scale = tau == 0 ? 0 : -1 / row_[j + 1];
        x_.tail(m) = scale * x_.tail(m) + tau * (a_.col(j + 1).tail(m) - y_[j + 1] * u_.tail(m));
    }

    void pass_column(Index j, Index c, double* __restrict sums) {
        constexpr int lanes = Doubles::size;
        double* const column = &a_(0, c);
        const double* const u = u_.data();
        const double* const last_u = last_u_.data();
        const double* const x = x_.data();
        const double y = -y_[c];
        const double v = -v_[c];
        const auto update = [&](Index i, Doubles sum) {
            const Doubles entry = fma(Doubles::load(x + i), v,
                                      fma(Doubles::load(last_u + i), y, Doubles::load(column + i)));
            entry.store(column + i);
            return fma(entry, Doubles::load(u + i), sum);
        };
        Doubles even = 0.0;
        Doubles odd = 0.0;
        Index i = j;
        for (; i + 2 * lanes <= n_; i += 2 * lanes) {
            even = update(i, even);
            odd = update(i + lanes, odd);
        }
        double dot = (even + odd).sum();
        for (; i < n_; ++i) {
            column[i] += last_u[i] * y + x[i] * v;
            dot += column[i] * u[i];
        }
        y_[c] = left_tau_[j] * dot;
        const double weight = row_[c] = column[j] - y_[c];
        if (c == j + 1) return;
        for (i = j + 1; i < n_; ++i) sums[i] += weight * column[i];
    }

    Index n_;
    Columns a_, right_;  // Q's and P's reflectors end up below their diagonals
    Vector left_tau_, right_tau_, entries_;
    Vector u_, last_u_, x_, y_, v_, row_;
    Columns partial_;
};

}  // namespace lowdim::detail
