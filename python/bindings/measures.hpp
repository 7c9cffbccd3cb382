// Metrics and kernels, from the dicts that describe them.
#pragma once

#include "convert.hpp"

namespace lowdim::python {

/// Calls `fields["function"]` on copies of two blocks of rows. The dict must outlive the result.
inline PairFunction pair_function(const py::dict& fields) {
    if (!fields.contains("function")) return {};
    return [function = py::handle(fields["function"].ptr())](ConstView a, ConstView b,
                                                             View<double> out) {
        const Locked locked;
        const auto values = locked.call(function, Rows(a.map()), Rows(b.map())).cast<Rows>();
        require(values.rows() == out.rows && values.cols() == out.cols,
                "the function must give one number for each pair");
        out.map() = values;
    };
}

inline Metric read_metric(const py::dict& fields) {
    using enum MetricKind;
    Metric metric{.function = pair_function(fields)};
    read(fields, "metric", metric.kind,
         {{"euclidean", euclidean},
          {"sqeuclidean", sqeuclidean},
          {"manhattan", manhattan},
          {"chebyshev", chebyshev},
          {"minkowski", minkowski},
          {"cosine", cosine},
          {"correlation", correlation},
          {"precomputed", precomputed},
          {"custom", custom}});
    read(fields, "p", metric.p);
    read(fields, "takes_nan", metric.takes_nan);
    read(fields, "whole_blocks", metric.whole_blocks);
    return metric;
}

inline Kernel read_kernel(const py::dict& fields) {
    using enum KernelKind;
    Kernel kernel{.function = pair_function(fields)};
    read(fields, "kernel", kernel.kind,
         {{"linear", linear},
          {"poly", poly},
          {"rbf", rbf},
          {"laplacian", laplacian},
          {"sigmoid", sigmoid},
          {"cosine", cosine},
          {"precomputed", precomputed},
          {"custom", custom}});
    read(fields, "gamma", kernel.gamma);
    read(fields, "degree", kernel.degree);
    read(fields, "coef0", kernel.coef0);
    return kernel;
}

}  // namespace lowdim::python
