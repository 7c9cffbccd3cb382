#include "lowdim/detail/support/all.ipp"

namespace lowdim {

template void Data::read(Range, std::span<const Range>, View<double>, const double*) const;
template void Data::read(Range, std::span<const Range>, View<float>, const double*) const;

}  // namespace lowdim
