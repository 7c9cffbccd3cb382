
#include "paths.hpp"
#include "spectrum.hpp"

namespace lowdim::python {

static IsomapOptions read_isomap_options(const py::dict& fields) {
    IsomapOptions options{.metric = read_metric(fields),
                          .path_method = read_path_method(fields),
                          .eigen = read_spectrum_options(fields),
                          .landmarks = read_landmarks(fields)};
    read(fields, "n_components", options.n_components);
    read(fields, "n_neighbors", options.n_neighbors);
    read(fields, "radius", options.radius);
    return options;
}

void bind_isomap(py::module_& m) {
    m.def("fit_isomap", [](const Data& x, const py::dict& fields, const Context& context) {
        const IsomapOptions options = read_isomap_options(fields);
        IsomapFit fit = released([&] { return fit_isomap(x, options, context); });
        return py::dict(**fit_fields(fit), "landmark_lengths"_a = std::move(fit.paths.lengths),
                        "unit"_a = fit.paths.unit, "graph"_a = sparse_arrays(fit.graph),
                        "graph_components"_a = fit.graph_components,
                        "reconstruction_error"_a = fit.reconstruction_error);
    });
    m.def("isomap_transform",
          [](const Data& training, const py::dict& model, const Data& x, const Context& context) {
              const IsomapOptions options = read_isomap_options(model);
              const auto lengths =
                  model["landmark_lengths"]
                      .cast<py::array_t<float, py::array::c_style | py::array::forcecast>>();
              const IsomapPaths paths{sparse_view(model["graph"], training.rows()),
                                      dense_view<float>(lengths), model["unit"].cast<double>()};
              const KernelSpectrum spectrum = read_spectrum(model);
              return released(
                  [&] { return isomap_transform(training, options, paths, spectrum, x, context); });
          });
}

}  // namespace lowdim::python
