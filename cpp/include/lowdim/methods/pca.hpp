// Principal component analysis.
#pragma once

#include "lowdim/linalg/principal_axes.hpp"
#include "lowdim/linalg/randomized_svd.hpp"
#include "lowdim/methods/pca_model.hpp"
#include "lowdim/methods/pca_rank.hpp"

namespace lowdim {

/// All are exact, apart from `randomized`.
enum class PcaSolver {
    automatic,   ///< The cheaper of `covariance` and `krylov`.
    covariance,  ///< The covariance of tall data, or the Gram matrix of wide data.
    krylov,      ///< Passes over the data. For few components, or sparse data.
    full,        ///< QR and SVD.
    randomized,  ///< An approximation whose accuracy depends on `PcaOptions::randomized`.
};

struct PcaOptions {
    /// How many components to keep. By default min(rows, columns), unless a rule below chooses.
    std::optional<Index> n_components = {};
    /// Keep the fewest components that explain more than this share of the variance.
    std::optional<double> variance_fraction = {};
    /// Choose the number by Minka's maximum-likelihood rule. Needs rows >= columns.
    bool mle = false;
    /// Scale each coordinate to unit variance.
    bool whiten = false;
    PcaSolver solver = PcaSolver::automatic;
    /// The relative residual at which the Krylov solver stops; 0 means machine precision.
    double tolerance = 0;
    RandomizedOptions randomized = {};
};

struct PcaFit : PcaModel {
    /// Each component's share of the total variance.
    Vector explained_variance_ratio;
    /// The singular values of the centred data.
    Vector singular_values;
};

namespace detail {

inline void check_options(const PcaOptions& options, Index n, Index d) {
    const Index most = std::min(n, d), k = options.n_components.value_or(most);
    require(
        options.n_components.has_value() + options.variance_fraction.has_value() + options.mle <= 1,
        "give only one of n_components, variance_fraction and mle");
    require(k >= 0 && k <= most, "n_components=", k,
            " must be between 0 and min(n_samples, n_features)=", most);
    const double fraction = options.variance_fraction.value_or(0.5);
    require(fraction > 0 && fraction < 1, "the variance fraction must be between 0 and 1, not ",
            fraction);
    require(!options.mle || n >= d,
            "n_components='mle' is only supported if n_samples >= n_features");
    require(options.solver != PcaSolver::randomized || !(options.mle || options.variance_fraction),
            "the randomized solver needs a whole n_components");
    require_at_least("tol", options.tolerance, 0);
}

/// How many components the options keep of a whole spectrum; `k` if they name no rule.
inline Index chosen_rank(const Vector& values, double total, Index rows, Index cols, Index k,
                         const PcaOptions& options) {
    if (options.variance_fraction)
        return rank_for_fraction(values, total, *options.variance_fraction);
    if (!options.mle) return k;
    Vector all = Vector::Zero(cols);
    all.head(values.size()) = values;
    return rank_by_evidence(all, rows);
}

/// The Krylov route, while it stays cheaper than the covariance. A fraction is met by doubling.
inline std::optional<PrincipalAxes> try_krylov_axes(const TallMatrix& m, Index k,
                                                    const PcaOptions& options,
                                                    const Context& context) {
    const double dense_bytes = symmetric_eigen_bytes(m.cols(), 0);
    const bool forced = options.solver == PcaSolver::krylov ||
                        (dense_bytes > small_allocation && dense_bytes > available_memory());
    const double budget = forced ? infinity : m.gram_cost() + symmetric_eigen_cost(m.cols(), 0);
    const bool by_fraction = options.variance_fraction.has_value();
    for (k = by_fraction ? std::min<Index>(16, k) : k;; k = std::min(2 * k, m.cols())) {
        if ((by_fraction ? 6 : 1) * krylov_cost(gram_operator(m), k) > budget) return {};
        const auto pairs = axes_by_krylov(
            m, k, {.tolerance = options.tolerance, .max_cost = 1.5 * budget}, context);
        if (!pairs) return {};
        PrincipalAxes axes{*pairs, m.squared_norm(context)};
        if (!by_fraction) return axes;
        if (k < m.cols() && axes.values.sum() <= *options.variance_fraction * axes.total) continue;
        axes.vectors.conservativeResize(
            Eigen::NoChange,
            rank_for_fraction(axes.values, axes.total, *options.variance_fraction));
        return axes;
    }
}

inline PrincipalAxes principal_axes(const Data& x, const TallMatrix& m, double spread,
                                    const PcaOptions& options, const Context& context) {
    const Index k = std::min(options.n_components.value_or(m.cols()), m.cols());
    if (k == 0)
        return {{Vector(), Columns(m.cols(), 0)}, m.cols() > 0 ? m.squared_norm(context) : 0};
    const VectorCount count = [&](const Vector& values) {
        return chosen_rank(values, values.sum(), x.rows(), x.cols(), k, options);
    };
    if (options.solver == PcaSolver::full) return axes_by_qr(m, count, context);
    if (options.solver == PcaSolver::randomized) {
        // A last pass finds the best axes within the sketch, and their true variances.
        const Columns sketch =
            sketched_svd(m, k, options.randomized, suits_float(x, spread), context).v;
        const Eigenpairs best = axes_by_svd(m, &sketch, context);
        return {{best.values.head(k), best.vectors.leftCols(k)}, m.squared_norm(context)};
    }
    if (options.solver != PcaSolver::covariance && !options.mle)
        if (auto axes = try_krylov_axes(m, k, options, context)) return *axes;
    const bool try_float = suits_float(x, spread) && (options.variance_fraction || k < m.cols());
    return axes_by_gram(m, count, options.mle, try_float, context);
}

/// `k` components in the data's own columns. Constant columns, which M leaves out, come last.
inline Rows components_from(const TallMatrix& m, const PrincipalAxes& axes,
                            const ColumnSummary& columns, Index k, const Context& context) {
    const Index found = axes.vectors.cols(), d = columns.mean.size();
    Columns directions = axes.vectors;
    if (m.is_transposed() && found > 0) {
        // v = X^T u / sigma loses its orthogonality as sigma falls.
        directions = m.times(axes.vectors, context);
        if (axes.values[found - 1] > 1e-3 * axes.values[0])
            directions.colwise().normalize();
        else
            directions = orthonormalized(std::move(directions), context);
    }
    Rows components = Rows::Zero(k, d);
    for (Index c = 0; c < found; ++c) components.row(c)(m.kept_columns()) = directions.col(c);
    for (Index c = found, j = 0; c < k; ++j)
        if (columns.spread[j] == 0) components(c++, j) = 1;
    fix_signs(components.transpose());
    return components;
}

/// Completes a fit that has its components. `left_out()` gives the scatter outside them.
template <class LeftOut>
void set_variances(PcaFit& fit, const PrincipalAxes& axes, const ColumnSummary& columns, Index n,
                   LeftOut&& left_out) {
    const Index k = fit.components.rows(), most = std::min(n, columns.mean.size());
    // Variance within the rounding of the values that a component mixes is no variance.
    const Vector rounding =
        (columns.spread.array() > 0).select(2 * epsilon * columns.magnitude(), 0.0);
    Index real = std::min(axes.vectors.cols(), n - 1);
    while (real > 0 &&
           axes.values[real - 1] <=
               double(n) *
                   fit.components.row(real - 1).cwiseProduct(rounding.transpose()).squaredNorm())
        --real;
    Vector scatter = Vector::Zero(k);
    scatter.head(real) = axes.values.head(real);
    const double freedom = double(std::max<Index>(n - 1, 1));
    fit.mean = columns.mean;
    fit.singular_values = scatter.cwiseSqrt();
    fit.explained_variance = scatter / freedom;
    fit.explained_variance_ratio = axes.total > 0 ? scatter / axes.total : scatter;
    if (const double rest = k < std::min(most, n - 1) ? left_out() : 0;
        rest > 4 * double(n) * rounding.squaredNorm())
        fit.noise_variance = rest / freedom / double(most - k);
}

}  // namespace detail

/// Fits PCA without computing the training rows' coordinates.
inline PcaFit fit_pca(const Data& x, const PcaOptions& options = {}, const Context& context = {}) {
    const ColumnSummary columns = check_samples(x, context.phase("means"));
    const Index n = x.rows(), most = std::min(n, x.cols());
    detail::check_options(options, n, x.cols());
    const TallMatrix m(x, columns.mean, columns.spread, context);
    const PrincipalAxes axes =
        detail::principal_axes(x, m, columns.spread.maxCoeff(), options, context);
    const Index found = axes.vectors.cols();
    const Index k = options.mle || options.variance_fraction ? std::max<Index>(found, 1)
                                                             : options.n_components.value_or(most);

    PcaFit fit;
    fit.components = detail::components_from(m, axes, columns, k, context),
    fit.whiten = options.whiten;
    detail::set_variances(fit, axes, columns, n, [&] {
        const double rest = axes.total - fit.singular_values.squaredNorm();
        // Where that difference has cancelled, the residuals are measured.
        if (rest > (x.is_float32() ? 1e-3 : 1e-7) * axes.total) return rest;
        const Index block = std::max<Index>(256, (1 << 21) / x.cols());
        double errors = 0;
        for (Index b = 0; b < ceil_div(n, block); ++b)
            errors += fit.reconstruction_error(x.select_rows(piece(b, block, n)), context).sum();
        return errors * double(x.cols());
    });
    return fit;
}

template <class T>
struct Pca : PcaFit {
    Matrix<T> embedding;  ///< The training rows' coordinates.

    /// The coordinates of new rows.
    Matrix<T> transform(const Data& x, const Context& context = {}) const {
        return PcaModel::transform<T>(x, context);
    }
};

/// Principal component analysis of the rows of `x`, dense or sparse.
template <class X>
Pca<ScalarOf<X>> pca(const X& x, const PcaOptions& options = {}, const Context& context = {}) {
    const Data data(x);
    Pca<ScalarOf<X>> result{fit_pca(data, options, context), {}};
    result.embedding = result.template coordinates<ScalarOf<X>>(data, context);
    return result;
}

}  // namespace lowdim
