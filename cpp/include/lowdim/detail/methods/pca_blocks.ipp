// The definitions for pca_blocks.hpp.
#pragma once

#include "lowdim/detail/axes/pca_routes.hpp"
#include "lowdim/detail/methods/pca_blocks.hpp"

namespace lowdim::detail {

LOWDIM_DEFINE BlockPasses::BlockPasses(Data x, Vector mean)
    : x_(std::move(x)), mean_(std::move(mean)) {
    require(mean_.size() == x_.cols(), "the mean must match the columns");
}

LOWDIM_DEFINE Rows BlockPasses::scatter_times(const Rows& b, const Context& context) const {
    return centred(b.rows(), context).gram_times(b, context);
}

LOWDIM_DEFINE Rows BlockPasses::factor_times(const Rows& b, const Context& context) const {
    const Columns basis = b;
    return centred(b.rows(), context).triangular_factor(&basis, context);
}

LOWDIM_DEFINE double BlockPasses::scatter_outside(const Rows& b, const Context& context) const {
    require(b.rows() == x_.cols(), "the vectors must match the columns");
    return detail::scatter_outside(x_, mean_, b.transpose(), context);
}

LOWDIM_DEFINE TallMatrix BlockPasses::centred(Index length, const Context& context) const {
    require(length == x_.cols(), "the vectors must match the columns");
    return {x_, mean_, Vector::Ones(x_.cols()), context, Turning::never};
}

/// The PCA of rows known by a `summary` of their moments and by passes: by the Krylov solver, or,
/// if it is the chosen one, by randomized subspace iteration in a few passes.
inline PcaModel pca_from_passes(const Summary& summary, const JoinedPasses& joined,
                                const PcaOptions& options, const Context& context) {
    check_summary(summary, context);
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
        [&](const Rows& rows) { return joined.scatter_outside(rows.transpose(), phase); }, phase);
}

LOWDIM_DEFINE SummaryForm first_summary_form(Index cols, PcaSolver solver) {
    if (cols > widest_scatter || solver == PcaSolver::krylov || solver == PcaSolver::randomized)
        return SummaryForm::moments;
    return solver == PcaSolver::full ? SummaryForm::factor : SummaryForm::scatter;
}

LOWDIM_DEFINE PcaModel pca_of_blocks(const Summary& first, const JoinedPasses& joined,
                                     const PcaOptions& options, const Context& context) {
    if (first.form == SummaryForm::moments) return pca_from_passes(first, joined, options, context);
    PcaModel model = pca_from_summary(first, options, context);
    const OptionalIndex needed =
        options.mle ? OptionalIndex() : OptionalIndex(model.components.rows());
    if (resolves(first, needed, context)) return model;
    return pca_from_summary(joined.factor_summary(), options, context);
}

}  // namespace lowdim::detail
