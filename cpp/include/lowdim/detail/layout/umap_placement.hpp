// New points on a fitted UMAP. Each descends alone on the fixed map, against the same samples, so
// its place does not depend on the other new points.
#pragma once

#include "lowdim/detail/layout/umap_forces.hpp"
#include "lowdim/neighbors.hpp"

namespace lowdim::detail {

class UmapPlacement {
public:
    /// `map` is in the curve's unit.
    UmapPlacement(const Rows& map, const UmapForces& shape)
        : shape_(shape),
          map_(zeros<Matrix<float>>(map.rows(), shape.stride())),
          repellers_(steps * samples, shape.dims) {
        map_.leftCols(shape.dims) = map.cast<float>();
        centre_ = map.colwise().mean().cast<float>();
        Random random;
        const std::vector<Id> everyone = identity_order(map.rows());
        for (Index step = 0; step < steps; ++step)
            draw_repellers(map_, everyone, random, repellers_.middleRows(step * samples, samples));
    }

    /// `lists` holds each point's neighbours on the map, nearest first, and their memberships.
    Rows place(const Neighbors& lists, const Context& context) const {
        constexpr Index lanes = Floats::size;
        const Index n = lists.indices.rows();
        const Index k = lists.indices.cols();
        auto places = uninitialized<Rows>(n, shape_.dims);
        parallel_ranges(context.main_loop(), n, problems_per_task, [&](Range rows) {
            Slices edges(map_.rows(), {0, k * lanes});
            Matrix<float> y = Matrix<float>::Zero(lanes, shape_.stride());
            for (Index first = rows.begin; first < rows.end; first += lanes) {
                float masses[lanes];
                for (Index l = 0; l < lanes; ++l) {
                    const Index i = std::min(first + l, n - 1);
                    for (Index c = 0; c < k; ++c) {
                        edges.indices[c * lanes + l] = lists.indices(i, c);
                        edges.values[c * lanes + l] = slice_value(lists.distances(i, c));
                    }
                    const double* const weights = &lists.distances(i, 0);
                    masses[l] = float(std::max(std::accumulate(weights, weights + k, 0.0), 1.0));
                    if (first + l < n) set_start(lists, i, y.row(l).head(shape_.dims));
                }
                descend(edges, Floats::load(masses), y);
                const Index count = std::min(lanes, n - first);
                places.middleRows(first, count) =
                    y.topLeftCorner(count, shape_.dims).cast<double>();
            }
        });
        return places;
    }

private:
    static constexpr Index steps = 30;  // enough to settle from such a start
    /// They are shared by all new points, so few would bend them all the same way.
    static constexpr Index samples = 128;

    /// The neighbour that is best placed among the others: a mean could fall between clusters. A
    /// point without neighbours starts at the centre, and is pushed into a gap.
    void set_start(const Neighbors& lists, Index i, View<float> start) const {
        // Further ones weigh too little to change the choice.
        constexpr Index most_compared = 16;
        const Index k = std::min(lists.indices.cols(), most_compared);
        const float* best = centre_.data();
        double least = infinity;
        for (Index c = 0; c < k && lists.distances(i, c) > 0; ++c) {
            const float* const point = &map_(lists.indices(i, c), 0);
            double cost = 0;
            for (Index o = 0; o < k; ++o) {
                double squared = 0;
                for (Index d = 0; d < shape_.dims; ++d)
                    squared += square(double(point[d] - map_(lists.indices(i, o), d)));
                cost -= lists.distances(i, o) / (1 + squared);
            }
            if (cost < least) best = point;
            least = std::min(least, cost);
        }
        std::copy_n(best, shape_.dims, start.data);
    }

    void descend(const Slices& edges, Floats mass, Matrix<float>& y) const {
        // The neighbours stand still, so a plain step goes all the way, and momentum would
        // overshoot.
        constexpr float rate = 1;
        with_lane_forces(shape_, [&](auto lanes) {
            Id ids[Floats::size];
            std::iota(ids, ids + Floats::size, 0);
            auto velocity = lanes.y;
            lanes.gather(y, ids, lanes.y);
            for (Index step = 0; step < steps; ++step) {
                lanes.repel(repellers_.middleRows(step * samples, samples), mass);
                const Floats stiffness = lanes.attract(map_, edges, 0);
                lanes.move(stiffness, mass, rate * cooled(step, steps), 0, velocity.data());
            }
            lanes.store(y, 0);
        });
    }

    UmapForces shape_;
    Matrix<float> map_, repellers_;
    Eigen::RowVectorXf centre_;
};

}  // namespace lowdim::detail
