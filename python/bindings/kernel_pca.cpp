#include "lowdim/methods/kernel_pca.hpp"

#include "spectrum.hpp"

namespace lowdim::python {

void bind_kernel_pca(py::module_& m) {
    m.def("fit_kernel_pca", [](const Data& x, const py::dict& fields, const Context& context) {
        KernelPcaOptions options{.kernel = read_kernel(fields),
                                 .eigen = read_spectrum_options(fields)};
        read(fields, "n_components", options.n_components);
        read(fields, "remove_zero_eig", options.remove_zero_eig);
        read(fields, "max_memory", options.max_memory);
        return spectrum_fields(released([&] { return fit_kernel_pca(x, options, context); }));
    });
    m.def("kernel_pca_transform",
          [](const Data& training, const py::dict& model, const Data& x, const Context& context) {
              const Kernel kernel = read_kernel(model);
              const KernelSpectrum spectrum = read_spectrum(model);
              return released(
                  [&] { return kernel_pca_transform(training, kernel, spectrum, x, context); });
          });
    m.def("require_pre_image_memory", require_pre_image_memory);
    m.def("fit_pre_image", [](const Data& x, const Data& embedding, const py::dict& fields,
                              double alpha, const Context& context) {
        const Kernel kernel = read_kernel(fields);
        PreImage map =
            released([&] { return fit_pre_image(x, embedding, kernel, alpha, context); });
        return py::dict("mean"_a = std::move(map.mean),
                        "coefficients"_a = std::move(map.coefficients));
    });
    m.def("pre_image", [](const py::dict& model, const Data& y, const Context& context) {
        const Kernel kernel = read_kernel(model);
        const PreImage map{model["mean"].cast<Vector>(), model["coefficients"].cast<Rows>()};
        const auto embedding = model["embedding"].cast<Data>();
        return released([&] { return map.apply(embedding, kernel, y, context); });
    });
}

}  // namespace lowdim::python
