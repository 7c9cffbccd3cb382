// The spectrum that kernel PCA, classical MDS and Isomap share, to and from a dict.
#pragma once

#include "landmarks.hpp"
#include "measures.hpp"

namespace lowdim::python {

inline SpectrumOptions read_spectrum_options(const py::dict& fields) {
    using enum EigenSolver;
    SpectrumOptions options;
    read(fields, "eigen_solver", options.solver,
         {{"auto", automatic}, {"dense", dense}, {"arpack", krylov}, {"randomized", krylov}});
    read(fields, "tol", options.tolerance);
    if (fields.contains("max_iter") && !fields["max_iter"].is_none())
        read(fields, "max_iter", options.max_restarts);
    return options;
}

inline KernelSpectrum read_spectrum(const py::dict& model) {
    return {model["eigenvalues"].cast<Vector>(), model["eigenvectors"].cast<Columns>(),
            model["kernel_means"].cast<Vector>(), model["offsets"].cast<Vector>()};
}

inline py::dict spectrum_fields(const KernelSpectrum& s) {
    return py::dict("eigenvalues"_a = Vector(s.eigenvalues),
                    "eigenvectors"_a = Columns(s.eigenvectors),
                    "kernel_means"_a = Vector(s.kernel_means), "offsets"_a = Vector(s.offsets));
}

inline py::dict fit_fields(const KernelFit& fit) {
    return py::dict(**spectrum_fields(fit), "embedding"_a = Rows(fit.points),
                    "landmarks"_a = index_array(fit.landmarks));
}

}  // namespace lowdim::python
