#include "lowdim/detail/methods/kernel_pca.hpp"

#include "lowdim/detail/spectral/kernel_spectrum.hpp"
#include "lowdim/detail/spectral/landmarks.hpp"
#include "spectrum.hpp"

namespace lowdim::python {

static void bind_spectrum_options(py::module_& m) {
    using Self = SpectrumOptions;
    bind_record<Self>(m, "SpectrumOptions",
                      {LOWDIM_FIELD(solver), LOWDIM_FIELD(tolerance), LOWDIM_FIELD(max_restarts)});
}

static void bind_landmark_options(py::module_& m) {
    using Self = LandmarkOptions;
    bind_record<Self>(m, "LandmarkOptions", {LOWDIM_FIELD(count), LOWDIM_FIELD(seed)});
}

static void bind_kernel_pca_options(py::module_& m) {
    using Self = KernelPcaOptions;
    bind_record<Self>(
        m, "KernelPcaOptions",
        {LOWDIM_FIELD(n_components), LOWDIM_FIELD(kernel), LOWDIM_FIELD(remove_zero_eig),
         LOWDIM_FIELD(eigen), LOWDIM_FIELD(max_memory), LOWDIM_FIELD(landmarks),
         LOWDIM_FIELD(fit_inverse_transform), LOWDIM_FIELD(alpha)});
}

static void bind_kernel_pca_model(py::module_& m) {
    using Self = KernelPcaModel;
    auto cls =
        bind_record<Self>(m, "KernelPcaModel",
                          with_spectral_fields<Self>({LOWDIM_FIELD(kernel), LOWDIM_FIELD(training),
                                                      LOWDIM_FIELD(mean), LOWDIM_FIELD(anchors),
                                                      LOWDIM_FIELD(dual_coef)}));
    m.def(
        "kernel_pca",
        [](const py::object& x, const KernelPcaOptions& options, const Context& context) {
            // Python makes the copy of the rows, since `X_fit_` has the caller's own class and
            // type.
            const Data rows = kept_matrix(x);
            return made_from(options, [&] {
                Self model = kernel_pca(rows, options, context);
                // It can be n x n, and follows from the eigenpairs.
                if (model.landmarks.empty()) model.embedding = Rows();
                return model;
            });
        },
        "x"_a, "options"_a, "context"_a);
    cls.def(
        "coordinates",
        [](const Self& model, const Context& context) {
            if (!model.landmarks.empty()) return model.embedding;
            require_sound(model.eigenvectors.cols() == model.eigenvalues.size(), "eigenvectors");
            return coordinates_of(model, context);
        },
        "context"_a, WithoutGil());
    cls.def("transform", &Self::transform, "x"_a, "context"_a, WithoutGil());
    cls.def("inverse_transform", &Self::inverse_transform, "y"_a, "context"_a, WithoutGil());
    cls.def("reconstruction_error", &Self::reconstruction_error, "x"_a, "context"_a, WithoutGil());
    cls.def("eigenvector_rows", eigenvector_rows, "places"_a, WithoutGil());
    cls.def(
        "with_whole_eigenpairs",
        [](const Self& model, const Vector& eigenvalues, const std::optional<Data>& eigenvectors,
           const Context& context) {
            return made_from(model, [&] {
                return with_whole_eigenpairs(model, eigenvalues, eigenvectors, context);
            });
        },
        "eigenvalues"_a, "eigenvectors"_a, "context"_a);
    m.def(
        "kernel_pca_basis",
        [](const Data& landmarks, const KernelPcaOptions& options, const Context& context) {
            return made_from(options,
                             [&] { return kernel_pca_basis(landmarks, options, context); });
        },
        "landmarks"_a, "options"_a, "context"_a);
    cls.def(
        "from_features",
        [](const Self& basis, const Summary& features, const KernelPcaOptions& options,
           const Context& context) {
            return made_from(
                basis, [&] { return kernel_pca_from_features(basis, features, options, context); });
        },
        "features"_a, "options"_a, "context"_a);
}

void bind_kernel_pca(py::module_& m) {
    choices<EigenSolver> = {{"auto", EigenSolver::automatic},
                            {"dense", EigenSolver::dense},
                            {"arpack", EigenSolver::krylov},
                            {"randomized", EigenSolver::krylov}};
    bind_spectrum_options(m);
    bind_landmark_options(m);
    bind_kernel_pca_options(m);
    bind_kernel_pca_model(m);
    m.def("kernel_means", kernel_means, "x"_a, "kernel"_a, "context"_a, WithoutGil());
    m.def("choose_landmarks", choose_landmarks, "rows"_a, "n_components"_a, "options"_a);
}

}  // namespace lowdim::python
