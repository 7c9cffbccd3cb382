#include "lowdim/graph.hpp"

#include "lowdim/detail/neighbors/index_parts.hpp"
#include "record.hpp"

namespace lowdim::python {

static void bind_sparse(py::module_& m) {
    using Self = Sparse;
    bind_record<Self>(
        m, "Sparse",
        {LOWDIM_FIELD(cols), LOWDIM_FIELD(starts), LOWDIM_FIELD(indices), LOWDIM_FIELD(values)});
}

static void bind_neighborhood(py::module_& m) {
    using Self = Neighborhood;
    bind_record<Self>(m, "Neighborhood", {LOWDIM_FIELD(k), LOWDIM_FIELD(radius)});
}

static void bind_path_options(py::module_& m) {
    using Self = PathOptions;
    bind_record<Self>(m, "PathOptions",
                      {LOWDIM_FIELD(sources), LOWDIM_FIELD(unweighted), LOWDIM_FIELD(method)});
}

static void bind_neighbor_index(py::module_& m) {
    using Self = NeighborIndex;
    // Setting any field gives a new index, so that nothing built for the old one remains.
    const Field rows{"rows", "Matrix",
                     [](void* index, py::handle owner) {
                         return matrix_to_python(static_cast<Self*>(index)->rows(), owner);
                     },
                     [](void* index, py::handle value) {
                         Self& self = *static_cast<Self*>(index);
                         self = Self(kept_matrix(value), self.metric(), self.search());
                     }};
    const Field metric{"metric", "Metric",
                       [](void* index, py::handle) {
                           return py::cast(Metric(static_cast<Self*>(index)->metric()));
                       },
                       [](void* index, py::handle value) {
                           Self& self = *static_cast<Self*>(index);
                           self = Self(self.rows(), value.cast<Metric>(), self.search());
                       }};
    const Field search{"search", type_name<NeighborSearch>(),
                       [](void* index, py::handle) {
                           NeighborSearch own = static_cast<Self*>(index)->search();
                           return to_python(own, {});
                       },
                       [](void* index, py::handle value) {
                           Self& self = *static_cast<Self*>(index);
                           self =
                               Self(self.rows(), self.metric(), from_python<NeighborSearch>(value));
                       }};
    auto cls = bind_record<Self>(m, "NeighborIndex", {rows, metric, search});
    cls.def("shape",
            [](const Self& index) { return std::pair(index.rows().rows(), index.rows().cols()); });
    cls.def("is_float32",
            [](const Self& index) { return index.rows().rounding() == rounding_of<float>; });
    cls.def(
        "check", [](const Self& index, const Context& context) { index.check(context); },
        "context"_a, WithoutGil());
    cls.def(
        "nearest",
        [](const Self& index, const std::optional<Data>& queries, Index k, const Context& context) {
            Neighbors found =
                queries ? index.nearest(*queries, k, context) : index.nearest(k, context);
            return std::pair(std::move(found.distances), std::move(found.indices));
        },
        "queries"_a, "k"_a, "context"_a, WithoutGil());
    cls.def(
        "nearest_graph",
        [](const Self& index, const std::optional<Data>& queries, Index k, const Context& context) {
            return queries ? index.nearest_graph(*queries, k, context)
                           : index.nearest_graph(k, context);
        },
        "queries"_a, "k"_a, "context"_a, WithoutGil());
    cls.def("recall", &Self::recall, "k"_a, "context"_a, WithoutGil());
    cls.def("query_recall", &Self::query_recall, "k"_a, "context"_a, WithoutGil());
    cls.def(
        "with_own_rows",
        [](const Self& index, const Context& context) {
            return made_from(index,
                             [&] { return Self(index, index.rows().kept_by(nullptr), context); });
        },
        "context"_a);
    cls.def(
        "within",
        [](const Self& index, const std::optional<Data>& queries, double radius,
           const Context& context) {
            return queries ? index.within(*queries, radius, context)
                           : index.within(radius, context);
        },
        "queries"_a, "radius"_a, "context"_a, WithoutGil());
    m.def(
        "one_off",
        [](const py::object& x, const Metric& given, const py::str& search) {
            const Data kept = kept_matrix(x);
            const auto way = from_python<NeighborSearch>(search);
            return made_from(given, [&] { return one_off(kept, given, way); });
        },
        "x"_a, "metric"_a, "search"_a);
}

void bind_graph(py::module_& m) {
    choices<PathMethod> = {{"auto", PathMethod::automatic},
                           {"FW", PathMethod::floyd_warshall},
                           {"D", PathMethod::dijkstra}};
    choices<NeighborSearch> = {{"exact", NeighborSearch::exact},
                               {"approximate", NeighborSearch::approximate}};
    bind_sparse(m);
    bind_neighborhood(m);
    bind_path_options(m);
    bind_neighbor_index(m);
    m.def("neighbor_graph", neighbor_graph, "x"_a, "wanted"_a, "metric"_a, "context"_a,
          WithoutGil());
    m.def(
        "shortest_paths",
        [](const Data& graph, const PathOptions& options, const Context& context) {
            require(graph.sparse() != nullptr, "the graph must be sparse");
            return in_precision(graph.rounding() == rounding_of<float>, [&]<class T>(T) {
                return shortest_paths<T>(*graph.sparse(), options, context);
            });
        },
        "graph"_a, "options"_a, "context"_a);
}

}  // namespace lowdim::python
