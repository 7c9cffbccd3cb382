#include "lowdim/detail/axes/summary.hpp"
#include "lowdim/detail/methods/metric_scales.hpp"
#include "lowdim/detail/methods/pca_blocks.hpp"
#include "lowdim/detail/methods/pca_model.hpp"
#include "record.hpp"

namespace lowdim::python {

static void bind_summary(py::module_& m) {
    using Self = Summary;
    auto cls = bind_record<Self>(
        m, "Summary",
        {LOWDIM_FIELD(form), LOWDIM_FIELD(rank), LOWDIM_FIELD(count), LOWDIM_FIELD(mean),
         LOWDIM_FIELD(squares), LOWDIM_FIELD(matrix), LOWDIM_FIELD(n_components),
         LOWDIM_FIELD(adapts), LOWDIM_FIELD(rounding), LOWDIM_FIELD(mean_remainder)});
    cls.def("with_rows", extended, "x"_a, "context"_a, WithoutGil());
    cls.def("merged", merged, "other"_a, "context"_a, WithoutGil());
    cls.def("settled", settled, "cols"_a, "context"_a, WithoutGil());
    cls.def("resolves", resolves, "n_components"_a, "context"_a, WithoutGil());
    cls.def("batch_rows", batch_rows, "rows"_a, WithoutGil());
    cls.def("default_components", default_components, WithoutGil());
    cls.def("column_variances", column_variances, WithoutGil());
    cls.def("column_scales", column_scales, WithoutGil());
    m.def("summary_from_axes", summary_from_axes, "count"_a, "mean"_a, "variances"_a,
          "singular_values"_a, "components"_a);
}

static void bind_pca_options(py::module_& m) {
    using Self = PcaOptions;
    bind_record<Self>(m, "PcaOptions",
                      {LOWDIM_FIELD(n_components), LOWDIM_FIELD(variance_fraction),
                       LOWDIM_FIELD(mle), LOWDIM_FIELD(whiten), LOWDIM_FIELD(solver),
                       LOWDIM_FIELD(tolerance), LOWDIM_FIELD(randomized)});
}

static void bind_pca_model(py::module_& m) {
    using Self = PcaModel;
    auto cls = bind_record<Self>(
        m, "PcaModel",
        {LOWDIM_FIELD(mean), LOWDIM_FIELD(components), LOWDIM_FIELD(explained_variance),
         LOWDIM_FIELD(noise_variance), LOWDIM_FIELD(whiten), LOWDIM_FIELD(explained_variance_ratio),
         LOWDIM_FIELD(singular_values)});
    cls.def("inverse_transform", &Self::inverse_transform, "y"_a, "context"_a, WithoutGil());
    cls.def("reconstruction_error", &Self::reconstruction_error, "x"_a, "context"_a, WithoutGil());
    cls.def("log_likelihood", &Self::log_likelihood, "x"_a, "context"_a, WithoutGil());
    cls.def("covariance", &Self::covariance, "context"_a, WithoutGil());
    cls.def("precision", &Self::precision, "context"_a, WithoutGil());
    cls.def("inverse_covariance",
            py::overload_cast<const Self&, const Context&>(inverse_covariance), "context"_a,
            WithoutGil());
}

static void bind_blocks(py::module_& m) {
    const auto on_block = [&](const char* name, auto pass) {
        m.def(
            name,
            [pass](const Data& x, const Vector& mean, const Rows& b, const Context& context) {
                return (BlockPasses(x, mean).*pass)(b, context);
            },
            "x"_a, "mean"_a, "b"_a, "context"_a, WithoutGil());
    };
    on_block("scatter_times", &BlockPasses::scatter_times);
    on_block("factor_times", &BlockPasses::factor_times);
    on_block("scatter_outside", &BlockPasses::scatter_outside);
    m.def(
        "first_summary_form",
        [](Index cols, const py::str& solver) {
            SummaryForm form = first_summary_form(cols, from_python<PcaSolver>(solver));
            return py::str(to_python(form, {}));
        },
        "cols"_a, "solver"_a);
    m.def(
        "pca_of_blocks",
        [](const Summary& first, const py::function& scatter, const py::function& factor,
           const py::function& outside, const py::function& factor_summary,
           const PcaOptions& options, const Context& context) {
            const auto summarize = [&] { return Locked().call(factor_summary).cast<Summary>(); };
            const JoinedPasses passes{python_apply(scatter), of_vectors<Rows>(factor),
                                      of_vectors<double>(outside), summarize};
            return pca_of_blocks(first, passes, options, context);
        },
        "first"_a, "scatter"_a, "factor"_a, "outside"_a, "factor_summary"_a, "options"_a,
        "context"_a, WithoutGil());
}

void bind_pca(py::module_& m) {
    choices<SummaryForm> = {{"auto", SummaryForm::automatic},
                            {"scatter", SummaryForm::scatter},
                            {"factor", SummaryForm::factor},
                            {"low_rank", SummaryForm::low_rank},
                            {"moments", SummaryForm::moments}};
    choices<PcaSolver> = {{"auto", PcaSolver::automatic},
                          {"covariance_eigh", PcaSolver::covariance},
                          {"arpack", PcaSolver::krylov},
                          {"full", PcaSolver::full},
                          {"randomized", PcaSolver::randomized}};
    bind_summary(m);
    bind_pca_options(m);
    bind_pca_model(m);
    bind_blocks(m);
    m.def("fit_pca", fit_pca, "x"_a, "options"_a, "context"_a, WithoutGil());
    m.def("pca_from_summary", pca_from_summary, "summary"_a, "options"_a, "context"_a,
          WithoutGil());
    m.def("inverse_covariance", py::overload_cast<const Data&, const Context&>(inverse_covariance),
          "covariance"_a, "context"_a, WithoutGil());
    m.def(
        "pca_transform",
        [](Eigen::Ref<const Vector> mean, const Data& components, const Vector& variances,
           bool whiten, const Data& x, bool was_checked, const Context& context) {
            const LinearMap map{mean, components, variances, whiten};
            return in_precision(x.is_float32(),
                                [&]<class T>(T) { return map.apply<T>(x, was_checked, context); });
        },
        "mean"_a, "components"_a, "explained_variance"_a, "whiten"_a, "x"_a, "was_checked"_a,
        "context"_a);
}

}  // namespace lowdim::python
