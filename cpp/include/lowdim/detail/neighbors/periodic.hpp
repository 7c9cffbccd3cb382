// Periodic boxes, by surrounding the points with their images.
#pragma once

#include "lowdim/detail/dense/cholesky.hpp"
#include "lowdim/detail/support/columns.hpp"

namespace lowdim::detail {

class PeriodicCell {
public:
    /// The rows of `edges` are the box's edge vectors. A zero row is a direction that does not
    /// repeat.
    PeriodicCell(const Rows& edges, Index cols) : edges_(0, cols) {
        if (edges.size() == 0) return;
        check_rows(edges, cols, serial(), "cell");
        edges_ = edges(indices_in(nonzero_runs(edges.cwiseAbs().rowwise().maxCoeff())),
                       Eigen::seqN(0, cols));
        Rows gram = product(edges_, edges_.transpose(), serial());
        const Vector lengths = square_roots(gram.diagonal());
        // An edge closer than this to the others' span is within the digits that cells are given
        // to.
        constexpr double least_sine = 1e-6;
        require(cholesky(gram, serial()) &&
                    (gram.diagonal().array() > least_sine * lengths.array()).all(),
                "the vectors of cell must be linearly independent");
        duals_ = edges_;
        cholesky_solve(gram, duals_, serial());
    }

    bool repeats() const { return edges_.rows() > 0; }

    /// About how far `count` of `n` points spread evenly through the box would reach.
    double reach_of(Index count, Index n) const {
        return std::exp((square_roots(edges_.rowwise().squaredNorm()).array().log().sum() +
                         std::log(double(count) / double(n))) /
                        double(edges_.rows()));
    }

    /// The rows of `x` wrapped into the box, followed by every image within `margin` of the box.
    Data with_images(const Data& x, double margin) const {
        if (!repeats()) return x;
        // An edge's dual gives the fractional coordinate along it.
        const Vector reach = margin * square_roots(duals_.rowwise().squaredNorm());
        require_memory(32 * double(x.rows() * x.cols()) * (1 + 2 * reach.array()).prod(),
                       "The periodic images", "The neighbourhood is far larger than the cell.");
        Rows points = x.dense();
        for (Index a = 0; a < edges_.rows(); ++a) {
            std::vector<std::pair<Index, double>> images;
            for (Index i = 0; i < points.rows(); ++i) {
                const double turns = points.row(i).dot(duals_.row(a));
                const double fraction = turns - std::floor(turns);
                points.row(i) -= std::floor(turns) * edges_.row(a);
                for (double shift = std::ceil(-reach[a] - fraction);
                     shift <= 1 + reach[a] - fraction; ++shift)
                    if (shift != 0) images.emplace_back(i, shift);
            }
            Index next = points.rows();
            points.conservativeResize(next + std::ssize(images), Eigen::NoChange);
            for (const auto& [i, shift] : images)
                points.row(next++) = points.row(i) + shift * edges_.row(a);
        }
        return Data::owning(std::move(points));
    }

private:
    Rows edges_, duals_;
};

}  // namespace lowdim::detail
