// The geometry of one neighbourhood of LLE.
#pragma once

#include <Eigen/Cholesky>
#include <Eigen/Eigenvalues>

#include "lowdim/detail/dense/householder.hpp"
#include "lowdim/detail/dense/tile_product.hpp"
#include "lowdim/detail/neighbors/nearest.hpp"
#include "lowdim/detail/support/columns.hpp"
#include "lowdim/detail/support/entries.hpp"

namespace lowdim::detail {

/// Below this share of the trace, an eigenvalue of a patch's Gram matrix is rounding.
inline constexpr double patch_rounding = 1e-14;

/// Per neighbour: a ridge that outweighs the rounding, so that the Cholesky factor exists.
inline constexpr double least_ridge = 16 * epsilon;

struct RowOf {
    const Data& rows;
    Index index;
};

/// One object serves a thread for many neighbourhoods.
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
    const Eigenpairs& spectrum(double lift = 0) {
        const Index k = gram_.rows();
        // Past half the rank, reducing the problem costs what it saves.
        if (2 * (offsets_.cols() + (lift > 0)) <= k && offsets_.cols() > 0)
            return low_rank_spectrum(lift);
        eigen_.compute((gram_.array() + lift / double(k)).matrix());
        pairs_.values = eigen_.eigenvalues();
        pairs_.vectors = eigen_.eigenvectors();
        return pairs_;
    }

private:
    /// The matrix is F F^T for a narrow F = Q R. Its eigenvectors are Q times those of R R^T, and
    /// the rest of Q.
    const Eigenpairs& low_rank_spectrum(double lift) {
        const Index k = gram_.rows();
        const Index rank = offsets_.cols() + (lift > 0);
        const double length = offsets_.norm();
        factor_.setConstant(k, rank, std::sqrt(lift / double(k)));
        factor_.leftCols(offsets_.cols()) = offsets_ / (length > 0 ? length : 1);
        Vector taus(rank);
        const auto reflect = [&](Index j, double* column) {
            double weight = column[j];
            for (Index i = j + 1; i < k; ++i) weight += factor_(i, j) * column[i];
            weight *= taus[j];
            column[j] -= weight;
            for (Index i = j + 1; i < k; ++i) column[i] -= weight * factor_(i, j);
        };
        for (Index j = 0; j < rank; ++j) {
            taus[j] = make_reflector(factor_.col(j).tail(k - j));
            for (Index c = j + 1; c < rank; ++c) reflect(j, &factor_(0, c));
        }
        const Columns r = factor_.topRows(rank).triangularView<Eigen::Upper>();
        eigen_.compute(r.lazyProduct(r.transpose()));
        pairs_.values.setZero(k);
        pairs_.values.tail(rank) = eigen_.eigenvalues().cwiseMax(0.0);
        pairs_.vectors.setZero(k, k);
        pairs_.vectors.topRightCorner(rank, rank) = eigen_.eigenvectors();
        for (Index c = 0; c < k - rank; ++c) pairs_.vectors(rank + c, c) = 1;
        for (Index j = rank - 1; j >= 0; --j)
            for (Index c = 0; c < k; ++c) reflect(j, &pairs_.vectors(0, c));
        return pairs_;
    }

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
        for_each_nonzero(pivot.rows, pivot.index, pivot_, use);
        for (const Id id : ids) for_each_nonzero(x, id, pivot_, use);
        offsets_.setZero(std::ssize(ids), std::ssize(used_));
        for (Index j = 0; j < std::ssize(ids); ++j) {
            for_each_nonzero(x, ids[j], pivot_,
                             [&](Id c, double value) { offsets_(j, slots_[c]) = value; });
        }
        for_each_nonzero(pivot.rows, pivot.index, pivot_,
                         [&](Id c, double value) { offsets_.col(slots_[c]).array() -= value; });
        for (const Id column : used_) slots_[column] = -1;
    }

    std::vector<Id> slots_, used_;  // each column's place among those in use, and the reverse
    Buffer<double> pivot_;
    Rows offsets_;
    Columns gram_, factor_;
    Eigenpairs pairs_;
    PackedFactor<double> packed_;
    Eigen::LLT<Columns> cholesky_;
    Eigen::SelfAdjointEigenSolver<Columns> eigen_;
};

}  // namespace lowdim::detail
