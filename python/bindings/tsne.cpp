
#include "measures.hpp"

namespace lowdim::python {

static TsneOptions read_tsne_options(const py::dict& fields) {
    TsneOptions options{.metric = read_metric(fields)};
    read(fields, "n_components", options.n_components);
    read(fields, "perplexity", options.perplexity);
    read(fields, "method", options.exact, {{"barnes_hut", false}, {"exact", true}});
    read(fields, "angle", options.angle);
    read(fields, "approximate_neighbors", options.approximate_neighbors);
    read(fields, "init", options.init);
    read(fields, "random_init", options.random_init);
    read(fields, "seed", options.seed);
    TsneSchedule& schedule = options.schedule;
    read(fields, "early_exaggeration", schedule.early_exaggeration);
    read(fields, "exaggeration", schedule.exaggeration);
    read(fields, "learning_rate", schedule.learning_rate);
    read(fields, "max_iter", schedule.max_iter);
    read(fields, "n_iter_without_progress", schedule.n_iter_without_progress);
    read(fields, "min_grad_norm", schedule.min_grad_norm);
    if (fields.contains("on_step"))
        schedule.callback = [on_step = py::handle(fields["on_step"].ptr())](const TsneStep& step) {
            const Locked locked;
            return locked
                .call(on_step, step.iteration, step.kl_divergence, step.gradient_norm,
                      Points(step.embedding))
                .cast<bool>();
        };
    return options;
}

void bind_tsne(py::module_& m) {
    m.def("fit_tsne", [](const Data& x, const py::dict& fields, const Context& context) {
        const TsneOptions options = read_tsne_options(fields);
        TsneFit fit = released([&] { return fit_tsne(x, options, context); });
        const char* const stops[] = {"max_iter", "converged", "small_gradient", "no_progress",
                                     "callback"};
        return py::dict("embedding"_a = std::move(fit.points),
                        "kl_divergence"_a = fit.kl_divergence,
                        "learning_rate"_a = fit.learning_rate, "iterations"_a = fit.iterations,
                        "stop"_a = stops[int(fit.stop)], "mean_sigma"_a = fit.mean_sigma,
                        "neighbor_recall"_a = fit.neighbor_recall);
    });
    m.def("tsne_transform",
          [](const Data& training, const py::dict& model, const Data& x, const Context& context) {
              const TsneOptions options = read_tsne_options(model);
              const auto map = model["embedding"].cast<Rows>();
              return released([&] { return tsne_transform(training, options, map, x, context); });
          });
}

}  // namespace lowdim::python
