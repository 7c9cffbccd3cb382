#include "lowdim/lle.hpp"

#include "record.hpp"

namespace lowdim::python {

static void bind_lle_options(py::module_& m) {
    using Self = LleOptions;
    bind_record<Self>(m, "LleOptions",
                      {LOWDIM_FIELD(n_components), LOWDIM_FIELD(n_neighbors), LOWDIM_FIELD(method),
                       LOWDIM_FIELD(reg), LOWDIM_FIELD(modified_tol), LOWDIM_FIELD(metric),
                       LOWDIM_FIELD(solver), LOWDIM_FIELD(tolerance), LOWDIM_FIELD(max_restarts)});
}

static void bind_lle_model(py::module_& m) {
    using Self = LleModel;
    auto cls =
        bind_record<Self>(m, "LleModel",
                          {LOWDIM_FIELD(embedding), LOWDIM_FIELD(reconstruction_error),
                           LOWDIM_FIELD(islands), LOWDIM_FIELD(options), LOWDIM_FIELD(index)});
    bind_method<Self, LleOptions>(m, cls, "lle", lle);
}

void bind_lle(py::module_& m) {
    choices<LleMethod> = {{"standard", LleMethod::standard},
                          {"modified", LleMethod::modified},
                          {"hessian", LleMethod::hessian},
                          {"ltsa", LleMethod::ltsa}};
    choices<NullSpaceSolver> = {{"auto", NullSpaceSolver::automatic},
                                {"arpack", NullSpaceSolver::cholesky},
                                {"chebyshev", NullSpaceSolver::polynomial},
                                {"dense", NullSpaceSolver::dense}};
    bind_lle_options(m);
    bind_lle_model(m);
}

}  // namespace lowdim::python
