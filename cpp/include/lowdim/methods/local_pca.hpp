// Local PCA: whether a point cloud is a line, a sheet or a solid around each of its points.
#pragma once

#include "lowdim/methods/lattice_period.hpp"

namespace lowdim {

struct LocalPcaOptions {
    /// The sphere around each point. By default it is sized from the lattice period, or, in a cloud
    /// with none, from the spacing of neighbours.
    std::optional<double> radius = {};
    /// Take this many nearest neighbours instead of a sphere; with a `radius`, those within it.
    std::optional<Index> n_neighbors = {};
    /// The edge vectors of a periodic box, as rows. A zero row is a direction that does not repeat.
    Rows cell = {};
    /// How many axes to keep per point; by default all, up to 16. The dimension does not depend on
    /// it.
    std::optional<Index> n_components = {};
};

struct LocalPca {
    /// Where the standard deviations along the local axes fall most. 0 with fewer than 2
    /// neighbours.
    Eigen::VectorXi dimension;
    /// A row of falling variances per point.
    Rows explained_variance;
    /// Each point's axes, as consecutive rows. The last axis of a sheet in space is its normal.
    Rows components;
    /// The radius that was used; infinity if only `n_neighbors` limits the neighbourhoods.
    double radius = infinity;
};

namespace detail {

/// The sphere should hold a full shell of neighbours even where they are sparsest, and little more.
/// In a lattice it ends a quarter period from the planes, where warmth moves few atoms across it.
inline double automatic_radius(const Data& x, const PeriodicCell& cell, const Context& context) {
    const double spacing = neighbor_spacing(x, cell, context);
    double period = infinity;
    if (x.cols() <= 3)
        for (const double p : axis_periods(x, spacing, context.phase("periods")))
            period = p < period ? p : period;
    if (period > 2 * spacing) return 1.9 * spacing;
    return period / 2 * (std::ceil(1.6 * spacing / (period / 2) - 0.5) + 0.5);
}

class LocalAxes {
public:
    LocalAxes(const Data& points, LocalPca& result) : points_(points), result_(result) {}

    void operator()(Index i, const std::vector<Candidate>& neighbors) const {
        if (points_.cols() <= 3) return in_space(i, neighbors);
        const Index count = std::ssize(neighbors) + 1, d = points_.cols(),
                    kept = result_.explained_variance.cols();
        Buffer<double> scratch;
        const double* const origin = points_.row(i, scratch);
        Rows offsets = Rows::Zero(count, d);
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
        record(i, count, {pairs.values.data(), std::size_t(tall.cols)}, pairs.vectors);
    }

private:
    /// Up to three columns, with no allocation.
    void in_space(Index i, const std::vector<Candidate>& neighbors) const {
        const Index d = points_.cols(), count = std::ssize(neighbors) + 1;
        Buffer<double> unused;
        const ConstView all = points_.block({0, points_.rows()}, {0, d}, unused);
        Eigen::Vector3d sum = Eigen::Vector3d::Zero(), offset = sum;
        Eigen::Matrix3d scatter = Eigen::Matrix3d::Zero();
        for (const Candidate neighbor : neighbors) {
            const double *to = all.row(neighbor.id), *from = all.row(i);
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
        if (!(std::min(rough[1] - rough[0], rough[2] - rough[1]) > 1e-3 * beyond))
            eigen.compute(negated);
        const Eigen::Vector3d values = -eigen.eigenvalues();
        record(i, count, {values.data(), std::size_t(d)}, eigen.eigenvectors());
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
                fall > steepest)
                steepest = fall, result_.dimension[i] = c + 1;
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

}  // namespace detail

/// Runs PCA on each row of `x` together with its neighbours.
inline LocalPca local_pca(const Data& x, const LocalPcaOptions& options = {},
                          const Context& context = {}) {
    check_samples(x, context);
    const Index n = x.rows(), d = x.cols(),
                kept = options.n_components.value_or(std::min<Index>(d, 16));
    require(kept >= 1 && kept <= d, "n_components=", kept, " must be between 1 and n_features=", d);
    require_at_least("radius", options.radius.value_or(0), 0);
    require_at_least("n_neighbors", double(options.n_neighbors.value_or(1)), 1);
    require_memory(8 * double(n) * double(kept * (d + 1)), "The local axes",
                   "Ask for fewer components.");
    const PeriodicCell cell(options.cell, d);
    const Data rows = d <= 3 ? Data::owning(x.dense()) : x;
    LocalPca result{Eigen::VectorXi(n), uninitialized<Rows>(n, kept),
                    uninitialized<Rows>(n * kept, d)};
    result.radius = options.radius        ? *options.radius
                    : options.n_neighbors ? infinity
                                          : detail::automatic_radius(rows, cell, context);

    const auto analyze = [&](const Data& points) {
        const Neighborhood wanted{options.n_neighbors.value_or(Neighborhood().k),
                                  square(result.radius) * (1 + 4 * epsilon), false};
        detail::check_neighborhood({points}, wanted, result.radius == infinity);
        const detail::LocalAxes axes(points, result);
        Vector furthest = Vector::Zero(n);
        const auto sink = [&](Index i, const std::vector<Candidate>& neighbors) {
            if (i >= n) return;
            axes(i, neighbors);
            if (result.radius == infinity)
                furthest[i] = std::max_element(neighbors.begin(), neighbors.end())->distance;
        };
        detail::search_squared({points}, wanted, sink, context.phase("local axes"));
        return std::sqrt(furthest.maxCoeff());
    };
    if (result.radius < infinity)
        analyze(cell.with_images(rows, result.radius * (1 + 1e-9)));
    else
        detail::with_enough_images(rows, cell, *options.n_neighbors + 1, analyze);
    return result;
}

}  // namespace lowdim
