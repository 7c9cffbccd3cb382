// Adding rows to a summary, and merging two.
#pragma once

#include "lowdim/detail/axes/batch_terms.hpp"
#include "lowdim/detail/axes/column_lengths.hpp"
#include "lowdim/detail/axes/moments.hpp"
#include "lowdim/detail/axes/summary.hpp"
#include "lowdim/detail/dense/cholesky.hpp"

namespace lowdim {
namespace detail {

LOWDIM_DEFINE Rows as_factor(const Summary& summary, const Context& context) {
    if (summary.form != SummaryForm::scatter) return summary.matrix;
    const ColumnLengths lengths(summary.matrix.diagonal());
    const auto above_rounding = [](const Vector& values) {
        return (values.array() > arithmetic_error * values.sum()).count();
    };
    return lengths.factor(symmetric_eigen(lengths.scaled(summary.matrix), above_rounding, context));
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

/// Whether to try the scatter form for `rows` more. Checking it must cost less than their QR would.
inline bool tries_scatter(const Summary& summary, Index rows) {
    const Index d = summary.mean.size();
    if (!summary.adapts) return summary.form == SummaryForm::scatter;
    const double needed = double(needed_values(summary.squares, summary.n_components));
    return d > narrowest_scatter &&
           needed * square(needed) / 3 <= 4 * double(rows) * square(double(d)) &&
           (summary.form == SummaryForm::scatter ||
            summary.matrix.rows() + rows >= tallest_factor(summary));
}

/// The summary with the rows that have the moments of `more`. `add_own(S)` adds their scatter to S,
/// and `own_factor()` gives its factor.
template <class AddOwn, class OwnFactor>
Summary joined(Summary summary, const Summary& more, AddOwn&& add_own, OwnFactor&& own_factor,
               const Context& context) {
    using enum SummaryForm;
    const Index d = summary.mean.size();
    const Vector between = join_moments(summary, more);
    summary.rounding = std::max(summary.rounding, more.rounding);
    if (summary.form == moments) return summary;
    if (tries_scatter(summary, more.count)) {
        require_memory(4 * 8 * square(double(d)), "The scatter matrix");
        const Index needed = needed_values(summary.squares, summary.n_components);
        // Rows only raise eigenvalues. If the old ones suffice, the old matrix will not be needed
        // again.
        const bool is_sure =
            !summary.adapts || (summary.form == scatter &&
                                resolves(summary.matrix, summary.squares.sum(), needed, context));
        Rows sum;
        if (summary.form == factor) {
            sum = zeros<Rows>(d, d);
            add_squares(summary.matrix, sum, context);
        } else if (is_sure) {
            sum = std::move(summary.matrix);
        } else {
            sum = copy_as<Rows>(summary.matrix, context);
        }
        add_own(sum);
        add_squares(between.transpose(), sum, context);
        if (is_sure || resolves(sum, sum.trace(), needed, context)) {
            summary.form = scatter;
            summary.matrix = std::move(sum);
            return summary;
        }
    }
    // The earlier rows were resolved on their own, so their factor has lost nothing that is needed.
    Rows stacked =
        summary.form == scatter ? as_factor(summary, context) : std::move(summary.matrix);
    const Rows own = own_factor();
    const Index before = stacked.rows();
    require_memory(8 * double(before + own.rows() + 1) * double(d), "The summary");
    stacked.conservativeResize(before + own.rows() + 1, d);
    stacked.middleRows(before, own.rows()) = own;
    stacked.bottomRows(1) = between.transpose();
    if (summary.form == scatter) summary.form = factor;
    summary.matrix = stacked.rows() <= tallest_factor(summary)
                         ? std::move(stacked)
                         : factor_of(stacked, Vector::Zero(d), summary.squares,
                                     summary.form == factor ? d : summary.rank, context);
    return summary;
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

LOWDIM_DEFINE Summary copy_of(const Summary& s, const Context& context) {
    return {s.form,          s.rank,    s.count,
            s.mean,          s.squares, copy_as<Rows>(s.matrix, context),
            s.n_components,  s.adapts,  s.rounding,
            s.mean_remainder};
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
    using namespace detail;
    using enum SummaryForm;
    const Index d = x.cols();
    check_summary(summary, context);
    require(summary.count == 0 || d == summary.mean.size(), "X has ", d, " features, but ",
            summary.mean.size(), " are expected");
    const Context phase = context.phase("summary");
    const ColumnSummary columns = check_samples(x, phase);
    if (summary.count == 0) {
        summary = settled(std::move(summary), d, context);
        summary.mean = columns.mean;
        summary.squares = summary.mean_remainder = Vector::Zero(d);
        summary.matrix = zeros<Rows>(summary.form == scatter ? d : 0, d);
    }
    const Summary batch{.count = x.rows(),
                        .mean = columns.mean,
                        .squares = column_squares(x, columns.mean, phase),
                        .rounding = x.rounding(),
                        .mean_remainder = columns.mean_remainder};
    const Index most = summary.form == low_rank ? summary.rank : d;
    return joined(
        std::move(summary), batch, [&](Rows& sum) { add_scatter(x, columns, sum, phase); },
        [&] { return factor_of(x, columns.mean, columns.spread, most, phase); }, phase);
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
    return joined(std::move(a), b, add_own, [&] { return as_factor(b, context); }, context);
}

}  // namespace lowdim
