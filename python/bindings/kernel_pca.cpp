
#include "spectrum.hpp"

namespace lowdim::python {

void bind_kernel_pca(py::module_& m) {
    m.def("fit_kernel_pca", [](const Data& x, const py::dict& fields, const Context& context) {
        KernelPcaOptions options{.kernel = read_kernel(fields),
                                 .eigen = read_spectrum_options(fields),
                                 .landmarks = read_landmarks(fields)};
        read(fields, "n_components", options.n_components);
        read(fields, "remove_zero_eig", options.remove_zero_eig);
        read(fields, "max_memory", options.max_memory);
        return fit_fields(released([&] { return fit_kernel_pca(x, options, context); }));
    });
    m.def("kernel_pca_basis",
          [](const Data& landmarks, const py::dict& fields, const Context& context) {
              const KernelPcaOptions options{fields["n_components"].cast<std::optional<Index>>(),
                                             read_kernel(fields)};
              return spectrum_fields(
                  released([&] { return kernel_pca_basis(landmarks, options, context); }));
          });
    m.def("choose_landmarks", [](Index rows, Index k, const py::dict& fields) {
        return index_array(choose_landmarks(rows, k, read_landmarks(fields)));
    });
    m.def("aligned_spectrum",
          [](const py::dict& model, const py::dict& summary, Index k, const Context& context) {
              const KernelSpectrum basis = read_spectrum(model);
              const Summary features = read_summary(summary);
              return spectrum_fields(
                  released([&] { return aligned_spectrum(basis, features, k, context); }));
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
        const auto embedding = model["anchors"].cast<Data>();
        return released([&] { return map.apply(embedding, kernel, y, context); });
    });
}

}  // namespace lowdim::python
