#include "lowdim/detail/axes/all.ipp"
#include "lowdim/detail/axes/summary.ipp"
#include "lowdim/detail/sparse/product.ipp"

namespace lowdim {

template Rows detail::TallMatrix::times<double>(const Rows&, const Context&) const;
template Rows detail::TallMatrix::transposed_times<double>(const Rows&, const Context&) const;
template Rows detail::TallMatrix::gram_times<double>(const Rows&, const Context&) const;
template Matrix<double> detail::project<double, double>(const Data&, const Vector&, const Rows&,
                                                        const Context&);
template Matrix<float> detail::project<float, double>(const Data&, const Vector&, const Rows&,
                                                      const Context&);
template Matrix<float> detail::project<float, float>(const Data&, const Vector&, const Rows&,
                                                     const Context&);

}  // namespace lowdim
