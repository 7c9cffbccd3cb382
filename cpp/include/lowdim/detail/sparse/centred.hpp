// A sparse matrix minus its column means, kept as sparse plus rank one.
#pragma once

#include "lowdim/detail/sparse/product.hpp"
#include "lowdim/detail/support/csr.hpp"

namespace lowdim::detail {

/// M = S - u v^T, or its transpose if `wide`.
class SparseCentred {
public:
    /// Subtracting a mean afterwards cancels badly only where it holds most of a column's sum of
    /// squares. Such a column is more than half full, so it is centred entry by entry instead.
    SparseCentred(SparseView x, Vector mean, bool wide, const Context& context)
        : given_(x), wide_(wide) {
        transposed_ = transpose(given_, context);
        Vector squares(x.cols);
        parallel_ranges(context, x.cols, lists_per_task, [&](Range cols) {
            for (Index j = cols.begin; j < cols.end; ++j) squares[j] = squares_about(j, 0);
        });
        Sparse heavy{x.cols};
        for (Index j = 0; j < x.cols; ++j)
            if (2 * double(x.rows) * square(mean[j]) > squares[j])
                heavy.add(j, std::exchange(mean[j], 0));
        heavy.end_row();
        if (!heavy.indices.empty()) {
            shifted_.cols = x.cols;
            for (Index i = 0; i < x.rows; ++i) {
                merge_rows(x, i, heavy, 0, 0,
                           [&](Id j, double a, double m) { shifted_.add(j, a - m); });
                shifted_.end_row();
            }
            given_ = shifted_;
            transposed_ = {};
            transposed_ = transpose(given_, context);
        }
        u_ = Vector::Ones(x.rows);
        v_ = std::move(mean);
        if (wide_) u_.swap(v_);
    }
    SparseCentred(const SparseCentred&) = delete;

    Index entries() const { return given_.entries(); }
    Rows times(const Rows& b, const Context& context) const {
        return apply(s(), u_, v_, b, context);
    }
    Rows transposed_times(const Rows& b, const Context& context) const {
        return apply(s_transposed(), v_, u_, b, context);
    }

    /// The multiplications in S^T S.
    double gram_products() const {
        double count = 0;
        for (Index i = 0; i < s().rows; ++i) count += square(double(s().entries(i))) / 2;
        return count;
    }

    /// The lower triangle of M^T M = S^T S - w v^T - v w^T, with w = S^T u - (u.u / 2) v.
    Columns gram(const Context& context) const {
        const SparseView rows = s();
        const SparseView cols = s_transposed();
        const Index n = rows.cols;
        const Vector w = product(cols, u_, context) - u_.squaredNorm() / 2 * v_;
        auto gram = uninitialized<Columns>(n, n);
        parallel_ranges(context.main_loop(), n, long_rows_per_task, [&](Range range) {
            for (Index j = range.begin; j < range.end; ++j) {
                gram.col(j).setZero();
                for (Index e = cols.starts[j]; e < cols.starts[j + 1]; ++e) {
                    const Id i = cols.indices[e];
                    for (Index f = rows.starts[i + 1] - 1;
                         f >= rows.starts[i] && rows.indices[f] >= j; --f)
                        gram(rows.indices[f], j) += cols.values[e] * rows.values[f];
                }
                gram.col(j) -= v_[j] * w + w[j] * v_;
            }
        });
        return gram;
    }

    double squared_norm(const Context& context) const {
        const Vector& mean = wide_ ? u_ : v_;
        return parallel_sum(context, mean.size(), lists_per_task, [&](Range cols) {
            double total = 0;
            for (Index j = cols.begin; j < cols.end; ++j) total += squares_about(j, mean[j]);
            return total;
        });
    }

private:
    double squares_about(Index column, double centre) const {
        const SparseView columns = transposed_;
        double sum = double(columns.cols - columns.entries(column)) * square(centre);
        for (Index e = columns.starts[column]; e < columns.starts[column + 1]; ++e)
            sum += square(columns.values[e] - centre);
        return sum;
    }

    SparseView s() const { return wide_ ? SparseView(transposed_) : given_; }
    SparseView s_transposed() const { return wide_ ? given_ : SparseView(transposed_); }

    static Rows apply(SparseView s, const Vector& u, const Vector& v, const Rows& b,
                      const Context& context) {
        Rows result = product(s, b, context);
        multiply(u, product(v.transpose(), b, context), result, context, subtract_product);
        return result;
    }

    SparseView given_;
    bool wide_;
    Sparse shifted_, transposed_;
    Vector u_, v_;
};

}  // namespace lowdim::detail
