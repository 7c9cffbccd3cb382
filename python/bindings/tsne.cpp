#include "lowdim/tsne.hpp"

#include "record.hpp"

namespace lowdim::python {

static void bind_tsne_schedule(py::module_& m) {
    using Self = TsneSchedule;
    bind_record<Self>(
        m, "TsneSchedule",
        {LOWDIM_FIELD(early_exaggeration), LOWDIM_FIELD(exaggeration), LOWDIM_FIELD(learning_rate),
         LOWDIM_FIELD(max_iter), LOWDIM_FIELD(n_iter_without_progress), LOWDIM_FIELD(min_grad_norm),
         LOWDIM_FIELD(callback)});
}

static void bind_tsne_options(py::module_& m) {
    using Self = TsneOptions;
    bind_record<Self>(
        m, "TsneOptions",
        {LOWDIM_FIELD(n_components), LOWDIM_FIELD(perplexity), LOWDIM_FIELD(metric),
         LOWDIM_FIELD(exact), LOWDIM_FIELD(angle), LOWDIM_FIELD(approximate_neighbors),
         LOWDIM_FIELD(affinities), LOWDIM_FIELD(keep_affinities), LOWDIM_FIELD(dof),
         LOWDIM_FIELD(init), LOWDIM_FIELD(random_init), LOWDIM_FIELD(spectral_init),
         LOWDIM_FIELD(seed), LOWDIM_FIELD(schedule)});
}

static void bind_tsne_affinities(py::module_& m) {
    using Self = TsneAffinities;
    bind_record<Self>(
        m, "TsneAffinities",
        {LOWDIM_FIELD(joint), LOWDIM_FIELD(mean_sigma), LOWDIM_FIELD(neighbor_recall)});
    m.def("tsne_affinities", tsne_affinities, "x"_a, "options"_a, "context"_a, WithoutGil());
}

static void bind_tsne_pause(py::module_& m) {
    using Self = TsnePause;
    bind_record<Self>(m, "TsnePause",
                      {LOWDIM_FIELD(first_step), LOWDIM_FIELD(earlier_exaggeration),
                       LOWDIM_FIELD(velocity), LOWDIM_FIELD(gains), LOWDIM_FIELD(halvings),
                       LOWDIM_FIELD(may_reuse_repulsion), LOWDIM_FIELD(least_divergence),
                       LOWDIM_FIELD(best_step), LOWDIM_FIELD(ending), LOWDIM_FIELD(entropy)});
}

static void bind_tsne_model(py::module_& m) {
    using Self = TsneModel;
    auto cls = bind_record<Self>(
        m, "TsneModel",
        {LOWDIM_FIELD(embedding), LOWDIM_FIELD(kl_divergence), LOWDIM_FIELD(learning_rate),
         LOWDIM_FIELD(iterations), LOWDIM_FIELD(stop), LOWDIM_FIELD(pause),
         LOWDIM_FIELD(mean_sigma), LOWDIM_FIELD(neighbor_recall), LOWDIM_FIELD(options),
         LOWDIM_FIELD(had_given_affinities), LOWDIM_FIELD(index)});
    bind_method<Self, TsneOptions>(m, cls, "tsne", tsne);
    cls.def(
        "continued",
        [](const Self& self, const Data& x, const TsneOptions& options, const Context& context) {
            return made_from(options, [&] { return self.continued(x, options, context); });
        },
        "x"_a, "options"_a, "context"_a);
}

void bind_tsne(py::module_& m) {
    choices<TsneStop> = {{"max_iter", TsneStop::max_iter},
                         {"converged", TsneStop::converged},
                         {"small_gradient", TsneStop::small_gradient},
                         {"no_progress", TsneStop::no_progress},
                         {"callback", TsneStop::callback}};
    bind_tsne_schedule(m);
    bind_tsne_options(m);
    bind_tsne_affinities(m);
    bind_tsne_pause(m);
    bind_tsne_model(m);
}

}  // namespace lowdim::python
