// What a batch of rows adds to a summary, in each of its forms.
#pragma once

#include "lowdim/detail/axes/principal_axes.hpp"
#include "lowdim/detail/sparse/centred.hpp"

namespace lowdim::detail {

inline Vector column_squares(const Data& x, const Vector& mean, const Context& context) {
    if (x.sparse()) return column_squares(*x.sparse(), mean, context);
    const Index d = x.cols();
    const Index grain = std::max(grain_for(d), ceil_div(x.rows(), most_partial_results));
    Rows parts = zeros<Rows>(ceil_div(x.rows(), grain), d);
    parallel_ranges(context, x.rows(), grain, [&](Range rows) {
        Eigen::RowVectorXd row(d);
        for (Index i = rows.begin; i < rows.end; ++i) {
            x.read({i, i + 1}, Range{0, d}, View<double>(row), mean.data());
            parts.row(rows.begin / grain) += row.cwiseAbs2();
        }
    });
    return parts.colwise().sum();
}

/// F, with at most `most` rows, for the rows of `x` less `shift`. Columns without `weights` are
/// zero.
inline Rows factor_of(const Data& x, const Vector& shift, const Vector& weights, Index most,
                      const Context& context) {
    if (x.rows() <= std::min(most, x.cols())) {
        auto rows = uninitialized<Rows>(x.rows(), x.cols());
        x.read({0, x.rows()}, Range{0, x.cols()}, View<double>(rows), shift.data());
        return rows;
    }
    const TallMatrix m(x, shift, weights, context);
    Columns kept;  // F^T, for the kept columns
    if (m.cols() > 0 && m.cols() <= most && !m.is_transposed()) {
        kept = m.triangular_factor(nullptr, context).transpose();
    } else if (m.cols() > 0) {
        const Index rank = std::min(most, m.cols());
        const PrincipalAxes axes = axes_by_gram(
            m, passes_over(m, RoundingLevel(square(arithmetic_error) * m.squared_norm(context))),
            [&](const Vector&, double) { return rank; }, rank, false, context);
        kept = m.is_transposed()
                   ? Columns(m.times(axes.vectors, context))
                   : Columns(axes.vectors * square_roots(axes.values.head(rank)).asDiagonal());
    }
    return as_whole_rows(kept, m.kept_columns(), x.cols(), context);
}

inline void add_squares(ConstView factor, Rows& scatter, const Context& context) {
    if (factor.rows > 0)
        multiply(factor.transposed(), factor, scatter, context,
                 {.write = Write::merge, .band = lower_triangle});
}

inline void add_scatter(const Data& x, const ColumnSummary& columns, Rows& scatter,
                        const Context& context) {
    if (x.rows() <= x.cols())
        return add_squares(factor_of(x, columns.mean, columns.spread, x.cols(), context), scatter,
                           context);
    const TallMatrix m(x, columns.mean, columns.spread, context);
    if (m.cols() == 0) return;
    const Columns gram = m.gram(context);
    for (Index j = 0; j < m.cols(); ++j)
        for (Index i = j; i < m.cols(); ++i)
            scatter(m.kept_columns()[i], m.kept_columns()[j]) += gram(i, j);
}

}  // namespace lowdim::detail
