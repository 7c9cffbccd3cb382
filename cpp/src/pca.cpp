#include "lowdim/detail/methods/pca.ipp"

namespace lowdim {

template Matrix<double> PcaModel::transform(const Data&, const Context&) const;
template Matrix<float> PcaModel::transform(const Data&, const Context&) const;
template Matrix<double> PcaModel::coordinates(const Data&, const Context&) const;
template Matrix<float> PcaModel::coordinates(const Data&, const Context&) const;
template Matrix<double> detail::LinearMap::apply(const Data&, bool, const Context&) const;
template Matrix<float> detail::LinearMap::apply(const Data&, bool, const Context&) const;

}  // namespace lowdim
