#include "lowdim/spectral.hpp"

#include "record.hpp"

namespace lowdim::python {

/// The fields of a `GraphMap`, and then `more`.
template <class Self>
static std::vector<Field> graph_map_fields(const std::vector<Field>& more) {
    std::vector<Field> fields = {LOWDIM_FIELD(embedding), LOWDIM_FIELD(eigenvalues),
                                 LOWDIM_FIELD(pieces),    LOWDIM_FIELD(origins),
                                 LOWDIM_FIELD(radii),     LOWDIM_FIELD(index)};
    fields.insert(fields.end(), more.begin(), more.end());
    return fields;
}

static void bind_spectral_options(py::module_& m) {
    using Self = SpectralEmbeddingOptions;
    bind_record<Self>(
        m, "SpectralEmbeddingOptions",
        {LOWDIM_FIELD(n_components), LOWDIM_FIELD(affinity), LOWDIM_FIELD(n_neighbors),
         LOWDIM_FIELD(gamma), LOWDIM_FIELD(metric), LOWDIM_FIELD(search), LOWDIM_FIELD(tolerance)});
}

static void bind_spectral_model(py::module_& m) {
    using Self = SpectralEmbeddingModel;
    auto cls = bind_record<Self>(m, "SpectralEmbeddingModel",
                                 graph_map_fields<Self>({LOWDIM_FIELD(options)}));
    bind_method<Self, SpectralEmbeddingOptions>(m, cls, "spectral_embedding", spectral_embedding);
    cls.def(
        "affinities",
        [](const Self& model, const Context& context) {
            const Data made = released([&] { return model.affinities(context); });
            const py::capsule owner(new Data(made),
                                    [](void* data) { delete static_cast<Data*>(data); });
            return matrix_to_python(made, owner);
        },
        "context"_a);
}

static void bind_diffusion_options(py::module_& m) {
    using Self = DiffusionOptions;
    bind_record<Self>(m, "DiffusionOptions",
                      {LOWDIM_FIELD(n_components), LOWDIM_FIELD(n_neighbors), LOWDIM_FIELD(alpha),
                       LOWDIM_FIELD(t), LOWDIM_FIELD(bandwidth), LOWDIM_FIELD(metric),
                       LOWDIM_FIELD(search), LOWDIM_FIELD(tolerance)});
}

static void bind_diffusion_model(py::module_& m) {
    using Self = DiffusionModel;
    auto cls =
        bind_record<Self>(m, "DiffusionModel",
                          graph_map_fields<Self>({LOWDIM_FIELD(options), LOWDIM_FIELD(weights)}));
    bind_method<Self, DiffusionOptions>(m, cls, "diffusion_map", diffusion_map);
}

static void bind_laplacian_options(py::module_& m) {
    using Self = LaplacianOptions;
    bind_record<Self>(m, "LaplacianOptions",
                      {LOWDIM_FIELD(n_components), LOWDIM_FIELD(normalized),
                       LOWDIM_FIELD(drop_first), LOWDIM_FIELD(tolerance)});
}

void bind_spectral(py::module_& m) {
    choices<Affinity> = {{"nearest_neighbors", Affinity::nearest_neighbors},
                         {"rbf", Affinity::rbf},
                         {"precomputed", Affinity::precomputed}};
    bind_spectral_options(m);
    bind_spectral_model(m);
    bind_diffusion_options(m);
    bind_diffusion_model(m);
    bind_laplacian_options(m);
    m.def("laplacian_eigenvectors", laplacian_eigenvectors, "affinities"_a, "options"_a,
          "context"_a, WithoutGil());
}

}  // namespace lowdim::python
