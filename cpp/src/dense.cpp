#include "lowdim/detail/dense/all.ipp"

namespace lowdim {

template void detail::multiply(View<const double>, View<const double>, View<double>, const Context&,
                               detail::ProductOptions);
template void detail::multiply(View<const float>, View<const float>, View<float>, const Context&,
                               detail::ProductOptions);
template ComplexEigenpairs eig<>(const Data&, const Context&);

}  // namespace lowdim
