// Reading a row of a matrix that may be dense or sparse, entry by entry.
#pragma once

#include "lowdim/data.hpp"
#include "lowdim/detail/support/simd.hpp"

namespace lowdim::detail {

/// Calls `visit(column, value)` for each entry of a row that is stored.
template <class Visit>
LOWDIM_INLINE void for_each_entry(const Data& x, Index row, Buffer<double>& scratch,
                                  Visit&& visit) {
    if (const SparseView* const sparse = x.sparse()) {
        for (Index e = sparse->starts[row]; e < sparse->starts[row + 1]; ++e)
            visit(sparse->indices[e], sparse->values[e]);
        return;
    }
    const double* const values = x.row(row, scratch);
    for (Id j = 0; j < x.cols(); ++j) visit(j, values[j]);
}

}  // namespace lowdim::detail
