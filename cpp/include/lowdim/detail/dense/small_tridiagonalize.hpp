// Reduction to tridiagonal form of a matrix that fits in the cache. One pass of whole vectors over
// its lower triangle applies the last step's update and multiplies by the next reflector.
#pragma once

#include "lowdim/detail/dense/householder.hpp"

namespace lowdim::detail {

/// Up to this order, the triangle fits in the second-level cache.
inline constexpr Index cached_order = 256;

class SmallSymmetric {
public:
    static constexpr Index height = 2 * Doubles::size;

    explicit SmallSymmetric(ConstView lower)
        : n_(lower.rows),
          panels_(Columns::Zero(height, ceil_div(n_, height) * n_)),
          mirrored_(Doubles::size, n_) {
        for (Index j = 0; j < n_; ++j)
            for (Index i = j; i < n_; ++i) {
                (*this)(i, j) = lower(i, j);
                if (i / height == j / height) (*this)(j, i) = lower(i, j);
            }
    }

    /// The blocks on the diagonal hold both their triangles.
    double& operator()(Index i, Index j) { return panels_(i % height, i / height * n_ + j); }

    /// A -= v w^T + w v^T and then y = A x, from row and column `first` on. The vectors are padded
    /// to whole panels.
    void update_and_multiply(Index first, const Vector& v, const Vector& w, const Vector& x,
                             Vector& y) {
        constexpr int lanes = Doubles::size;
        mirrored_.rightCols(n_ - first).setZero();
        double* const mirrored = mirrored_.data();
        for (Index top = first / height * height; top < n_; top += height) {
            Doubles down_v[2], down_w[2], down_x[2], sums[2];
            LOWDIM_UNROLL for (int h = 0; h < 2; ++h) {
                down_v[h] = 0.0 - Doubles::load(&v[top + h * lanes]);
                down_w[h] = 0.0 - Doubles::load(&w[top + h * lanes]);
                down_x[h] = Doubles::load(&x[top + h * lanes]);
                sums[h] = 0.0;
            }
            double* const panel = &(*this)(top, 0);
            // Returns the panel's share of column j's product with x.
            const auto pass = [&, v = v.data(), w = w.data(), x = x.data()](Index j, Doubles sum) {
                const Doubles v_j = v[j];
                const Doubles w_j = w[j];
                const Doubles x_j = x[j];
                LOWDIM_UNROLL for (int h = 0; h < 2; ++h) {
                    double* const at = panel + j * height + h * lanes;
                    const Doubles entry =
                        fma(down_v[h], w_j, fma(down_w[h], v_j, Doubles::load(at)));
                    entry.store(at);
                    sums[h] = fma(entry, x_j, sums[h]);
                    sum = fma(entry, down_x[h], sum);
                }
                return sum;
            };
            Index j = first;
            for (; j < top; ++j)
                pass(j, Doubles::load(mirrored + j * lanes)).store(mirrored + j * lanes);
            for (const Index end = std::min(top + height, n_); j < end; ++j) pass(j, 0.0);
            LOWDIM_UNROLL for (int h = 0; h < 2; ++h) { sums[h].store(&y[top + h * lanes]); }
        }
        for (Index j = first; j < n_; ++j) y[j] += Doubles::load(mirrored + j * lanes).sum();
    }

private:
    Index n_;
    Columns panels_;
    Columns mirrored_;  // for each column, the lanes of its product with x
};

/// As `tridiagonalize`, for the corner of `a` from `first` on, which has no pending update.
inline void tridiagonalize_corner(Columns& a, Index first, Vector& diagonal, Vector& off_diagonal,
                                  Vector& taus) {
    const Index n = a.rows() - first;
    SmallSymmetric corner(a.bottomRightCorner(n, n));
    Vector v = Vector::Zero(round_up(n, SmallSymmetric::height));
    Vector w = v;
    Vector next = v;
    Vector image = v;
    for (Index j = 0; j < n; ++j) {
        const Index m = n - j - 1;
        auto column = a.col(first + j).tail(m + 1);
        for (Index i = j; i < n; ++i) column[i - j] = corner(i, j);
        column -= w[j] * v.segment(j, m + 1) + v[j] * w.segment(j, m + 1);
        diagonal[first + j] = column[0];
        if (m == 0) return;
        const double tau = taus[first + j] = make_reflector(column.tail(m));
        off_diagonal[first + j] = column[1];
        next.segment(j + 1, m) = column.tail(m);
        next[j + 1] = 1;
        corner.update_and_multiply(j + 1, v, w, next, image);
        v.swap(next);
        const auto own = v.segment(j + 1, m);
        const auto product = image.segment(j + 1, m);
        w.segment(j + 1, m) = tau * product - (0.5 * tau * tau * product.dot(own)) * own;
        // The rows above are finished, but still pass through their panel.
        v[j] = w[j] = next[j] = 0;
    }
}

}  // namespace lowdim::detail
