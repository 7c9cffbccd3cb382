// Fitting PCA.
#pragma once

#include "lowdim/detail/axes/pca_routes.hpp"
#include "lowdim/detail/methods/metric_scales.ipp"
#include "lowdim/detail/methods/pca_blocks.ipp"
#include "lowdim/detail/methods/pca_model.ipp"

namespace lowdim {

LOWDIM_DEFINE PcaModel fit_pca(const Data& x, const PcaOptions& options, const Context& context) {
    using namespace detail;
    const PcaMoments moments(x.rows(), check_samples(x, context.phase("means")), x.rounding());
    check_options(options, x.rows(), x.cols());
    return PcaRoutes(x, moments.columns.mean, moments, context).fit(options);
}

LOWDIM_DEFINE PcaModel detail::pca_of_summarized(const Data& x, const Summary& summary,
                                                 const PcaOptions& options,
                                                 const Context& context) {
    check_options(options, summary.count, x.cols());
    return PcaRoutes(x, summary.mean, moments_of(summary), context).fit(options);
}

LOWDIM_DEFINE PcaModel pca(const Data& x, const PcaOptions& options, const Context& context) {
    PcaModel model = fit_pca(x, options, context);
    model.embedding = model.coordinates(x, context);
    return model;
}

LOWDIM_DEFINE PcaModel pca_from_summary(const Summary& summary, const PcaOptions& given,
                                        const Context& context) {
    using namespace detail;
    check_summary(summary, context);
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
    // The factor has the rows' own PCA.
    const bool is_ready =
        summary.form != SummaryForm::scatter && summary.matrix.rows() >= std::max<Index>(k, 1);
    const Rows factor = is_ready ? Rows() : padded_factor(as_factor(summary, context), k);
    const Data rows = is_ready ? summary.matrix : factor;
    return PcaRoutes(rows, Vector::Zero(d), moments, context, summary.squares.sum()).fit(options);
}

}  // namespace lowdim
