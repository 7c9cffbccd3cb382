#include "lowdim/isomap.hpp"

#include "spectrum.hpp"

namespace lowdim::python {

static void bind_isomap_options(py::module_& m) {
    using Self = IsomapOptions;
    bind_record<Self>(m, "IsomapOptions",
                      {LOWDIM_FIELD(n_components), LOWDIM_FIELD(n_neighbors), LOWDIM_FIELD(radius),
                       LOWDIM_FIELD(metric), LOWDIM_FIELD(path_method), LOWDIM_FIELD(eigen),
                       LOWDIM_FIELD(landmarks)});
}

static void bind_isomap_model(py::module_& m) {
    using Self = IsomapModel;
    auto cls =
        bind_record<Self>(m, "IsomapModel",
                          with_spectral_fields<Self>(
                              {LOWDIM_FIELD(options), LOWDIM_FIELD(index), LOWDIM_FIELD(graph),
                               LOWDIM_FIELD(graph_components), LOWDIM_FIELD(reconstruction_error),
                               LOWDIM_FIELD(landmark_lengths), LOWDIM_FIELD(landmark_unit)}));
    bind_method<Self, IsomapOptions>(m, cls, "isomap", isomap);
    cls.def(
        "geodesics",
        [](const Self& model, const Context& context) {
            return in_precision(
                model.index.rows().rounding() == rounding_of<float>, [&]<class T>(T) {
                    require_sound(is_well_formed(model.graph), "graph");
                    return shortest_paths<T>(model.graph, {.method = model.options.path_method},
                                             context);
                });
        },
        "context"_a);
}

void bind_isomap(py::module_& m) {
    bind_isomap_options(m);
    bind_isomap_model(m);
}

}  // namespace lowdim::python
