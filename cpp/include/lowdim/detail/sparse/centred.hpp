// A sparse matrix minus its column means, kept as sparse plus rank one.
#pragma once

#include "lowdim/detail/sparse/product.hpp"
#include "lowdim/detail/support/csr.hpp"

namespace lowdim::detail {

/// Each column's sum of squares about its entry of `centre`.
inline Vector column_squares(SparseView x, const Vector& centre, const Context& context) {
    // Per column: the squares of the stored entries, and their number.
    const Index height = band_height(x);
    std::vector<Rows> parts(ceil_div(x.rows, height));
    parallel_ranges(context, x.rows, height, [&](Range rows) {
        Rows& sums = parts[rows.begin / height] = Rows::Zero(x.cols, 2);
        for (Index e = x.starts[rows.begin]; e < x.starts[rows.end]; ++e) {
            sums(x.indices[e], 0) += square(x.values[e] - centre[x.indices[e]]);
            ++sums(x.indices[e], 1);
        }
    });
    const Rows sums = sum_of(std::move(parts), context);
    return sums.col(0).array() + (double(x.rows) - sums.col(1).array()) * centre.array().square();
}

/// M = S - u v^T, or its transpose if `wide`.
class SparseCentred {
public:
    /// Subtracting a mean afterwards cancels badly only where it holds most of a column's sum of
    /// squares. Such a column is more than half full, so it is centred entry by entry instead.
    SparseCentred(SparseView x, Vector mean, bool wide, const Context& context)
        : given_(x), wide_(wide) {
        const Vector squares = column_squares(x, Vector::Zero(x.cols), context);
        Sparse heavy{x.cols};
        for (Index j = 0; j < x.cols; ++j)
            if (2 * double(x.rows) * square(mean[j]) > squares[j])
                heavy.add(j, std::exchange(mean[j], 0));
        heavy.end_row();
        if (!heavy.indices.empty()) {
            shifted_ = less_in_each_row(x, heavy, context);
            given_ = shifted_;
        }
        transposed_ = transpose(given_, context);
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
    static FixedSparse less_in_each_row(SparseView x, SparseView row, const Context& context) {
        std::vector<char> is_in_row(x.cols, false);
        for (const Id j : row.columns(0)) is_in_row[j] = true;
        const Index grain = grain_for(1 + x.entries() / x.rows);
        std::vector<Index> starts(x.rows + 1, 0);
        parallel_ranges(context, x.rows, grain, [&](Range rows) {
            for (Index i = rows.begin; i < rows.end; ++i)
                starts[i + 1] = row.entries() + std::ranges::count_if(x.columns(i), [&](Id j) {
                                    return !is_in_row[j];
                                });
        });
        std::partial_sum(starts.begin(), starts.end(), starts.begin());
        FixedSparse result(x.cols, std::move(starts));
        parallel_ranges(context, x.rows, grain, [&](Range rows) {
            Index next = result.starts[rows.begin];
            for (Index i = rows.begin; i < rows.end; ++i)
                merge_rows(x, i, row, 0, 0, [&](Id j, double a, double m) {
                    result.indices[next] = j;
                    result.values[next++] = a - m;
                });
        });
        return result;
    }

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
    FixedSparse shifted_, transposed_;
    Vector u_, v_;
};

}  // namespace lowdim::detail
