#include "paths.hpp"

namespace lowdim::python {

void bind_graph(py::module_& m) {
    m.def("neighbor_graph", [](const Data& x, const py::dict& fields, const Context& context) {
        const Metric metric = read_metric(fields);
        Neighborhood wanted;
        read(fields, "n_neighbors", wanted.k);
        read(fields, "radius", wanted.radius);
        return sparse_arrays(released([&] { return neighbor_graph(x, wanted, metric, context); }));
    });
    m.def("shortest_paths", [](const py::tuple& arrays, Index n, bool float32,
                               const py::dict& fields, const Context& context) {
        const SparseView graph = sparse_view(arrays, n);
        PathOptions options{.method = read_path_method(fields)};
        read(fields, "sources", options.sources);
        read(fields, "unweighted", options.unweighted);
        return in_precision(float32,
                            [&]<class T>(T) { return shortest_paths<T>(graph, options, context); });
    });
}

}  // namespace lowdim::python
