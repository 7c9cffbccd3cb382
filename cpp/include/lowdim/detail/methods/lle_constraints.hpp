// The local problems of LLE. Each neighbourhood yields linear constraints that a flat copy of it
// would satisfy: rows of a sparse B that sum to zero. The embedding minimises |B Y|^2.
#pragma once

#include "lowdim/detail/methods/lle_patch.hpp"
#include "lowdim/detail/support/csr.hpp"

namespace lowdim::detail {

/// Stacks the rows that `constrain(i, patch, rows)` appends for each point.
template <class Constrain>
FixedSparse collect_constraints(Index n, const Context& context, Constrain&& constrain) {
    constexpr Index grain = problems_per_task;
    std::vector<Sparse> parts(ceil_div(n, grain));
    parallel_ranges<Patch>(context.main_loop(), n, grain, [&](Range points, Patch& patch) {
        Sparse rows;
        for (Index i = points.begin; i < points.end; ++i) constrain(i, patch, rows);
        parts[points.begin / grain] = std::move(rows);
    });
    return stack(n, std::move(parts), context);
}

/// y_i - sum_j w_j y_j = 0.
inline void add_reconstruction(Sparse& rows, Index i, std::span<const Id> ids,
                               const Vector& weights) {
    rows.add(i, 1);
    for (Index j = 0; j < weights.size(); ++j) rows.add(ids[j], -weights[j]);
    rows.end_row();
}

/// Roweis and Saul: each point is the same mix of its neighbours as in the data.
inline FixedSparse standard_constraints(const Data& x, SparseView neighbors, double reg,
                                        const Context& context) {
    return collect_constraints(x.rows(), context, [&](Index i, Patch& patch, Sparse& rows) {
        patch.load(x, neighbors.columns(i), RowOf{x, i});
        add_reconstruction(rows, i, neighbors.columns(i), patch.weights(reg));
    });
}

/// Zhang and Wang: several nearly optimal weight vectors per point, from the near-null space of its
/// Gram matrix. That space takes the directions whose share of the variance stays below the median
/// share that lies outside `dims` dimensions.
inline FixedSparse modified_constraints(const Data& x, SparseView neighbors, Index dims, double reg,
                                        double tolerance, const Context& context) {
    struct Local {
        Vector weights, shares;  // shares[s]: the s smallest eigenvalues over the rest
        Rows basis;
    };
    const Index n = x.rows();
    std::vector<Local> locals(n);
    Vector outside(n);
    parallel_ranges<Patch>(
        context.main_loop(), n, problems_per_task, [&](Range points, Patch& patch) {
            for (Index i = points.begin; i < points.end; ++i) {
                const Index k = neighbors.entries(i);
                const Index rank = std::min(k, x.cols());
                patch.load(x, neighbors.columns(i), RowOf{x, i});
                const Eigenpairs& eigen = patch.spectrum();
                locals[i] = {patch.weights(reg), Vector(k), eigen.vectors.transpose()};
                Vector values = (eigen.values.array() > patch_rounding).select(eigen.values, 0.0);
                values.head(k - rank).setZero();
                for (Index s = 0; s < k; ++s)
                    locals[i].shares[s] =
                        values.head(s).sum() / std::max(values.tail(k - s).sum(), tiny);
                outside[i] = locals[i].shares[k - dims];
            }
        });
    std::sort(outside.begin(), outside.end());
    const double median = (outside[(n - 1) / 2] + outside[n / 2]) / 2;
    return collect_constraints(n, context, [&](Index i, Patch&, Sparse& rows) {
        const Vector& weights = locals[i].weights;
        const Vector& shares = locals[i].shares;
        Index s = 0;
        while (s + 1 < shares.size() && (shares[s + 1] < median || shares[s + 1] == 0)) ++s;
        if (s == 0) return add_reconstruction(rows, i, neighbors.columns(i), weights);
        // A reflection gives all s basis vectors the same sum, alpha; adding (1 - alpha) w makes
        // it 1.
        const auto basis = locals[i].basis.topRows(s);
        const Vector sums = basis.rowwise().sum();
        const double alpha = sums.norm() / std::sqrt(double(s));
        Vector mirror = alpha - sums.array();
        mirror *= mirror.norm() <= std::max(tolerance, patch_rounding) ? 0 : 1 / mirror.norm();
        const Vector along = basis.transpose().lazyProduct(mirror);
        for (Index c = 0; c < s; ++c)
            add_reconstruction(
                rows, i, neighbors.columns(i),
                basis.row(c).transpose() - 2 * mirror[c] * along + (1 - alpha) * weights);
    });
}

/// Zhang and Zha: on each neighbourhood the embedding is an affine image of the tangent
/// coordinates, so it is orthogonal to everything outside their span and the constant.
inline FixedSparse tangent_constraints(const Data& x, SparseView neighbors, Index dims,
                                       const Context& context) {
    std::vector<char> is_neighbor(x.rows(), false);
    for (Index e = 0; e < neighbors.entries(); ++e) is_neighbor[neighbors.indices[e]] = true;
    return collect_constraints(x.rows(), context, [&](Index i, Patch& patch, Sparse& rows) {
        // A point that is nobody's neighbour would be tied to nothing, so it joins its own patch.
        const auto others = neighbors.columns(i);
        std::vector<Id> ids(others.begin(), others.end());
        if (!is_neighbor[i]) ids.push_back(Id(i));
        patch.load(x, ids, {});
        const Eigenpairs& eigen =
            patch.spectrum(2);  // which makes the constant the last eigenvector
        const Index k = std::ssize(ids);
        for (Index c = 0; c < k - 1 && (c < k - 1 - dims || eigen.values[c] < patch_rounding);
             ++c) {
            for (Index j = 0; j < k; ++j) rows.add(ids[j], eigen.vectors(j, c));
            rows.end_row();
        }
    });
}

}  // namespace lowdim::detail
