// New points on a fitted t-SNE map. Each one alone minimises its own divergence from the fixed
// map, sum_j p_j log(p_j Z / q_j), so its place does not depend on the other new points.
#pragma once

#include "lowdim/detail/layout/force_tree.hpp"
#include "lowdim/neighbors.hpp"

namespace lowdim::detail {

/// Sets `push` to sum_j q_j w_j (y - y_j) / Z over the whole map. Copies can run side by side.
using Repulsion = std::function<void(const Vector& y, Vector& push)>;

/// Gives each task a `Repulsion` with scratch of its own. It refers to nothing outside itself.
using RepulsionSource = std::function<Repulsion()>;

template <int Dims>
RepulsionSource tree_repulsion(const Points& map, double angle, const Context& context) {
    const auto tree = std::make_shared<ForceTree<Dims>>(map.rows());
    tree->rebuild(map, context);
    tree->refit(map, angle, context);
    return [tree]() -> Repulsion {
        return [tree, scratch = std::make_shared<typename ForceTree<Dims>::Scratch>()](
                   const Vector& y, Vector& push) {
            float point[Dims];
            for (int c = 0; c < Dims; ++c) point[c] = float(y[c]);
            typename ForceTree<Dims>::Sums sums;
            tree->act_on_point(point, sums, *scratch);
            for (int c = 0; c < Dims; ++c)
                push[c] = sums.force[c][0] / std::max(sums.kernel[0], tiny_float);
        };
    };
}

inline Repulsion direct_repulsion(const Rows& map) {
    return [&map](const Vector& y, Vector& push) {
        const double dof = double(degrees_of_freedom(map.cols()));
        double z = tiny;
        push.setZero();
        for (Index j = 0; j < map.rows(); ++j) {
            const double w = dof / (dof + (y - map.row(j).transpose()).squaredNorm());
            const double q = std::pow(w, (dof + 1) / 2);
            push += q * w * (y - map.row(j).transpose());
            z += q;
        }
        push /= z;
    };
}

/// `nearby` holds the places of the point's neighbours, and `p` their probabilities.
inline Vector place_point(const Rows& nearby, const Vector& p, const Repulsion& repulsion) {
    const double dof = double(degrees_of_freedom(nearby.cols()));
    const auto closeness = [&](const Vector& y) {
        return (dof / (dof + (nearby.rowwise() - y.transpose()).rowwise().squaredNorm().array()))
            .eval();
    };
    // Start on the neighbour that is best placed among the others: a mean could fall between
    // clusters.
    Vector y;
    Vector push(nearby.cols());
    double best = -infinity;
    for (Index j = 0; j < nearby.rows(); ++j)
        if (const double fit = (p.array() * closeness(nearby.row(j)).log()).sum(); fit > best) {
            best = fit;
            y = nearby.row(j);
        }
    // The attraction's curvature is at most the sum of its weights, which sets a safe step. Only
    // half of it is taken, to allow for the repulsion.
    constexpr double damping = 0.5;
    constexpr int steps = 40;  // enough to settle from such a start
    for (int step = 0; step < steps; ++step) {
        const Vector weights = p.array() * closeness(y);
        repulsion(y, push);
        const Vector target = (nearby.transpose().lazyProduct(weights) + push) / weights.sum();
        y += damping * (target - y);
    }
    return y;
}

inline RepulsionSource repulsion_of(const Rows& map, double angle, const Context& context) {
    // Its squared distances must fit in a float.
    constexpr double widest_map = 1e18;
    require_sound((map.array().abs() < widest_map).all(), "embedding");
    const Points points = map.cast<float>();
    if (map.cols() == 1) return tree_repulsion<1>(points, angle, context);
    if (map.cols() == 2) return tree_repulsion<2>(points, angle, context);
    if (map.cols() == 3) return tree_repulsion<3>(points, angle, context);
    return [own = map] { return direct_repulsion(own); };
}

/// The places of new points, given their neighbours among the map's points with calibrated
/// probabilities in place of the distances.
inline Rows place_on_map(const Rows& map, const RepulsionSource& make_repulsion,
                         const Neighbors& neighbors, const Context& context) {
    Rows places(neighbors.indices.rows(), map.cols());
    parallel_ranges(context.main_loop(), places.rows(), long_rows_per_task, [&](Range rows) {
        const Repulsion repulsion = make_repulsion();
        Rows nearby(neighbors.indices.cols(), map.cols());
        for (Index i = rows.begin; i < rows.end; ++i) {
            for (Index j = 0; j < nearby.rows(); ++j)
                nearby.row(j) = map.row(neighbors.indices(i, j));
            places.row(i) = place_point(nearby, neighbors.distances.row(i), repulsion);
        }
    });
    return places;
}

}  // namespace lowdim::detail
