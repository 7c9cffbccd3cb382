
#include "measures.hpp"

namespace lowdim::python {

static LleOptions read_lle_options(const py::dict& fields) {
    using enum LleMethod;
    using enum NullSpaceSolver;
    LleOptions options{.metric = read_metric(fields)};
    read(fields, "n_components", options.n_components);
    read(fields, "n_neighbors", options.n_neighbors);
    read(fields, "method", options.method,
         {{"standard", standard}, {"modified", modified}, {"hessian", hessian}, {"ltsa", ltsa}});
    read(fields, "reg", options.reg);
    read(fields, "modified_tol", options.modified_tol);
    read(fields, "eigen_solver", options.solver,
         {{"auto", automatic}, {"arpack", cholesky}, {"chebyshev", polynomial}, {"dense", dense}});
    read(fields, "tol", options.tolerance);
    read(fields, "max_iter", options.max_restarts);
    return options;
}

void bind_lle(py::module_& m) {
    m.def("fit_lle", [](const Data& x, const py::dict& fields, const Context& context) {
        const LleOptions options = read_lle_options(fields);
        LleFit fit = released([&] { return fit_lle(x, options, context); });
        return py::dict("embedding"_a = std::move(fit.points),
                        "reconstruction_error"_a = fit.reconstruction_error,
                        "islands"_a = fit.islands);
    });
    m.def("lle_transform",
          [](const Data& training, const py::dict& model, const Data& x, const Context& context) {
              const LleOptions options = read_lle_options(model);
              const auto points = model["embedding"].cast<Rows>();
              return released([&] { return lle_transform(training, options, points, x, context); });
          });
}

}  // namespace lowdim::python
