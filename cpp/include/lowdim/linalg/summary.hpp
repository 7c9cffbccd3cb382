// A summary of some rows from which their PCA follows, and which merges with any other.
// Streaming, Dask and the landmark methods all go through it.
#pragma once

#include "lowdim/linalg/principal_axes.hpp"

namespace lowdim {

/// How a summary holds the scatter matrix S = (X - mean)^T (X - mean).
enum class SummaryForm {
    /// `factor` for few or badly scaled columns, `scatter` up to `widest_scatter`, then `low_rank`.
    automatic,
    /// S itself. Fastest, but it resolves variances only down to about 1e-15 of the largest.
    scatter,
    /// F with F^T F = S. It squares nothing, and takes several times as long.
    factor,
    /// The leading rows of such an F: an approximation.
    low_rank,
    /// Only the diagonal of S.
    moments,
};

inline constexpr Index widest_scatter = 4096;

struct Summary {
    SummaryForm form = SummaryForm::automatic;
    /// The most rows of a `low_rank` factor.
    Index rank = 100;
    Index count = 0;
    Vector mean = {};
    Vector squares = {};  ///< The diagonal of S.
    Rows matrix = {};     ///< The lower triangle of S, or F.
};

namespace detail {

inline Vector column_squares(const Data& x, const Vector& mean, const Context& context) {
    const Index d = x.cols();
    if (const SparseView* s = x.sparse()) {
        Vector squares = Vector::Zero(d), absent = Vector::Constant(d, double(x.rows()));
        for (Index e = 0; e < s->entries(); ++e)
            squares[s->indices[e]] += square(s->values[e] - mean[s->indices[e]]),
                --absent[s->indices[e]];
        return squares + absent.cwiseProduct(mean.cwiseAbs2());
    }
    const Index grain = std::max(grain_for(d), ceil_div(x.rows(), 256));
    Rows parts = Rows::Zero(ceil_div(x.rows(), grain), d);
    parallel_ranges(context, x.rows(), grain, [&](Range rows) {
        Eigen::RowVectorXd row(d);
        for (Index i = rows.begin; i < rows.end; ++i) {
            x.read({i, i + 1}, Range{0, d}, View<double>(row), mean.data());
            parts.row(rows.begin / grain) += row.cwiseAbs2();
        }
    });
    return parts.colwise().sum();
}

inline SummaryForm form_for(const Vector& squares) {
    if (squares.size() > widest_scatter) return SummaryForm::low_rank;
    const double least = (squares.array() > 0).select(squares, infinity).minCoeff();
    return squares.size() <= 128 || least < 1e-8 * squares.maxCoeff() ? SummaryForm::factor
                                                                      : SummaryForm::scatter;
}

/// F, with at most `most` rows, for the rows of `x` less `shift`. Columns without `weights` are
/// zero.
inline Rows factor_of(const Data& x, const Vector& shift, const Vector& weights, Index most,
                      const Context& context) {
    if (x.rows() <= std::min(most, x.cols())) {
        Rows rows(x.rows(), x.cols());
        x.read({0, x.rows()}, Range{0, x.cols()}, View<double>(rows), shift.data());
        return rows;
    }
    const TallMatrix m(x, shift, weights, context);
    Columns kept;  // F^T, for the kept columns
    if (m.cols() > 0 && m.cols() <= most && !m.is_transposed()) {
        kept = m.triangular_factor(nullptr, context).transpose();
    } else if (m.cols() > 0) {
        const Index rank = std::min(most, m.cols());
        const PrincipalAxes axes =
            axes_by_gram(m, [&](const Vector&) { return rank; }, false, false, context);
        kept = m.is_transposed()
                   ? Columns(m.times(axes.vectors, context))
                   : Columns(axes.vectors * axes.values.head(rank).cwiseSqrt().asDiagonal());
    }
    Rows factor = Rows::Zero(kept.cols(), x.cols());
    for (Index r = 0; r < kept.cols(); ++r) factor.row(r)(m.kept_columns()) = kept.col(r);
    return factor;
}

inline void add_scatter(const Data& x, const ColumnSummary& columns, Rows& scatter,
                        const Context& context) {
    if (x.rows() <= x.cols()) {
        const Rows rows = factor_of(x, columns.mean, columns.spread, x.cols(), context);
        return multiply(rows.transpose(), rows, scatter, context,
                        {.write = Write::merge, .band = lower_triangle});
    }
    const TallMatrix m(x, columns.mean, columns.spread, context);
    if (m.cols() == 0) return;
    const Columns gram = m.gram(context);
    for (Index j = 0; j < m.cols(); ++j)
        for (Index i = j; i < m.cols(); ++i)
            scatter(m.kept_columns()[i], m.kept_columns()[j]) += gram(i, j);
}

/// Joins two groups' moments. Returns g, where g g^T is the scatter between their means (Chan).
inline Vector join_moments(Summary& summary, Index count, const Vector& mean,
                           const Vector& squares) {
    const double share = double(count) / double(summary.count + count);
    const Vector between = std::sqrt(double(summary.count) * share) * (mean - summary.mean);
    summary.mean += share * (mean - summary.mean);
    summary.squares += squares + between.cwiseAbs2();
    summary.count += count;
    return between;
}

inline void join_matrix(Summary& summary, const Rows& factor, const Vector& between,
                        const Context& context) {
    const Index d = between.size();
    if (summary.form == SummaryForm::scatter) {
        for (Index i = 0; i < d; ++i)
            summary.matrix.row(i).head(i + 1) += between[i] * between.head(i + 1).transpose();
    } else if (summary.form != SummaryForm::moments) {
        Rows stacked(summary.matrix.rows() + factor.rows() + 1, d);
        stacked.topRows(summary.matrix.rows()) = summary.matrix;
        stacked.middleRows(summary.matrix.rows(), factor.rows()) = factor;
        stacked.bottomRows(1) = between.transpose();
        summary.matrix = factor_of(stacked, Vector::Zero(d), summary.squares,
                                   summary.form == SummaryForm::factor ? d : summary.rank, context);
    }
}

}  // namespace detail

/// The summary with the rows of `x` added.
inline Summary with_rows(Summary summary, const Data& x, const Context& context = {}) {
    using enum SummaryForm;
    const Index d = x.cols();
    require(summary.count == 0 || d == summary.mean.size(), "X has ", d, " features, but ",
            summary.mean.size(), " are expected");
    const Context phase = context.phase("summary");
    const ColumnSummary columns = check_samples(x, phase);
    const Vector squares = detail::column_squares(x, columns.mean, phase);
    if (summary.count == 0) {
        require_at_least("rank", double(summary.rank), 1);
        if (summary.form == automatic) summary.form = detail::form_for(squares);
        if (summary.form == scatter)
            require_memory(32 * square(double(d)), "The scatter matrix", "");
        summary.mean = columns.mean, summary.squares = Vector::Zero(d);
        summary.matrix = Rows::Zero(summary.form == scatter ? d : 0, d);
    }
    Rows own;
    if (summary.form == scatter) detail::add_scatter(x, columns, summary.matrix, phase);
    if (summary.form == factor || summary.form == low_rank)
        own = detail::factor_of(x, columns.mean, columns.spread,
                                summary.form == factor ? d : summary.rank, phase);
    detail::join_matrix(summary, own,
                        detail::join_moments(summary, x.rows(), columns.mean, squares), phase);
    return summary;
}

/// The summary of the rows of both, which must have the same form.
inline Summary merged(Summary a, const Summary& b, const Context& context = {}) {
    if (a.count == 0 || b.count == 0) return a.count > 0 ? a : b;
    require(a.form == b.form && a.mean.size() == b.mean.size(),
            "summaries must have the same form and width to merge");
    if (a.form == SummaryForm::scatter) a.matrix += b.matrix;
    detail::join_matrix(a, b.matrix, detail::join_moments(a, b.count, b.mean, b.squares), context);
    return a;
}

}  // namespace lowdim
