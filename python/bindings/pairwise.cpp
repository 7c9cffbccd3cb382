
#include "measures.hpp"

namespace lowdim::python {

void bind_pairwise(py::module_& m) {
    m.def("distance_matrix", [](const Data& x, const std::optional<Data>& y, const py::dict& fields,
                                const Context& context) {
        const Metric metric = read_metric(fields);
        return in_precision(x.is_float32() && y.value_or(x).is_float32(), [&]<class T>(T) {
            return y ? distance_matrix<T>(x, *y, metric, context)
                     : distance_matrix<T>(x, metric, context);
        });
    });
    m.def("kernel_matrix", [](const Data& x, const std::optional<Data>& y, const py::dict& fields,
                              const Context& context) {
        const Kernel kernel = read_kernel(fields);
        return in_precision(x.is_float32() && y.value_or(x).is_float32(), [&]<class T>(T) {
            return y ? kernel_matrix<T>(x, *y, kernel, context)
                     : kernel_matrix<T>(x, kernel, context);
        });
    });
    m.def("knn", [](const Data& x, const std::optional<Data>& queries, Index k,
                    const py::dict& fields, const Context& context) {
        const Metric metric = read_metric(fields);
        Neighbors found = released([&] {
            return queries ? knn(x, *queries, k, metric, context) : knn(x, k, metric, context);
        });
        return py::make_tuple(std::move(found.distances), std::move(found.indices));
    });
    m.def("radius_neighbors", [](const Data& x, const std::optional<Data>& queries, double radius,
                                 const py::dict& fields, const Context& context) {
        const Metric metric = read_metric(fields);
        return sparse_arrays(released([&] {
            return queries ? radius_neighbors(x, *queries, radius, metric, context)
                           : radius_neighbors(x, radius, metric, context);
        }));
    });

    m.def("fingerprint", [](const Data& x, const Context& context) {
        return released([&] { return fingerprint(x, context); });
    });
}

}  // namespace lowdim::python
