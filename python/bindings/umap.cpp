#include "lowdim/umap.hpp"

#include "record.hpp"

namespace lowdim::python {

static void bind_umap_target(py::module_& m) {
    using Self = UmapTarget;
    bind_record<Self>(m, "UmapTarget",
                      {LOWDIM_FIELD(values), LOWDIM_FIELD(metric), LOWDIM_FIELD(weight),
                       LOWDIM_FIELD(n_neighbors)});
}

static void bind_umap_options(py::module_& m) {
    using Self = UmapOptions;
    bind_record<Self>(m, "UmapOptions",
                      {LOWDIM_FIELD(n_components),
                       LOWDIM_FIELD(n_neighbors),
                       LOWDIM_FIELD(metric),
                       LOWDIM_FIELD(search),
                       LOWDIM_FIELD(neighbors),
                       LOWDIM_FIELD(disconnection_distance),
                       LOWDIM_FIELD(local_connectivity),
                       LOWDIM_FIELD(set_op_mix_ratio),
                       LOWDIM_FIELD(target),
                       LOWDIM_FIELD(min_dist),
                       LOWDIM_FIELD(spread),
                       LOWDIM_FIELD(a),
                       LOWDIM_FIELD(b),
                       LOWDIM_FIELD(repulsion_strength),
                       LOWDIM_FIELD(negative_sample_rate),
                       LOWDIM_FIELD(n_epochs),
                       LOWDIM_FIELD(learning_rate),
                       LOWDIM_FIELD(start),
                       LOWDIM_FIELD(init),
                       LOWDIM_FIELD(seed)});
}

static void bind_umap_model(py::module_& m) {
    using Self = UmapModel;
    auto cls =
        bind_record<Self>(m, "UmapModel",
                          {LOWDIM_FIELD(embedding), LOWDIM_FIELD(graph), LOWDIM_FIELD(options),
                           LOWDIM_FIELD(index), LOWDIM_FIELD(distinct)});
    bind_method<Self, UmapOptions>(m, cls, "umap", umap);
}

void bind_umap(py::module_& m) {
    choices<UmapStart> = {{"auto", UmapStart::automatic},
                          {"spectral", UmapStart::spectral},
                          {"pca", UmapStart::pca},
                          {"random", UmapStart::random}};
    bind_umap_target(m);
    bind_umap_options(m);
    bind_umap_model(m);
}

}  // namespace lowdim::python
