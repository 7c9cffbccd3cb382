#include "lowdim/detail/graph/all.ipp"

namespace lowdim {

template Matrix<double> shortest_paths(SparseView, const PathOptions&, const Context&);
template Matrix<float> shortest_paths(SparseView, const PathOptions&, const Context&);

}  // namespace lowdim
