// A fill-reducing order for a sparse symmetric matrix, given with both triangles.
#pragma once

#include <Eigen/OrderingMethods>

#include "lowdim/data.hpp"
#include "lowdim/detail/support/abandonable.hpp"
#include "lowdim/detail/support/parallel.hpp"

namespace lowdim::detail {

inline std::vector<Id> minimum_degree_order(SparseView a, const Context& context) {
    require(a.entries() < std::numeric_limits<int>::max() / 2, "the matrix has too many entries");
    const auto lower = std::make_shared<Eigen::SparseMatrix<bool>>(a.rows, a.rows);
    lower->reserve(a.entries() / 2 + a.rows);
    for (Index j = 0; j < a.rows; ++j) {
        poll_now_and_then(context, j);
        lower->startVec(j);
        lower->insertBack(j, j) = true;
        for (Index e = a.starts[j]; e < a.starts[j + 1]; ++e)
            if (a.indices[e] > j) lower->insertBackByOuterInnerUnordered(j, a.indices[e]) = true;
    }
    lower->finalize();
    return abandonable(context, [lower] {
        Eigen::AMDOrdering<int>::PermutationType permutation;
        Eigen::AMDOrdering<int>()(lower->selfadjointView<Eigen::Lower>(), permutation);
        return std::vector<Id>(permutation.indices().begin(), permutation.indices().end());
    });
}

/// The same elimination, reordered so that each subtree of the elimination tree is contiguous.
inline std::vector<Id> postordered(SparseView a, const std::vector<Id>& order,
                                   const Context& context) {
    const Id n = Id(a.rows);
    const std::vector<Id> place = inverse_order(order);
    std::vector<Id> parent(n, n);
    std::vector<Id> ancestor(n, n);
    std::vector<Id> size(n + 1, 1);
    std::vector<Id> end(n + 1, n);
    std::vector<Id> result(n);
    for (Id j = 0; j < n; ++j) {
        poll_now_and_then(context, j);
        for (Index e = a.starts[order[j]]; e < a.starts[order[j] + 1]; ++e)
            for (Id i = place[a.indices[e]]; i < j;) {
                if (ancestor[i] == n) parent[i] = j;
                i = std::exchange(ancestor[i], j);
            }
    }
    for (Id j = 0; j < n; ++j) size[parent[j]] += size[j];
    for (Id j = n - 1; j >= 0; --j) {
        end[j] = end[parent[j]] - 1;
        end[parent[j]] -= size[j];
        result[end[j]] = order[j];
    }
    return result;
}

/// The row to eliminate at each step.
inline std::vector<Id> elimination_order(SparseView a, const Context& context) {
    return postordered(a, minimum_degree_order(a, context), context);
}

}  // namespace lowdim::detail
