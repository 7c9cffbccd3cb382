// PCA of rows that are never all in one place.
#pragma once

#include "lowdim/detail/axes/summary.hpp"
#include "lowdim/detail/methods/pca.hpp"

namespace lowdim::detail {

inline PcaMoments moments_of(const Summary& summary) {
    const Vector deviation = (summary.squares / double(summary.count)).cwiseSqrt();
    return {summary.count, {summary.mean, deviation, deviation}, summary.rounding};
}

/// The PCA straight from a scatter matrix, unless it needs values that its eigensolver would lose.
inline std::optional<PcaFit> pca_from_scatter(const Summary& summary, const PcaMoments& moments,
                                              const PcaOptions& options, const Context& context) {
    const std::vector<Index> varying = indices_in(nonzero_runs(summary.squares));
    const double total = summary.squares.sum();
    bool resolved = true;
    const auto count = [&](const Vector& values) {
        const Index k = vector_count(options)(values);
        resolved = values[std::min(k, values.size() - 1)] >= resolved_in_scatter * total;
        return resolved ? k : 0;
    };
    const PrincipalAxes axes{
        symmetric_eigen(summary.matrix(varying, varying), count, context.phase("eigenvectors")),
        total};
    if (!resolved) return {};
    return fit_from_axes(in_all_columns(axes, varying, summary.mean.size()), moments, options,
                         [&](const Rows& found) {
                             return axes.values.tail(axes.values.size() - found.rows()).sum();
                         });
}

/// The PCA of the summarised rows. The solver options play no part.
inline PcaFit pca_from_summary(const Summary& summary, const PcaOptions& given = {},
                               const Context& context = {}) {
    check_summary(summary);
    const Index n = summary.count;
    const Index d = summary.mean.size();
    require(n > 0 && summary.form != SummaryForm::moments, "the summary holds no scatter");
    PcaOptions options{given.n_components, given.variance_fraction, given.mle, given.whiten};
    const Index most = std::min({n, d, summary.form == SummaryForm::low_rank ? summary.rank : d});
    if (!options.n_components && !options.variance_fraction && !options.mle)
        options.n_components = most;
    check_options(options, n, d);
    const Index k = options.n_components.value_or(options.mle ? most : 1);
    require(k <= most, "a low-rank summary of rank ", summary.rank, " cannot give ", k,
            " components");
    const PcaMoments moments = moments_of(summary);
    if (summary.form == SummaryForm::scatter)
        if (auto fit = pca_from_scatter(summary, moments, options, context)) return *fit;
    // The factor has the rows' own PCA. Rows of zeros make room for components without variance.
    Rows factor = as_factor(summary, context);
    factor.conservativeResizeLike(Rows::Zero(std::max<Index>({factor.rows(), k, 1}), d));
    const Data rows = factor;
    return PcaRoutes(rows, Vector::Zero(d), moments, context).fit(options, summary.squares.sum());
}

/// The passes that PCA makes over one block of rows, about the `mean` of all the blocks.
class BlockPasses {
public:
    BlockPasses(Data x, Vector mean) : x_(std::move(x)), mean_(std::move(mean)) {
        require(mean_.size() == x_.cols(), "the mean must match the columns");
    }

    /// S B. These add up over the blocks.
    Rows scatter_times(const Rows& b, const Context& context) const {
        return centred(b.rows(), context).gram_times(b, context);
    }
    /// R with R^T R = B^T S B. These stack.
    Rows factor_times(const Rows& b, const Context& context) const {
        const Columns basis = b;
        return centred(b.rows(), context).triangular_factor(&basis, context);
    }
    /// The scatter outside the orthonormal columns of B, which adds up too.
    double scatter_outside(const Rows& b, const Context& context) const {
        require(b.rows() == x_.cols(), "the vectors must match the columns");
        return detail::scatter_outside(x_, mean_, b.transpose(), context);
    }

private:
    TallMatrix centred(Index length, const Context& context) const {
        require(length == x_.cols(), "the vectors must match the columns");
        return {x_, mean_, Vector::Ones(x_.cols()), context, Turning::never};
    }

    Data x_;
    Vector mean_;
};

/// The results of `BlockPasses`, joined over all the blocks.
struct JoinedPasses {
    std::function<Rows(const Rows&, const Context&)> scatter_times, factor_times;
    std::function<double(const Rows&, const Context&)> scatter_outside;
};

/// The PCA of rows known by a `summary` of their moments and by passes: by the Krylov solver, or,
/// if it is the chosen one, by randomized subspace iteration in a few passes.
inline PcaFit pca_from_passes(const Summary& summary, const JoinedPasses& joined,
                              const PcaOptions& options, const Context& context = {}) {
    check_summary(summary);
    const Index d = summary.mean.size();
    require(options.n_components.value_or(0) >= 1 || options.variance_fraction,
            "with this many columns, n_components must be a whole number or a fraction");
    check_options(options, summary.count, d);
    const PcaMoments moments = moments_of(summary);
    const Index k = options.n_components.value_or(moments.most_components());
    // Such a pass is dear, so it takes wide blocks, and convergence is checked after each.
    constexpr double pass_cost = 1e12;
    constexpr Index pass_width = 16;
    const SymmetricOperator scatter{d, joined.scatter_times, pass_cost};
    const RowPasses passes{
        scatter,
        [&](const Columns& b, const Context& c) { return Qr(joined.factor_times(b, c), c).r(); },
        moments.rounding};
    const Context phase = context.phase("eigenvectors");
    const auto total = [&] { return summary.squares.sum(); };
    PrincipalAxes axes;
    if (options.solver == PcaSolver::randomized &&
        moments.rounding.least_column() >= dwarfed_share * total()) {
        // One more stands for the range that the route in memory takes at its end.
        const Index steps = power_iterations(options.randomized, k, moments.most_components()) + 1;
        const Rows sketch = power_sketch(scatter, k, steps, options.randomized, phase);
        axes = {best_axes_within(passes, sketch, k, phase), total()};
    } else {
        axes = *krylov_axes(passes, k, total, options, {.block_size = pass_width}, infinity, phase);
    }
    polish(passes, axes, trusted_when_squared, phase);
    const Index found = axes.vectors.cols();
    return fit_from_axes(
        {axes.values.head(found), axes.vectors.transpose(), axes.total}, moments, options,
        [&](const Rows& rows) { return joined.scatter_outside(rows.transpose(), phase); });
}

}  // namespace lowdim::detail
