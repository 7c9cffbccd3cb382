// The PCA of one point's neighbourhood, and the dimension that it shows.
#pragma once

#include <Eigen/Eigenvalues>

#include "lowdim/detail/dense/eigh.hpp"
#include "lowdim/detail/dense/householder.hpp"
#include "lowdim/detail/neighbors/nearest.hpp"
#include "lowdim/local_pca.hpp"

namespace lowdim::detail {

/// Room for `kept` axes at each of `n` points of `d` coordinates.
inline LocalPca room_for_axes(Index n, Index d, Index kept) {
    return {Eigen::VectorXi(n), uninitialized<Rows>(n, kept), uninitialized<Rows>(n * kept, d)};
}

class LocalAxes {
public:
    LocalAxes(const Data& points, LocalPca& result) : points_(points), result_(result) {}

    /// Writes the result for point `i` to its `row`.
    void operator()(Index i, Index row, const std::vector<Candidate>& neighbors) const {
        if (points_.cols() <= 3) return in_space(i, row, neighbors);
        const Index count = std::ssize(neighbors) + 1;
        const Index d = points_.cols();
        const Index kept = result_.explained_variance.cols();
        Buffer<double> scratch;
        const double* const origin = points_.row(i, scratch);
        auto offsets = zeros<Rows>(count, d);
        for (Index j = 0; const Candidate neighbor : neighbors)
            points_.read({neighbor.id, neighbor.id + 1}, Range{0, d},
                         View<double>(offsets.row(j++)), origin);
        offsets.rowwise() -= offsets.colwise().mean().eval();
        // With fewer points than columns, the axes come from the smaller Gram matrix.
        const ConstView tall = count < d ? ConstView(offsets).transposed() : ConstView(offsets);
        Eigenpairs pairs = symmetric_eigen(
            product<Columns>(tall.transposed(), tall, serial()),
            [&](const Vector&) { return std::min(kept, tall.cols); }, serial());
        if (count < d) {
            Columns axes = Columns::Zero(d, kept);
            multiply(tall, pairs.vectors, axes.leftCols(pairs.vectors.cols()), serial());
            pairs.vectors = orthonormalized(std::move(axes), serial());
        }
        record(row, count, {pairs.values.data(), std::size_t(tall.cols)}, pairs.vectors);
    }

private:
    /// Up to three columns, with no allocation.
    void in_space(Index i, Index row, const std::vector<Candidate>& neighbors) const {
        const Index d = points_.cols();
        const Index count = std::ssize(neighbors) + 1;
        Buffer<double> unused;
        const ConstView all = points_.block({0, points_.rows()}, {0, d}, unused);
        Eigen::Vector3d sum = Eigen::Vector3d::Zero();
        Eigen::Vector3d offset = sum;
        Eigen::Matrix3d scatter = Eigen::Matrix3d::Zero();
        for (const Candidate neighbor : neighbors) {
            const double* to = all.row(neighbor.id);
            const double* from = all.row(i);
            offset << to[0] - from[0], d > 1 ? to[1] - from[1] : 0, d > 2 ? to[2] - from[2] : 0;
            sum += offset;
            scatter.noalias() += offset * offset.transpose();
        }
        scatter -= sum * sum.transpose() / double(count);
        // Negated, the eigenvalues come in falling order, and the axes that the data lacks last.
        const double beyond = scatter.trace() > 0 ? scatter.trace() : 1;
        for (Index c = d; c < 3; ++c) scatter(c, c) = -beyond;
        const Eigen::Matrix3d negated = -scatter;
        Eigen::SelfAdjointEigenSolver<Eigen::Matrix3d> eigen;
        // The closed form loses digits as two eigenvalues meet.
        const Eigen::Vector3d rough = eigen.computeDirect(negated).eigenvalues();
        constexpr double well_apart = 1e-3;
        if (!(std::min(rough[1] - rough[0], rough[2] - rough[1]) > well_apart * beyond))
            eigen.compute(negated);
        const Eigen::Vector3d values = -eigen.eigenvalues();
        record(row, count, {values.data(), std::size_t(d)}, eigen.eigenvectors());
    }

    void record(Index i, Index count, std::span<const double> scatter, ConstView axes) const {
        const Index kept = result_.explained_variance.cols();
        const auto variance = [&](Index c) {
            return c < std::ssize(scatter) && count > 1
                       ? std::max(scatter[c], 0.0) / double(count - 1)
                       : 0;
        };
        double steepest = 0;
        result_.dimension[i] = 0;
        for (int c = 0; count > 2 && c < std::ssize(scatter); ++c)
            if (const double fall = std::sqrt(variance(c)) - std::sqrt(variance(c + 1));
                fall > steepest) {
                steepest = fall;
                result_.dimension[i] = c + 1;
            }
        for (Index c = 0; c < kept; ++c) {
            const double sign = leading_sign(axes.col_range({c, c + 1}));
            result_.explained_variance(i, c) = variance(c);
            for (Index j = 0; j < points_.cols(); ++j)
                result_.components(i * kept + c, j) = sign * axes(j, c);
        }
    }

    const Data& points_;
    LocalPca& result_;
};

}  // namespace lowdim::detail
