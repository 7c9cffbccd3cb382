// PCA of rows that are never all in one place.
#pragma once

#include "lowdim/linalg/summary.hpp"
#include "lowdim/methods/pca.hpp"

namespace lowdim {
namespace detail {

inline PcaFit fit_from_axes(const Summary& summary, PrincipalAxes axes, const PcaOptions& options) {
    const Index k = axes.vectors.cols(), most = std::min(summary.count, summary.mean.size());
    fix_signs(axes.vectors);
    PcaFit fit;
    fit.components = axes.vectors.transpose(), fit.whiten = options.whiten;
    const ColumnSummary columns{summary.mean,
                                (summary.squares / double(summary.count)).cwiseSqrt()};
    const bool complete = axes.values.size() >= most && summary.form != SummaryForm::low_rank;
    set_variances(fit, axes, columns, summary.count, [&] {
        return complete ? axes.values.tail(axes.values.size() - k).sum()
                        : axes.total - axes.values.head(k).sum();
    });
    return fit;
}

/// Eigenvalues of a scatter matrix below its rounding become zero.
inline Vector above_rounding(const Vector& values) {
    return (values.array() > 8 * epsilon * values[0]).select(values, 0.0);
}

}  // namespace detail

/// The PCA of the summarised rows. The solver options play no part.
inline PcaFit pca_from_summary(const Summary& summary, PcaOptions options = {},
                               const Context& context = {}) {
    const Index n = summary.count, d = summary.mean.size();
    require(n > 0 && summary.form != SummaryForm::moments, "the summary holds no scatter");
    options.solver = PcaSolver::automatic;
    detail::check_options(options, n, d);
    const Index most = std::min({n, d, summary.form == SummaryForm::low_rank ? summary.rank : d});
    const Index k = options.n_components.value_or(most);
    require(k <= most, "a low-rank summary of rank ", summary.rank, " cannot give ", k,
            " components");
    const double total = summary.squares.sum();
    const auto count = [&](const Vector& values) {
        return std::min(most, detail::chosen_rank(values, total, n, d, k, options));
    };
    const Context phase = context.phase("eigenvectors");
    if (summary.form == SummaryForm::scatter) {
        Eigenpairs pairs = symmetric_eigen(
            summary.matrix, [&](const Vector& v) { return count(detail::above_rounding(v)); },
            phase);
        return detail::fit_from_axes(
            summary, {{detail::above_rounding(pairs.values), std::move(pairs.vectors)}, total},
            options);
    }
    Columns transposed = Columns::Zero(d, std::max(most, summary.matrix.rows()));
    transposed.leftCols(summary.matrix.rows()) = summary.matrix.transpose();
    const Svd factors = tall_svd(std::move(transposed), false, phase);
    const Vector values = factors.values.cwiseAbs2();
    return detail::fit_from_axes(summary, {{values, factors.u.leftCols(count(values))}, total},
                                 options);
}

/// S B, for the scatter S of the rows of `x` about `mean`. These add up over blocks of rows.
inline Rows scatter_times(const Data& x, const Vector& mean, const Rows& b,
                          const Context& context = {}) {
    require(mean.size() == x.cols() && b.rows() == x.cols(),
            "the mean and the vectors must match the columns");
    const TallMatrix m(x, mean, Vector::Ones(x.cols()), context);
    return m.is_transposed() ? m.times(m.transposed_times(b, context), context)
                             : m.gram_times(b, context);
}

/// The PCA of rows known by their `moments` and by their scatter as an operator: by the Krylov
/// solver, or, if it is the chosen one, by randomized subspace iteration in a few applications.
inline PcaFit pca_from_operator(const Summary& moments, const SymmetricOperator& scatter,
                                const PcaOptions& options, const Context& context = {}) {
    const Index d = moments.mean.size(), k = options.n_components.value_or(0);
    detail::check_options(options, moments.count, d);
    require(k >= 1, "with this many columns, n_components must be a whole number");
    const Context phase = context.phase("eigenvectors");
    Eigenpairs pairs;
    if (options.solver == PcaSolver::randomized) {
        const RandomizedOptions& randomized = options.randomized;
        Rows basis,
            image =
                Random(randomized.seed).matrix(d, k + std::min(randomized.n_oversamples, d - k));
        for (Index i = 0; i <= randomized.iterations(k, std::min(d, moments.count)) + 1; ++i) {
            basis = orthonormalized(image, phase);
            image = scatter.apply(basis, phase);
        }
        pairs = symmetric_eigen(product<Columns>(basis.transpose(), image, phase), k, phase);
        pairs.vectors = product<Columns>(basis, pairs.vectors, phase);
    } else {
        pairs = krylov_eigh(scatter, k, {.tolerance = options.tolerance, .block_size = 16}, phase);
    }
    return detail::fit_from_axes(
        moments,
        {{detail::above_rounding(pairs.values), std::move(pairs.vectors)}, moments.squares.sum()},
        options);
}

}  // namespace lowdim
