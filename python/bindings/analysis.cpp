#include "measures.hpp"

namespace lowdim::python {

void bind_analysis(py::module_& m) {
    m.def("lattice_period", [](const Data& x, const Context& context) {
        return released([&] { return lattice_period(x, context); });
    });
    m.def("local_pca", [](const Data& x, const py::dict& fields, const Context& context) {
        LocalPcaOptions options;
        read(fields, "radius", options.radius);
        read(fields, "n_neighbors", options.n_neighbors);
        read(fields, "cell", options.cell);
        read(fields, "n_components", options.n_components);
        LocalPca fit = released([&] { return local_pca(x, options, context); });
        return py::dict("dimension"_a = std::move(fit.dimension),
                        "explained_variance"_a = std::move(fit.explained_variance),
                        "components"_a = std::move(fit.components), "radius"_a = fit.radius);
    });
    const auto score = [&]<class... Setting>(const char* name, auto function, Setting...) {
        m.def(name, [function](const Data& x, const Data& embedding, Setting... setting,
                               const py::dict& fields, const Context& context) {
            const Metric metric = read_metric(fields);
            return released([&] { return function(x, embedding, setting..., metric, context); });
        });
    };
    score("trustworthiness", trustworthiness, Index());
    score("continuity", continuity, Index());
    score("neighbor_recall", neighbor_recall, Index());
    score("stress", stress, bool());
    score("residual_variance", residual_variance);
}

}  // namespace lowdim::python
