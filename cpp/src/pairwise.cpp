#include "lowdim/detail/pairwise/all.ipp"

namespace lowdim {

template Matrix<double> detail::to_matrix(const detail::Pairs&, bool, const Context&);
template Matrix<float> detail::to_matrix(const detail::Pairs&, bool, const Context&);
template Matrix<double> distance_matrix(const Data&, const Metric&, const Context&);
template Matrix<float> distance_matrix(const Data&, const Metric&, const Context&);
template Matrix<double> distance_matrix(const Data&, const Data&, const Metric&, const Context&);
template Matrix<float> distance_matrix(const Data&, const Data&, const Metric&, const Context&);
template Matrix<double> kernel_matrix(const Data&, const Kernel&, const Context&);
template Matrix<float> kernel_matrix(const Data&, const Kernel&, const Context&);
template Matrix<double> kernel_matrix(const Data&, const Data&, const Kernel&, const Context&);
template Matrix<float> kernel_matrix(const Data&, const Data&, const Kernel&, const Context&);

}  // namespace lowdim
