// Adding rows to a summary, and merging two.
#pragma once

#include "lowdim/detail/axes/batch_terms.hpp"
#include "lowdim/detail/axes/column_lengths.hpp"
#include "lowdim/detail/axes/moments.hpp"
#include "lowdim/detail/axes/summary.hpp"
#include "lowdim/detail/dense/cholesky.hpp"

namespace lowdim {
namespace detail {

inline Rows factor_of_scatter(const Rows& scatter, const Context& context) {
    const ColumnLengths lengths(scatter.diagonal());
    const auto above_rounding = [](const Vector& values) {
        return (values.array() > arithmetic_error * values.sum()).count();
    };
    return lengths.factor(symmetric_eigen(lengths.scaled(scatter), above_rounding, context));
}

LOWDIM_DEFINE Rows as_factor(const Summary& summary, const Context& context) {
    return summary.form == SummaryForm::scatter ? factor_of_scatter(summary.matrix, context)
                                                : summary.matrix;
}

LOWDIM_DEFINE Rows padded_factor(Rows factor, Index components) {
    const Index height = std::max<Index>({factor.rows(), components, 1});
    factor.conservativeResizeLike(Rows::Zero(height, factor.cols()));
    return factor;
}

/// The eigenvalues that a PCA reads: the components, and one more for the noise variance.
inline Index needed_values(const Vector& squares, OptionalIndex n_components) {
    return std::min((squares.array() > 0).count(), n_components.value_or(squares.size()) + 1);
}

/// The eigenvalues of any principal submatrix interlace with S's. So if the `count` largest columns
/// are definite beyond the rounding, so are `count` eigenvalues.
inline bool resolves(const Rows& scatter, double trace, Index count, const Context& context) {
    std::vector<Id> largest = identity_order(scatter.rows());
    std::ranges::stable_sort(largest, {}, [&](Id j) { return -scatter(j, j); });
    largest.resize(count);
    std::ranges::sort(largest);
    Rows part = scatter(largest, largest);
    part.diagonal().array() -= resolved_in_scatter * trace;
    return count == 0 || cholesky(part, context);
}

/// Rows pile up in a factor until it is twice as tall as wide, so that small batches share one QR.
inline Index tallest_factor(const Summary& summary) {
    return summary.form == SummaryForm::low_rank ? summary.rank : 2 * summary.mean.size();
}

/// Whether to try the scatter form for `rows` more than the `height` of the matrix. Checking it
/// must cost less than their QR would.
inline bool tries_scatter(const Summary& summary, Index height, Index rows) {
    const Index d = summary.mean.size();
    if (!summary.adapts) return summary.form == SummaryForm::scatter;
    const double needed = double(needed_values(summary.squares, summary.n_components));
    return d > narrowest_scatter &&
           needed * square(needed) / 3 <= 4 * double(rows) * square(double(d)) &&
           (summary.form == SummaryForm::scatter || height + rows >= tallest_factor(summary));
}

/// Adds the rows that have the moments of `more`. `add_own(S)` adds their scatter to S, and
/// `own_factor()` gives its factor. The `earlier` matrix is the summary's own, which may be used
/// up, or one that stands in for it and is only read.
template <class AddOwn, class OwnFactor>
void join(Summary& summary, const Rows& earlier, const Summary& more, AddOwn&& add_own,
          OwnFactor&& own_factor, const Context& context) {
    using enum SummaryForm;
    const Index d = summary.mean.size();
    const Vector between = join_moments(summary, more);
    summary.rounding = std::max(summary.rounding, more.rounding);
    if (summary.form == moments) return;
    if (tries_scatter(summary, earlier.rows(), more.count)) {
        require_memory(4 * 8 * square(double(d)), "The scatter matrix");
        const Index needed = needed_values(summary.squares, summary.n_components);
        // Rows only raise eigenvalues. If the old ones suffice, the old matrix will not be needed
        // again.
        const bool is_sure =
            !summary.adapts ||
            (summary.form == scatter && resolves(earlier, summary.squares.sum(), needed, context));
        Rows sum;
        if (summary.form == factor) {
            sum = zeros<Rows>(d, d);
            add_squares(earlier, sum, context);
        } else if (is_sure && &earlier == &summary.matrix) {
            sum = std::move(summary.matrix);
        } else {
            sum = copy_as<Rows>(earlier, context);
        }
        add_own(sum);
        add_squares(between.transpose(), sum, context);
        if (is_sure || resolves(sum, sum.trace(), needed, context)) {
            summary.form = scatter;
            summary.matrix = std::move(sum);
            return;
        }
    }
    // The earlier rows were resolved on their own, so their factor has lost nothing that is needed.
    const Rows converted = summary.form == scatter ? factor_of_scatter(earlier, context) : Rows();
    const Rows& top = summary.form == scatter ? converted : earlier;
    const Rows own = own_factor();
    require_memory(8 * double(top.rows() + own.rows() + 1) * double(d), "The summary");
    auto stacked = uninitialized<Rows>(top.rows() + own.rows() + 1, d);
    copy(top, stacked.topRows(top.rows()), context);
    copy(own, stacked.middleRows(top.rows(), own.rows()), context);
    stacked.bottomRows(1) = between.transpose();
    if (summary.form == scatter) summary.form = factor;
    summary.matrix = std::move(stacked);
    if (summary.matrix.rows() > tallest_factor(summary))
        summary.matrix = factor_of(summary.matrix, Vector::Zero(d), summary.squares,
                                   summary.form == factor ? d : summary.rank, context);
}

/// The same for the rows of `x`.
inline void add_rows(Summary& summary, const Rows& earlier, const Data& x, const Context& context) {
    const Index d = x.cols();
    require(summary.count == 0 || d == summary.mean.size(), "X has ", d, " features, but ",
            summary.mean.size(), " are expected");
    const Context phase = context.phase("summary");
    const ColumnSummary columns = check_samples(x, phase);
    const bool is_first = summary.count == 0;
    if (is_first) {
        summary = settled(std::move(summary), d, context);
        summary.mean = columns.mean;
        summary.squares = summary.mean_remainder = Vector::Zero(d);
        summary.matrix = zeros<Rows>(summary.form == SummaryForm::scatter ? d : 0, d);
    }
    const Summary batch{.count = x.rows(),
                        .mean = columns.mean,
                        .squares = column_squares(x, columns.mean, phase),
                        .rounding = x.rounding(),
                        .mean_remainder = columns.mean_remainder};
    const Index most = summary.form == SummaryForm::low_rank ? summary.rank : d;
    join(
        summary, is_first ? summary.matrix : earlier, batch,
        [&](Rows& sum) { add_scatter(x, columns, sum, phase); },
        [&] { return factor_of(x, columns.mean, columns.spread, most, phase); }, phase);
}

LOWDIM_DEFINE void check_summary(const Summary& s, const Context& context) {
    if (s.count == 0) return;
    const Index d = s.mean.size();
    const double sum = parallel_sum(context, s.matrix.rows(), grain_for(d), [&](Range rows) {
        return s.matrix.middleRows(rows.begin, rows.size()).sum();
    });
    require(s.count > 0 && d > 0 && s.rank >= 1 && s.form != SummaryForm::automatic &&
                s.n_components.value_or(0) >= 0 && s.squares.size() == d &&
                s.mean_remainder.size() == d && s.matrix.cols() == d &&
                (s.form != SummaryForm::scatter || s.matrix.rows() == d) && s.mean.allFinite() &&
                s.squares.allFinite() && s.squares.minCoeff() >= 0 && std::isfinite(sum),
            "the summary is damaged: its arrays do not fit together, or are not finite");
}

LOWDIM_DEFINE Summary extended(const Summary& s, const Data& x, const Context& context) {
    check_summary(s, context);
    Summary summary{.form = s.form,
                    .rank = s.rank,
                    .count = s.count,
                    .mean = s.mean,
                    .squares = s.squares,
                    .matrix = Rows(0, s.mean.size()),
                    .n_components = s.n_components,
                    .adapts = s.adapts,
                    .rounding = s.rounding,
                    .mean_remainder = s.mean_remainder};
    add_rows(summary, s.matrix, x, context);
    return summary;
}

LOWDIM_DEFINE bool resolves(const Summary& summary, OptionalIndex n_components,
                            const Context& context) {
    check_summary(summary, context);
    return summary.form != SummaryForm::scatter ||
           resolves(summary.matrix, summary.matrix.trace(),
                    needed_values(summary.squares, n_components), context);
}

/// The components that a low-rank summary serves when it is not told how many.
inline constexpr Index usual_components = 200;

/// Directions beyond the components catch what later rows will move up among them.
inline Index rank_for(Index components) {
    constexpr Index spare = 100;
    return 2 * components + spare;
}

LOWDIM_DEFINE Summary settled(Summary empty, Index cols, const Context& context) {
    require_at_least("rank", double(empty.rank), 1);
    require_at_least("n_components", double(empty.n_components.value_or(0)), 0);
    if (empty.form != SummaryForm::automatic) return empty;
    empty.adapts = cols <= widest_scatter;
    empty.form = empty.adapts ? SummaryForm::factor : SummaryForm::low_rank;
    if (empty.adapts) return empty;
    empty.rank = rank_for(empty.n_components.value_or(usual_components));
    context.warn(message("With ", cols, " columns, the summary keeps only the ", empty.rank,
                         " leading directions, so its result is approximate. PCA is exact, on "
                         "memory-mapped files and Dask arrays too."));
    return empty;
}

LOWDIM_DEFINE Index batch_rows(const Summary& summary, Index rows) {
    // Each batch costs an eigensolver of its own order, and each cut loses a little.
    constexpr Index low_rank_batch = 2000;
    return summary.form == SummaryForm::low_rank ? low_rank_batch : rows;
}

LOWDIM_DEFINE Index default_components(const Summary& summary) {
    const Index most = std::min(summary.count, summary.mean.size());
    return summary.form == SummaryForm::low_rank ? std::min({most, summary.rank, usual_components})
                                                 : most;
}

LOWDIM_DEFINE Vector column_variances(const Summary& summary) {
    return summary.squares / double(summary.count);
}

LOWDIM_DEFINE Summary summary_from_axes(Index count, const Vector& mean, const Vector& variances,
                                        const Vector& singular_values, const Rows& components) {
    require(singular_values.size() == components.rows(),
            "components_ and singular_values_ do not have matching shapes");
    Summary summary{.form = SummaryForm::low_rank,
                    .rank = rank_for(components.rows()),
                    .count = count,
                    .mean = mean,
                    .squares = variances * double(count),
                    .matrix = singular_values.asDiagonal() * components,
                    .mean_remainder = Vector::Zero(mean.size())};
    check_summary(summary, serial());
    return summary;
}

}  // namespace detail

LOWDIM_DEFINE Summary with_rows(Summary summary, const Data& x, const Context& context) {
    detail::check_summary(summary, context);
    detail::add_rows(summary, summary.matrix, x, context);
    return summary;
}

LOWDIM_DEFINE Summary merged(Summary a, const Summary& b, const Context& context) {
    using namespace detail;
    check_summary(a, context);
    check_summary(b, context);
    if (a.count == 0 || b.count == 0) return a.count > 0 ? a : b;
    require((a.form == b.form || (a.adapts && b.adapts)) && a.mean.size() == b.mean.size(),
            "summaries must have the same form and width to merge");
    const auto add_own = [&](Rows& sum) {
        if (b.form == SummaryForm::scatter)
            sum += b.matrix;
        else
            add_squares(b.matrix, sum, context);
    };
    join(a, a.matrix, b, add_own, [&] { return as_factor(b, context); }, context);
    return a;
}

}  // namespace lowdim
