// Making any places into a start for UMAP's descent. Lengths are in the curve's unit.
#pragma once

#include <numbers>

#include "lowdim/data.hpp"
#include "lowdim/detail/support/parallel.hpp"

namespace lowdim::detail {

/// The root mean square radius of a usual map of clusters, at any number of rows. A curve with a
/// larger `b` repels less far.
inline double usual_radius(double b) {
    constexpr double at_unit_b = 8;
    return at_unit_b / std::sqrt(b);
}

/// Moves each point towards its neighbours' mean, again and again. Clusters draw together, which
/// the descent could not do for one that starts with another between its halves.
inline Rows smoothed(SparseView graph, Rows points, const Context& context) {
    // With 5, some maps of images still have a class cut in two.
    constexpr int rounds = 20;
    // A point keeps a share of its place, or the two sides of a path would swap for ever.
    constexpr double kept = 0.2;
    Rows next(points.rows(), points.cols());
    for (int round = 0; round < rounds; ++round, points.swap(next))
        parallel_ranges(context, graph.rows, problems_per_task, [&](Range rows) {
            for (Index i = rows.begin; i < rows.end; ++i) {
                double degree = tiny;
                next.row(i).setZero();
                for (Index e = graph.starts[i]; e < graph.starts[i + 1]; ++e) {
                    next.row(i) += graph.values[e] * (points.row(graph.indices[e]) - points.row(i));
                    degree += graph.values[e];
                }
                next.row(i) = points.row(i) + next.row(i) * ((1 - kept) / degree);
            }
        });
    return points;
}

/// Takes their mean out of the `points`, and returns their root mean square radius.
inline double centre(Rows& points, const Vector& sizes) {
    const Vector shares = sizes / sizes.sum();
    const Eigen::RowVectorXd mean = shares.transpose().lazyProduct(points);
    points.rowwise() -= mean;
    const Rows weighted = square_roots(shares).asDiagonal() * points;
    return weighted.reshaped<Eigen::RowMajor>().stableNorm();
}

/// The weighted mean length of the edges, which weigh `total` with those inside the vertices.
inline double mean_edge(SparseView graph, double total, const Rows& points,
                        const Context& context) {
    const double sum = parallel_sum(context, graph.rows, lists_per_task, [&](Range rows) {
        double part = 0;
        for (Index i = rows.begin; i < rows.end; ++i)
            for (Index e = graph.starts[i]; e < graph.starts[i + 1]; ++e)
                part += graph.values[e] * (points.row(i) - points.row(graph.indices[e])).norm();
        return part;
    });
    return sum / total;
}

/// The `points` at a size to descend from. Too large, an even cloud tears into false clusters, as
/// long edges hardly pull. Too small, a curve buckles before it can grow. A vertex stands for
/// `sizes` rows, whose edges weigh `degree` on average.
inline Matrix<float> at_start_size(Rows points, SparseView graph, const Vector& sizes,
                                   double degree, double b, const Context& context) {
    // An edge pulls hardest where d^2b = 2b - 1. For b near a half that leaves no length at all.
    constexpr double least_power = 0.5;
    const double longest_mean_edge = std::pow(std::max(2 * b - 1, least_power), 0.5 / b) / 2;
    constexpr double most_usual_radii = 1.75;
    constexpr double disc_edge = std::numbers::sqrt2;  // over a disc's root mean square radius
    const double radius = centre(points, sizes);
    for (auto point : points.rowwise()) {
        point /= std::max(radius, tiny);
        point /= std::sqrt(std::hypot(1.0, square(point.norm() / disc_edge)));
    }
    // Little is left if a few islands set the radius. They then start near the rest, and stay so.
    const double left = centre(points, sizes);
    const double edge = mean_edge(graph, degree * sizes.sum(), points, context);
    const double untorn = longest_mean_edge / std::max(edge, tiny);
    return (std::min(untorn, most_usual_radii * usual_radius(b) * left) * points).cast<float>();
}

/// Whether the `points` are a settled map of the `graph`, or nearly: of that size, with short
/// edges. A fit goes on from such a start as it is. Any other only says where the groups start.
inline bool is_settled(const Rows& points, SparseView graph, double degree, double b,
                       const Context& context) {
    constexpr double leeway = 4;
    // As a share of the radius it is about 0.1 in maps of images and cells, and 0.2 or more on
    // their principal components.
    constexpr double longest_mean_edge = 0.15;
    // Further out, floats are too coarse for a cluster.
    constexpr double furthest = 1e4;
    Rows centred = points;
    const double radius = centre(centred, Vector::Ones(points.rows()));
    return radius >= usual_radius(b) / leeway && radius <= usual_radius(b) * leeway &&
           points.cwiseAbs().maxCoeff() <= furthest &&
           mean_edge(graph, degree * double(graph.rows), points, context) <=
               longest_mean_edge * radius;
}

}  // namespace lowdim::detail
