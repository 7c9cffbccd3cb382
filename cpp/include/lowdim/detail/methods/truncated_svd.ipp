// The definitions for truncated_svd.hpp.
#pragma once

#include "lowdim/detail/axes/summary.hpp"
#include "lowdim/detail/dense/product.hpp"
#include "lowdim/detail/methods/pca_model.hpp"
#include "lowdim/detail/methods/truncated_svd.hpp"
#include "lowdim/detail/support/columns.hpp"

namespace lowdim {
namespace detail {

LOWDIM_DEFINE Summary about_origin(Summary summary) {
    check_summary(summary, serial());
    // X^T X = S + n mean mean^T.
    const Vector row = std::sqrt(double(summary.count)) * summary.mean;
    summary.squares += row.cwiseAbs2();
    if (summary.form == SummaryForm::scatter) {
        for (Index i = 0; i < row.size(); ++i)
            summary.matrix.row(i).head(i + 1) += row[i] * row.head(i + 1).transpose();
    } else if (summary.form != SummaryForm::moments) {
        summary.matrix.conservativeResize(summary.matrix.rows() + 1, Eigen::NoChange);
        summary.matrix.bottomRows(1) = row.transpose();
    }
    summary.mean.setZero();
    summary.mean_remainder.setZero();
    ++summary.count;
    return summary;
}

LOWDIM_DEFINE PcaOptions axes_options(const TruncatedSvdOptions& options, const Summary& summary) {
    const Index k = options.n_components;
    require(k >= 1, "n_components must be at least 1, not ", k);
    require(k <= summary.mean.size(), "n_components(", k, ") must be <= n_features(",
            summary.mean.size(), ").");
    // Rows that differ have been checked for this already.
    const double size = summary.mean.cwiseAbs().maxCoeff();
    require(size == 0 || size > smallest_difference || summary.squares.any(),
            "Input X has values too small to square (below 1e-140); rescale it");
    return {.n_components = std::min(k, summary.count),
            .solver = options.solver,
            .tolerance = options.tolerance,
            .randomized = options.randomized};
}

LOWDIM_DEFINE Vector scatter_along(const Data& x, const Vector& mean, const Rows& components,
                                   const Context& context) {
    const Vector no_variances;
    const Rows places =
        LinearMap{mean, components, no_variances, false}.apply<double>(x, true, context);
    std::vector<Rows> parts(ceil_div(places.rows(), block_rows_per_task));
    parallel_ranges(context, places.rows(), block_rows_per_task, [&](Range rows) {
        Rows& sums = parts[rows.begin / block_rows_per_task] = Rows::Zero(1, places.cols());
        for (Index i = rows.begin; i < rows.end; ++i) sums += places.row(i).cwiseAbs2();
    });
    return sum_of(std::move(parts), context).transpose();
}

LOWDIM_DEFINE TruncatedSvdModel model_of_axes(PcaModel axes, const Summary& summary,
                                              const Vector& scatter) {
    require(scatter.size() == axes.singular_values.size(), "each component needs its scatter");
    const Vector kept = (axes.singular_values.array() > 0).select(scatter, 0.0);
    const double total = summary.squares.sum();
    return {std::move(axes.components), axes.singular_values, kept / double(summary.count),
            total > 0 ? Vector(kept / total) : Vector::Zero(kept.size())};
}

}  // namespace detail

LOWDIM_DEFINE TruncatedSvdModel fit_truncated_svd(const Data& x, const TruncatedSvdOptions& options,
                                                  const Context& context) {
    using namespace detail;
    const Summary summary = with_rows({.form = SummaryForm::moments}, x, context);
    PcaModel axes =
        pca_of_summarized(x, about_origin(summary), axes_options(options, summary), context);
    const Vector scatter = scatter_along(x, summary.mean, axes.components, context);
    return model_of_axes(std::move(axes), summary, scatter);
}

LOWDIM_DEFINE TruncatedSvdModel truncated_svd(const Data& x, const TruncatedSvdOptions& options,
                                              const Context& context) {
    TruncatedSvdModel model = fit_truncated_svd(x, options, context);
    model.embedding = model.transform(x, context);
    return model;
}

template <class T>
Matrix<T> TruncatedSvdModel::transform(const Data& x, const Context& context) const {
    const Vector origin = Vector::Zero(components.cols());
    const Vector squares = singular_values.cwiseAbs2();
    return detail::LinearMap{origin, components, squares, false}.apply<T>(x, false, context);
}

LOWDIM_DEFINE Rows TruncatedSvdModel::inverse_transform(const Data& y,
                                                        const Context& context) const {
    PcaModel axes;
    axes.mean = Vector::Zero(components.cols());
    axes.components = components;
    return axes.inverse_transform(y, context);
}

}  // namespace lowdim
