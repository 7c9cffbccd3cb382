// The local problems of LLE. Each neighbourhood yields linear constraints that a flat copy of it
// would satisfy: rows of a sparse B that sum to zero. The embedding minimises |B Y|^2.
#pragma once

#include <Eigen/Cholesky>
#include <Eigen/Eigenvalues>

#include "lowdim/detail/dense/tile_product.hpp"
#include "lowdim/detail/neighbors/nearest.hpp"
#include "lowdim/detail/support/columns.hpp"
#include "lowdim/detail/support/csr.hpp"

namespace lowdim::detail {

/// Below this share of the trace, an eigenvalue of a patch's Gram matrix is rounding.
inline constexpr double patch_rounding = 1e-14;

/// Per neighbour: a ridge that outweighs the rounding, so that the Cholesky factor exists.
inline constexpr double least_ridge = 16 * epsilon;

struct RowOf {
    const Data& rows;
    Index index;
};

/// The geometry of one neighbourhood. One object serves a thread for many of them.
class Patch {
public:
    /// The Gram matrix of the offsets from `origin` to the given rows, scaled to a trace of 1 (or
    /// 0). Without an origin, the offsets are from their own mean. A missing value takes the mean
    /// of its column in the patch.
    void load(const Data& x, std::span<const Id> ids, std::optional<RowOf> origin) {
        const Index k = std::ssize(ids);
        if (x.sparse())
            load_used_columns(x, ids, origin);
        else
            load_all_columns(x, ids, origin);
        if (offsets_.hasNaN()) fill_gaps(offsets_);
        if (!origin) offsets_.rowwise() -= offsets_.colwise().mean().eval();
        gram_.resize(k, k);
        packed_.pack(offsets_.transpose());
        packed_.multiply(offsets_, gram_.transpose());
        if (const double trace = gram_.trace(); trace > 0) gram_ /= trace;
    }

    /// The weights, summing to 1, that best rebuild the origin: (G + reg I) w = 1, rescaled.
    Vector weights(double reg) {
        const Index k = gram_.rows();
        cholesky_.compute(gram_ + std::max(reg, least_ridge * double(k)) * Columns::Identity(k, k));
        const Vector w = cholesky_.solve(Vector::Ones(k));
        return w / w.sum();
    }

    /// The eigenpairs of G + lift 1 1^T / k, ascending.
    const Eigen::SelfAdjointEigenSolver<Columns>& spectrum(double lift = 0) {
        return eigen_.compute((gram_.array() + lift / double(gram_.rows())).matrix());
    }

private:
    void load_all_columns(const Data& x, std::span<const Id> ids, std::optional<RowOf> origin) {
        offsets_.resize(std::ssize(ids), x.cols());
        const double* const pivot =
            origin ? origin->rows.row(origin->index, pivot_) : x.row(ids[0], pivot_);
        for (Index j = 0; j < std::ssize(ids); ++j)
            x.read({ids[j], ids[j] + 1}, Range{0, x.cols()},
                   View<double>(offsets_).row_range({j, j + 1}), pivot);
    }

    /// A column that is zero throughout the patch adds nothing to its Gram matrix.
    void load_used_columns(const Data& x, std::span<const Id> ids, std::optional<RowOf> origin) {
        const RowOf pivot = origin.value_or(RowOf{x, ids[0]});
        slots_.resize(x.cols(), -1);
        used_.clear();
        const auto use = [&](Id column, double) {
            if (slots_[column] >= 0) return;
            slots_[column] = Id(used_.size());
            used_.push_back(column);
        };
        for_each_entry(pivot, use);
        for (const Id id : ids) for_each_entry({x, id}, use);
        offsets_.setZero(std::ssize(ids), std::ssize(used_));
        for (Index j = 0; j < std::ssize(ids); ++j) {
            for_each_entry({x, ids[j]},
                           [&](Id c, double value) { offsets_(j, slots_[c]) = value; });
        }
        for_each_entry(pivot,
                       [&](Id c, double value) { offsets_.col(slots_[c]).array() -= value; });
        for (const Id column : used_) slots_[column] = -1;
    }

    template <class Visit>
    void for_each_entry(RowOf row, Visit&& visit) {
        if (const SparseView* s = row.rows.sparse()) {
            for (Index e = s->starts[row.index]; e < s->starts[row.index + 1]; ++e)
                visit(s->indices[e], s->values[e]);
            return;
        }
        const double* const values = row.rows.row(row.index, pivot_);
        for (Id c = 0; c < row.rows.cols(); ++c)
            if (values[c] != 0) visit(c, values[c]);
    }

    std::vector<Id> slots_, used_;  // each column's place among those in use, and the reverse
    Buffer<double> pivot_;
    Rows offsets_;
    Columns gram_;
    PackedFactor<double> packed_;
    Eigen::LLT<Columns> cholesky_;
    Eigen::SelfAdjointEigenSolver<Columns> eigen_;
};

/// Stacks the rows that `constrain(i, patch, rows)` appends for each point.
template <class Constrain>
Sparse collect_constraints(Index n, const Context& context, Constrain&& constrain) {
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
inline Sparse standard_constraints(const Data& x, SparseView neighbors, double reg,
                                   const Context& context) {
    return collect_constraints(x.rows(), context, [&](Index i, Patch& patch, Sparse& rows) {
        patch.load(x, neighbors.columns(i), RowOf{x, i});
        add_reconstruction(rows, i, neighbors.columns(i), patch.weights(reg));
    });
}

/// Zhang and Wang: several nearly optimal weight vectors per point, from the near-null space of its
/// Gram matrix. That space takes the directions whose share of the variance stays below the median
/// share that lies outside `dims` dimensions.
inline Sparse modified_constraints(const Data& x, SparseView neighbors, Index dims, double reg,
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
                const auto& eigen = patch.spectrum();
                locals[i] = {patch.weights(reg), Vector(k), eigen.eigenvectors().transpose()};
                Vector values =
                    (eigen.eigenvalues().array() > patch_rounding).select(eigen.eigenvalues(), 0.0);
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
inline Sparse tangent_constraints(const Data& x, SparseView neighbors, Index dims,
                                  const Context& context) {
    std::vector<char> is_neighbor(x.rows(), false);
    for (Index e = 0; e < neighbors.entries(); ++e) is_neighbor[neighbors.indices[e]] = true;
    return collect_constraints(x.rows(), context, [&](Index i, Patch& patch, Sparse& rows) {
        // A point that is nobody's neighbour would be tied to nothing, so it joins its own patch.
        const auto others = neighbors.columns(i);
        std::vector<Id> ids(others.begin(), others.end());
        if (!is_neighbor[i]) ids.push_back(Id(i));
        patch.load(x, ids, {});
        const auto& eigen = patch.spectrum(2);  // which makes the constant the last eigenvector
        const Index k = std::ssize(ids);
        for (Index c = 0;
             c < k - 1 && (c < k - 1 - dims || eigen.eigenvalues()[c] < patch_rounding); ++c) {
            for (Index j = 0; j < k; ++j) rows.add(ids[j], eigen.eigenvectors()(j, c));
            rows.end_row();
        }
    });
}

}  // namespace lowdim::detail
