#pragma once

#include "measures.hpp"

namespace lowdim::python {

inline PathMethod read_path_method(const py::dict& fields) {
    using enum PathMethod;
    PathMethod method = automatic;
    read(fields, "path_method", method,
         {{"auto", automatic}, {"FW", floyd_warshall}, {"D", dijkstra}});
    return method;
}

}  // namespace lowdim::python
