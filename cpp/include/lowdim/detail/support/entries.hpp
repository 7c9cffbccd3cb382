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

/// The same for the entries that are not zero.
template <class Visit>
LOWDIM_INLINE void for_each_nonzero(const Data& x, Index row, Buffer<double>& scratch,
                                    Visit&& visit) {
    for_each_entry(x, row, scratch, [&](Id j, double value) {
        if (value != 0) visit(j, value);
    });
}

inline Sparse nonzeros_of(const Data& x, Range rows) {
    Sparse some{x.cols()};
    Buffer<double> scratch;
    for (Index i = rows.begin; i < rows.end; ++i) {
        for_each_nonzero(x, i, scratch, [&](Id j, double value) { some.add(j, value); });
        some.end_row();
    }
    return some;
}

}  // namespace lowdim::detail
