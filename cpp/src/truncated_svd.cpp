#include "lowdim/detail/methods/truncated_svd.ipp"

namespace lowdim {

template Matrix<double> TruncatedSvdModel::transform(const Data&, const Context&) const;
template Matrix<float> TruncatedSvdModel::transform(const Data&, const Context&) const;

}  // namespace lowdim
