#include "lowdim/local_pca.hpp"
#include "lowdim/scores.hpp"
#include "record.hpp"

namespace lowdim::python {

static void bind_local_pca_options(py::module_& m) {
    using Self = LocalPcaOptions;
    bind_record<Self>(m, "LocalPcaOptions",
                      {LOWDIM_FIELD(radius), LOWDIM_FIELD(n_neighbors), LOWDIM_FIELD(cell),
                       LOWDIM_FIELD(n_components)});
}

static void bind_local_pca_result(py::module_& m) {
    using Self = LocalPca;
    bind_record<Self>(m, "LocalPca",
                      {LOWDIM_FIELD(dimension), LOWDIM_FIELD(explained_variance),
                       LOWDIM_FIELD(components), LOWDIM_FIELD(radius)});
}

void bind_analysis(py::module_& m) {
    bind_local_pca_options(m);
    bind_local_pca_result(m);
    m.def("local_pca", local_pca, "x"_a, "options"_a, "context"_a, WithoutGil());
    m.def("lattice_period", lattice_period, "x"_a, "context"_a, WithoutGil());
    m.def("trustworthiness", trustworthiness, "x"_a, "embedding"_a, "k"_a, "metric"_a, "context"_a,
          WithoutGil());
    m.def("continuity", continuity, "x"_a, "embedding"_a, "k"_a, "metric"_a, "context"_a,
          WithoutGil());
    m.def("neighbor_recall", neighbor_recall, "x"_a, "embedding"_a, "k"_a, "metric"_a, "context"_a,
          WithoutGil());
    m.def("stress", stress, "x"_a, "embedding"_a, "rescale"_a, "metric"_a, "context"_a,
          WithoutGil());
    m.def("residual_variance", residual_variance, "x"_a, "embedding"_a, "metric"_a, "context"_a,
          WithoutGil());
}

}  // namespace lowdim::python
