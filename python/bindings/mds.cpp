
#include "spectrum.hpp"

namespace lowdim::python {

static MdsOptions read_mds_options(const py::dict& fields) {
    MdsOptions options{.metric = read_metric(fields), .landmarks = read_landmarks(fields)};
    read(fields, "n_components", options.n_components);
    read(fields, "ordinal", options.smacof.ordinal);
    read(fields, "ties", options.smacof.ties,
         {{"primary", Ties::primary}, {"secondary", Ties::secondary}});
    read(fields, "max_iter", options.smacof.max_iter);
    read(fields, "eps", options.smacof.eps);
    read(fields, "weights", options.weights);
    read(fields, "init", options.init);
    read(fields, "random_starts", options.random_starts);
    read(fields, "seed", options.seed);
    if (fields.contains("on_step"))
        options.smacof.on_step = [on_step = py::handle(fields["on_step"].ptr())](Index step,
                                                                                 double stress) {
            const Locked locked;
            locked.call(on_step, step, stress);
        };
    return options;
}

void bind_mds(py::module_& m) {
    m.def("fit_classical_mds", [](const Data& x, const py::dict& fields, const Context& context) {
        const ClassicalMdsOptions options{fields["n_components"].cast<Index>(), read_metric(fields),
                                          read_landmarks(fields)};
        return fit_fields(released([&] { return fit_classical_mds(x, options, context); }));
    });
    m.def("classical_mds_basis",
          [](const Data& landmarks, const py::dict& fields, const Context& context) {
              const ClassicalMdsOptions options{fields["n_components"].cast<Index>(),
                                                read_metric(fields)};
              return spectrum_fields(
                  released([&] { return classical_mds_basis(landmarks, options, context); }));
          });
    m.def("classical_mds_transform",
          [](const Data& training, const py::dict& model, const Data& x, const Context& context) {
              const Metric metric = read_metric(model);
              const KernelSpectrum spectrum = read_spectrum(model);
              return released(
                  [&] { return classical_mds_transform(training, metric, spectrum, x, context); });
          });
    m.def(
        "dissimilarity_matrix", [](const Data& x, const py::dict& fields, const Context& context) {
            const Metric metric = read_metric(fields);
            return in_precision(x.is_float32(), [&]<class T>(T) {
                check_samples(x, metric, context);
                const Context phase = context.phase("distances");
                return to_matrix<T>(dissimilarities(x, metric, Gaps::missing, phase), true, phase);
            });
        });
    m.def("fit_mds", [](const Data& x, const py::dict& fields, const Context& context) {
        const MdsOptions options = read_mds_options(fields);
        MdsFit fit = released([&] { return fit_mds(x, options, context); });
        return py::dict("embedding"_a = Rows(fit.points), "anchors"_a = fit.anchors(),
                        "landmarks"_a = index_array(fit.landmarks), "stress"_a = fit.stress,
                        "normalized_stress"_a = fit.normalized_stress,
                        "iterations"_a = fit.iterations, "converged"_a = fit.converged,
                        "knots"_a = std::move(fit.disparities.from),
                        "disparities"_a = std::move(fit.disparities.to));
    });
    m.def("mds_transform",
          [](const Data& training, const py::dict& model, const Data& x, const Context& context) {
              const Metric metric = read_metric(model);
              const auto points = model["anchors"].cast<Rows>();
              const MonotoneMap disparities{model["knots"].cast<Vector>(),
                                            model["disparities"].cast<Vector>()};
              return released(
                  [&] { return mds_transform(training, metric, points, disparities, x, context); });
          });
}

}  // namespace lowdim::python
