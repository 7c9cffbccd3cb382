
#include "landmarks.hpp"

namespace lowdim::python {

static PcaOptions read_pca_options(const py::dict& fields) {
    using enum PcaSolver;
    PcaOptions options;
    read(fields, "n_components", options.n_components);
    read(fields, "variance_fraction", options.variance_fraction);
    read(fields, "mle", options.mle);
    read(fields, "svd_solver", options.solver,
         {{"auto", automatic},
          {"covariance_eigh", covariance},
          {"arpack", krylov},
          {"full", full},
          {"randomized", randomized}});
    read(fields, "tol", options.tolerance);
    read(fields, "n_oversamples", options.randomized.n_oversamples);
    read(fields, "n_iter", options.randomized.n_iter);
    read(fields, "seed", options.randomized.seed);
    return options;
}

static PcaModel read_pca(const py::dict& fields) {
    return {fields["mean"].cast<Vector>(), fields["components"].cast<Rows>(),
            fields["explained_variance"].cast<Vector>(), fields["noise_variance"].cast<double>(),
            fields["whiten"].cast<bool>()};
}

static py::dict pca_fields(PcaFit fit) {
    return py::dict("mean"_a = std::move(fit.mean), "components"_a = std::move(fit.components),
                    "explained_variance"_a = std::move(fit.explained_variance),
                    "explained_variance_ratio"_a = std::move(fit.explained_variance_ratio),
                    "singular_values"_a = std::move(fit.singular_values),
                    "noise_variance"_a = fit.noise_variance);
}

void bind_pca(py::module_& m) {
    m.def("fit_pca", [](const Data& x, const py::dict& fields, const Context& context) {
        const PcaOptions options = read_pca_options(fields);
        return pca_fields(released([&] { return fit_pca(x, options, context); }));
    });
    m.attr("widest_scatter") = widest_scatter;
    m.def("with_rows", [](const py::dict& fields, const Data& x, const Context& context) {
        Summary summary = read_summary(fields);
        return summary_fields(released([&] { return with_rows(std::move(summary), x, context); }));
    });
    m.def("merged", [](const py::dict& first, const py::dict& second, const Context& context) {
        Summary a = read_summary(first);
        Summary b = read_summary(second);
        return summary_fields(released([&] { return merged(std::move(a), b, context); }));
    });
    m.def("pca_from_summary", [](const py::dict& stored, const py::dict& fields,
                                 const Context& context) {
        const Summary summary = read_summary(stored);
        const PcaOptions options = read_pca_options(fields);
        return pca_fields(released([&] { return pca_from_summary(summary, options, context); }));
    });
    m.def("resolves", [](const py::dict& stored, std::optional<Index> k, const Context& context) {
        const Summary summary = read_summary(stored);
        return released([&] { return resolves(summary, k, context); });
    });
    const auto on_block = [&](const char* name, auto pass) {
        m.def(name,
              [pass](const Data& x, const Vector& mean, const Rows& b, const Context& context) {
                  return released([&] { return (BlockPasses(x, mean).*pass)(b, context); });
              });
    };
    on_block("scatter_times", &BlockPasses::scatter_times);
    on_block("factor_times", &BlockPasses::factor_times);
    on_block("scatter_outside", &BlockPasses::scatter_outside);
    m.def("pca_from_passes",
          [](const py::dict& stored, const py::function& scatter, const py::function& factor,
             const py::function& outside, const py::dict& fields, const Context& context) {
              const Summary moments = read_summary(stored);
              const PcaOptions options = read_pca_options(fields);
              const JoinedPasses passes{python_apply(scatter), of_vectors<Rows>(factor),
                                        of_vectors<double>(outside)};
              return pca_fields(
                  released([&] { return pca_from_passes(moments, passes, options, context); }));
          });
    m.def("pca_transform", [](const py::dict& fields, const Data& x, bool checked,
                              const Context& context) {
        const PcaModel model = read_pca(fields);
        return in_precision(x.is_float32(), [&]<class T>(T) {
            return checked ? model.coordinates<T>(x, context) : model.transform<T>(x, context);
        });
    });
    const auto on_rows = [&](const char* name, auto method) {
        m.def(name, [method](const py::dict& fields, const Data& x, const Context& context) {
            const PcaModel model = read_pca(fields);
            return released([&] { return (model.*method)(x, context); });
        });
    };
    on_rows("pca_inverse_transform", &PcaModel::inverse_transform);
    on_rows("pca_reconstruction_error", &PcaModel::reconstruction_error);
    on_rows("pca_log_likelihood", &PcaModel::log_likelihood);
    m.def("pca_covariance", [](const py::dict& fields, bool inverse, const Context& context) {
        const PcaModel model = read_pca(fields);
        return released(
            [&] { return inverse ? model.precision(context) : model.covariance(context); });
    });
}

}  // namespace lowdim::python
