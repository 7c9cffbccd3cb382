// Where some chosen rows stand in each row's ranking by distance, without sorting.
#pragma once

#include "lowdim/neighbors.hpp"

namespace lowdim::detail {

/// The rank, from 1, of row chosen(i, c) among the other rows by distance from row i. Of equally
/// distant rows, the lower index ranks first.
Matrix<Id> neighbor_ranks(const NeighborIndex& index, const Matrix<Id>& chosen,
                          const Context& context);

}  // namespace lowdim::detail
