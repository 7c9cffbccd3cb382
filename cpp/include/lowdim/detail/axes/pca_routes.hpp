// Which route finds the principal axes, for rows in memory and for a summary.
#pragma once

#include "lowdim/detail/axes/pca_fit.hpp"
#include "lowdim/detail/axes/randomized_svd.hpp"
#include "lowdim/detail/axes/residuals.hpp"
#include "lowdim/detail/axes/summary.hpp"
#include "lowdim/detail/dense/householder.hpp"

namespace lowdim::detail {

/// The Krylov route, or nothing once it costs more than `budget`. A fraction is met by doubling.
inline std::optional<PrincipalAxes> krylov_axes(const RowPasses& m, Index k,
                                                const std::function<double()>& total,
                                                const PcaOptions& options, KrylovOptions krylov,
                                                double budget, const Context& context) {
    const bool by_fraction = options.variance_fraction.has_value();
    const Index most = k;
    krylov.tolerance = options.tolerance;
    // A run that has used its budget is probably close to its end.
    constexpr double overrun = 1.5;
    // A fraction starts with a few components, and may well need two more doublings.
    constexpr Index first_count = 16;
    constexpr double doubling_cost = 6;
    krylov.max_cost = overrun * budget;
    for (k = by_fraction ? std::min(first_count, k) : k;; k = std::min(2 * k, most)) {
        if ((by_fraction ? doubling_cost : 1) * krylov_cost(m.scatter, k) > budget) return {};
        const auto pairs = axes_by_krylov(m, k, krylov, context);
        if (!pairs) return {};
        PrincipalAxes axes{*pairs, total()};
        if (!by_fraction) return axes;
        if (k < most && axes.values.sum() <= *options.variance_fraction * axes.total) continue;
        axes.vectors.conservativeResize(
            Eigen::NoChange,
            rank_for_fraction(axes.values, axes.total, *options.variance_fraction));
        return axes;
    }
}

/// The routes for rows in memory: the data less its mean, or a summary's factor.
class PcaRoutes {
public:
    /// `total` is the whole scatter, if the rows hold only a part of it.
    PcaRoutes(const Data& x, Vector shift, const PcaMoments& moments, const Context& context,
              std::optional<double> total = {})
        : x_(x),
          shift_(std::move(shift)),
          moments_(moments),
          m_(x, shift_, moments.columns.spread, context),
          try_float_(suits_float(x, moments.columns.spread.maxCoeff())),
          context_(context),
          total_(total) {}

    PcaModel fit(const PcaOptions& options) const {
        return is_better_by_factor(options) ? fit_by_factor(options) : fit_rows(options);
    }

private:
    /// Whether a few huge columns, such as a timestamp, would spoil many of the covariance's axes,
    /// each of which would then be computed again from the data.
    bool is_better_by_factor(const PcaOptions& options) const {
        // Fewer rows are hardly more work than the factor, and a shorter tail is soon refined.
        constexpr Index rows_per_column = 4;
        constexpr Index columns_per_small_one = 8;
        const Index n = m_.cols();
        const Index k = std::min(options.n_components.value_or(n), n);
        const bool by_gram =
            options.solver == PcaSolver::covariance || options.solver == PcaSolver::automatic;
        if (!by_gram || options.variance_fraction || x_.sparse() || m_.is_transposed() ||
            m_.rows() < rows_per_column * n)
            return false;
        const Eigen::ArrayXd variances = moments_.columns.deviation.array().square();
        const Index large = (variances >= trusted_when_squared * variances.maxCoeff()).count();
        if (k <= large || columns_per_small_one * (n - large) < n) return false;
        // The Krylov route would run twice.
        return options.solver == PcaSolver::covariance || options.mle ||
               m_.gram_cost() + symmetric_eigen_cost(n, n) <
                   2 * krylov_cost({.size = n, .cost = m_.gram_times_cost()}, k);
    }

    PcaModel fit_by_factor(const PcaOptions& options) const {
        const Rows kept = graded_factor(m_, passes_over(m_, kept_rounding()), context_);
        const Rows factor =
            padded_factor(as_whole_rows(kept.transpose(), m_.kept_columns(), x_.cols(), context_),
                          options.n_components.value_or(0));
        const Data rows = factor;
        return PcaRoutes(rows, Vector::Zero(x_.cols()), moments_, context_, total_)
            .fit_rows(options);
    }

    PcaModel fit_rows(const PcaOptions& options) const {
        const auto finish = [&](FoundAxes axes, const PcaOptions& wanted) {
            axes.total = total_.value_or(axes.total);
            return fit_from_axes(
                std::move(axes), moments_, wanted,
                [&](const Rows& found) { return scatter_outside(x_, shift_, found, context_); },
                context_, trusted());
        };
        PcaModel fit = finish(find_axes(options), options);
        if (fit.explained_variance.all() || fit.noise_variance == 0 || m_.is_transposed())
            return fit;
        // The rounding of large columns has taken the place of a real component of small ones.
        return finish(find_axes({.solver = PcaSolver::covariance}),
                      {.n_components = fit.components.rows(), .whiten = options.whiten});
    }

    FoundAxes find_axes(const PcaOptions& options) const {
        const Index k = std::min(options.n_components.value_or(m_.cols()), m_.cols());
        if (k == 0)
            return {Vector(), Rows(0, x_.cols()), m_.cols() > 0 ? m_.squared_norm(context_) : 0};
        // Across the rows of wide data no column keeps its own scale, and the largest sets the
        // error.
        const double route_error = m_.is_transposed()
                                       ? square(arithmetic_error) * double(moments_.rows) *
                                             moments_.columns.deviation.squaredNorm()
                                       : 0;
        const RowPasses passes =
            passes_over(m_, m_.is_transposed() ? RoundingLevel(route_error) : kept_rounding());
        PrincipalAxes axes = by_chosen_route(passes, k, options);
        const Index found = axes.vectors.cols();
        const double dwarfed = dwarfed_share * axes.values[0];
        const bool blind_to_scales = m_.is_transposed() || options.solver == PcaSolver::randomized;
        // The noise variance is read too, so what the axes leave out counts as a last value.
        const double left_out = found < std::min(m_.cols(), moments_.rows - 1)
                                    ? axes.total - axes.values.head(found).sum()
                                    : infinity;
        if (blind_to_scales && moments_.rounding.least_column() < dwarfed &&
            (axes.values[found - 1] < dwarfed || left_out < trusted_when_squared * axes.total))
            return by_column_scales(found, axes.total);
        if (m_.is_transposed())
            axes.vectors = column_directions(axes);
        else
            polish(passes, axes, trusted(), context_);
        FoundAxes result = in_all_columns(axes, m_.kept_columns(), x_.cols(), context_);
        result.route_error = route_error;
        return result;
    }

    double trusted() const { return try_float_ ? trusted_in_float : trusted_when_squared; }
    RoundingLevel kept_rounding() const { return moments_.rounding.of_columns(m_.kept_columns()); }

    /// What the Krylov solver may spend on the data, before the Gram matrix is the better way.
    double krylov_budget(const RowPasses& passes, Index k, const PcaOptions& options) const {
        const Index n = m_.cols();
        if (!fits_in_memory(symmetric_eigen_bytes(n, 0))) return infinity;
        const double gram = m_.gram_cost() / (try_float_ ? 2 : 1) +
                            few_eigenpairs_cost(n, options.n_components ? k : n);
        if (options.solver != PcaSolver::krylov) return gram;
        // Asked for by name, it moves to the Gram matrix only for a saving that shows.
        constexpr double least_saving = 2e9;
        const bool is_cheaper = gram + least_saving < krylov_cost(passes.scatter, k);
        return is_cheaper && !x_.sparse() && options.n_components ? gram : infinity;
    }

    PrincipalAxes by_chosen_route(const RowPasses& passes, Index k,
                                  const PcaOptions& options) const {
        const auto total = [&] { return m_.squared_norm(context_); };
        if (options.solver == PcaSolver::full)
            return axes_by_qr(m_, passes, axis_count(options, total_), context_);
        if (options.solver == PcaSolver::randomized) {
            // A last pass finds the best axes within the sketch, and their true variances.
            const Columns sketch = sketched_svd(m_, k, options.randomized, try_float_, context_).v;
            return {best_axes_within(passes, sketch, k, context_), total()};
        }
        if (options.solver != PcaSolver::covariance && !options.mle)
            if (auto axes = krylov_axes(passes, k, total, options, {},
                                        krylov_budget(passes, k, options), context_))
                return *axes;
        const OptionalIndex known = options.n_components ? OptionalIndex(k) : OptionalIndex();
        return axes_by_gram(m_, passes, axis_count(options, total_), known,
                            try_float_ && (options.variance_fraction || k < m_.cols()), context_);
    }

    /// For when a huge column dwarfs others: the Krylov route among the columns, however many.
    FoundAxes by_column_scales(Index k, double total) const {
        const TallMatrix upright(x_, shift_, moments_.columns.spread, context_, Turning::never);
        const RowPasses passes = passes_over(upright, kept_rounding());
        PrincipalAxes axes{*axes_by_krylov(passes, k, {}, context_), total};
        polish(passes, axes, trusted_when_squared, context_);
        return in_all_columns(axes, upright.kept_columns(), x_.cols(), context_);
    }

    /// v = X^T u / sigma, which loses its orthogonality as sigma falls.
    Columns column_directions(const PrincipalAxes& axes) const {
        constexpr double still_orthogonal = 1e-3;
        constexpr double nearly_orthogonal = 1e-6;
        auto directions = copy_as<Columns>(m_.times(axes.vectors, context_), context_);
        const double last = axes.values[directions.cols() - 1];
        if (last <= nearly_orthogonal * axes.values[0])
            return orthonormalized(std::move(directions), context_);
        parallel_ranges(context_, directions.cols(), grain_for(directions.rows()), [&](Range cols) {
            for (Index c = cols.begin; c < cols.end; ++c) directions.col(c).normalize();
        });
        if (last > still_orthogonal * axes.values[0]) return directions;
        // Their overlaps are so small that one step of Gram and Schmidt's, all at once, will do.
        Columns mix = -product<Columns>(directions.transpose(), directions, context_);
        mix.triangularView<Eigen::StrictlyLower>().setZero();
        mix.diagonal().setOnes();
        return product<Columns>(directions, mix, context_);
    }

    const Data& x_;
    Vector shift_;
    const PcaMoments& moments_;
    TallMatrix m_;
    bool try_float_;
    const Context& context_;
    std::optional<double> total_;
};

inline PcaMoments moments_of(const Summary& summary) {
    const Vector deviation = square_roots(summary.squares / double(summary.count));
    return {summary.count, {summary.mean, deviation, deviation}, summary.rounding};
}

/// The PCA straight from a scatter matrix, unless it needs values that its eigensolver would lose.
inline std::optional<PcaModel> pca_from_scatter(const Summary& summary, const PcaMoments& moments,
                                                const PcaOptions& options, const Context& context) {
    const std::vector<Index> varying = indices_in(nonzero_runs(summary.squares));
    const double total = summary.squares.sum();
    bool resolved = true;
    const auto count = [&](const Vector& values) {
        const Index k = axis_count(options)(values, total);
        resolved = values[std::min(k, values.size() - 1)] >= resolved_in_scatter * total;
        return resolved ? k : 0;
    };
    const Context phase = context.phase("eigenvectors");
    // One more value than is kept tells whether the rest are resolved.
    const Index needed = options.n_components.value_or(summary.mean.size()) + 1;
    std::optional<Eigenpairs> pairs;
    if (needed < std::ssize(varying)) pairs = few_eigenpairs(summary.matrix, needed, phase);
    if (pairs)
        pairs->vectors = pairs->vectors(varying, Eigen::seqN(0, count(pairs->values))).eval();
    else
        pairs = symmetric_eigen(summary.matrix(varying, varying), count, phase);
    if (!resolved) return {};
    // A resolved value is far above the rounding of this difference.
    const double rest = total - pairs->values.head(pairs->vectors.cols()).sum();
    const bool has_all = pairs->values.size() == std::ssize(varying);
    return fit_from_axes(
        in_all_columns({*pairs, total}, varying, summary.mean.size(), context), moments, options,
        [&](const Rows& found) {
            return has_all ? pairs->values.tail(pairs->values.size() - found.rows()).sum() : rest;
        },
        context);
}

}  // namespace lowdim::detail
