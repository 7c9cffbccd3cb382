#include "lowdim/detail/methods/truncated_svd.hpp"

#include "record.hpp"

namespace lowdim::python {

static void bind_truncated_svd_options(py::module_& m) {
    using Self = TruncatedSvdOptions;
    bind_record<Self>(m, "TruncatedSvdOptions",
                      {LOWDIM_FIELD(n_components), LOWDIM_FIELD(solver), LOWDIM_FIELD(tolerance),
                       LOWDIM_FIELD(randomized)});
}

static void bind_truncated_svd_model(py::module_& m) {
    using Self = TruncatedSvdModel;
    bind_record<Self>(m, "TruncatedSvdModel",
                      {LOWDIM_FIELD(components), LOWDIM_FIELD(singular_values),
                       LOWDIM_FIELD(explained_variance), LOWDIM_FIELD(explained_variance_ratio)});
}

void bind_truncated_svd(py::module_& m) {
    bind_truncated_svd_options(m);
    bind_truncated_svd_model(m);
    m.def("fit_truncated_svd", fit_truncated_svd, "x"_a, "options"_a, "context"_a, WithoutGil());
    m.def("about_origin", about_origin, "summary"_a, WithoutGil());
    m.def("axes_options", axes_options, "options"_a, "summary"_a);
    m.def("scatter_along", scatter_along, "x"_a, "mean"_a, "components"_a, "context"_a,
          WithoutGil());
    m.def("model_of_axes", model_of_axes, "axes"_a, "summary"_a, "scatter"_a);
}

}  // namespace lowdim::python
