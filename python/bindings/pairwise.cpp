#include "lowdim/pairwise.hpp"

#include "lowdim/detail/support/cache.hpp"
#include "lowdim/detail/support/matching.hpp"
#include "record.hpp"

namespace lowdim::python {

static void bind_metric(py::module_& m) {
    using Self = Metric;
    auto cls = bind_record<Self>(
        m, "Metric",
        {LOWDIM_FIELD(kind), LOWDIM_FIELD(p), LOWDIM_FIELD(function), LOWDIM_FIELD(takes_nan),
         LOWDIM_FIELD(whole_blocks), LOWDIM_FIELD(scales)});
    cls.def("resolved", [](const Self& metric) {
        MetricKind kind = metric.resolved();
        return py::str(to_python(kind, {}));
    });
}

static void bind_kernel(py::module_& m) {
    using Self = Kernel;
    auto cls = bind_record<Self>(
        m, "Kernel",
        {LOWDIM_FIELD(kind), LOWDIM_FIELD(gamma), LOWDIM_FIELD(degree), LOWDIM_FIELD(coef0),
         LOWDIM_FIELD(function), LOWDIM_FIELD(whole_blocks)});
    cls.def(
        "for_width",
        [](const Self& kernel, Index cols) {
            return made_from(kernel, [&] { return kernel.for_width(cols); });
        },
        "cols"_a);
}

void bind_pairwise(py::module_& m) {
    choices<MetricKind> = {{"euclidean", MetricKind::euclidean},
                           {"sqeuclidean", MetricKind::sqeuclidean},
                           {"manhattan", MetricKind::manhattan},
                           {"chebyshev", MetricKind::chebyshev},
                           {"minkowski", MetricKind::minkowski},
                           {"cosine", MetricKind::cosine},
                           {"correlation", MetricKind::correlation},
                           {"precomputed", MetricKind::precomputed},
                           {"custom", MetricKind::custom},
                           {"haversine", MetricKind::haversine},
                           {"seuclidean", MetricKind::seuclidean},
                           {"mahalanobis", MetricKind::mahalanobis},
                           {"braycurtis", MetricKind::braycurtis},
                           {"canberra", MetricKind::canberra},
                           {"hamming", MetricKind::hamming},
                           {"jaccard", MetricKind::jaccard},
                           {"dice", MetricKind::dice},
                           {"rogerstanimoto", MetricKind::rogerstanimoto},
                           {"russellrao", MetricKind::russellrao},
                           {"sokalsneath", MetricKind::sokalsneath},
                           {"yule", MetricKind::yule}};
    choices<KernelKind> = {{"linear", KernelKind::linear},
                           {"poly", KernelKind::poly},
                           {"rbf", KernelKind::rbf},
                           {"laplacian", KernelKind::laplacian},
                           {"sigmoid", KernelKind::sigmoid},
                           {"cosine", KernelKind::cosine},
                           {"precomputed", KernelKind::precomputed},
                           {"custom", KernelKind::custom}};
    bind_metric(m);
    bind_kernel(m);
    m.def(
        "distance_matrix",
        [](const Data& x, const std::optional<Data>& y, const Metric& metric,
           const Context& context) {
            return in_precision(x.is_float32() && y.value_or(x).is_float32(), [&]<class T>(T) {
                return y ? distance_matrix<T>(x, *y, metric, context)
                         : distance_matrix<T>(x, metric, context);
            });
        },
        "x"_a, "y"_a, "metric"_a, "context"_a);
    m.def(
        "kernel_matrix",
        [](const Data& x, const std::optional<Data>& y, const Kernel& kernel,
           const Context& context) {
            return in_precision(x.is_float32() && y.value_or(x).is_float32(), [&]<class T>(T) {
                return y ? kernel_matrix<T>(x, *y, kernel, context)
                         : kernel_matrix<T>(x, kernel, context);
            });
        },
        "x"_a, "y"_a, "kernel"_a, "context"_a);
    m.def(
        "is_readable",
        [](const py::object& x) {
            try {
                py::list kept;
                matrix_view(x, kept);
                return true;
            } catch (const InvalidArgument&) {
                return false;
            }
        },
        "x"_a);
    m.def("fingerprint", fingerprint, "x"_a, "context"_a, WithoutGil());
    m.def(
        "checksum", [](const Data& x, const Context& context) { return checksum(x, context); },
        "x"_a, "context"_a, WithoutGil());
}

}  // namespace lowdim::python
