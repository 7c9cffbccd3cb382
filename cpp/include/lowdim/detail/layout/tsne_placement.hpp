// New points on a fitted t-SNE map. Each one alone minimises its own divergence from the fixed
// map, sum_j p_j log(p_j Z / q_j), so its place does not depend on the other new points.
#pragma once

#include "lowdim/detail/layout/force_tree.hpp"
#include "lowdim/neighbors.hpp"

namespace lowdim::detail {

/// The points and cells that stand for a whole map, as seen from near one place.
class MapSources {
public:
    void reset(Index dims) {
        dims_ = dims;
        count_ = 0;
        values_.clear();
    }

    /// Coordinate c is `at[c * stride]`.
    void add(const float* at, Index stride, float mass) {
        const Index lane = count_++ % lanes;
        if (lane == 0) values_.resize(values_.size() + (dims_ + 1) * lanes, 0.0f);
        float* const to = &values_.back() + 1 - (dims_ + 1) * lanes + lane;
        for (Index c = 0; c < dims_; ++c) to[c * lanes] = at[c * stride];
        to[dims_ * lanes] = mass;
    }

    /// Sets `push` to sum_j q_j w_j (y - y_j) / Z.
    void repel(const Vector& y, MapKernel kernel, Vector& push) {
        own_.assign(y.begin(), y.end());
        sums_.assign(dims_, 0.0f);
        Floats z = 0.0f;
        with_power(float(kernel.power), false, [&](auto raise) {
            const Floats scale = float(kernel.scale);
            for (std::size_t first = 0; first < values_.size(); first += (dims_ + 1) * lanes) {
                const auto field = [&](Index c) {
                    return Floats::load(&values_[first + c * lanes]);
                };
                Floats spread = scale;
                for (Index c = 0; c < dims_; ++c) spread += square(own_[c] - field(c));
                const Floats w = scale / spread;
                const Floats q = field(dims_) * raise(w);
                z += q;
                for (Index c = 0; c < dims_; ++c) sums_[c] += q * w * (own_[c] - field(c));
            }
        });
        for (Index c = 0; c < dims_; ++c)
            push[c] = sums_[c].sum() / std::max<double>(z.sum(), tiny_float);
    }

    TreeWalk walk;  ///< Scratch for whoever fills it.

private:
    static constexpr Index lanes = Floats::size;

    Index dims_ = 0;
    Index count_ = 0;
    std::vector<float> values_;  // for each vector's worth: the coordinates, and then the masses
    std::vector<float> own_;
    std::vector<Floats> sums_;
};

/// Sources serve up to this far from their place, along each axis. Most points move less in all.
inline constexpr float source_leeway = 0.25f;

/// Finds the sources around a place. It refers to nothing outside itself, and threads can share it.
using SourceFinder = std::function<void(const Vector& y, MapSources&)>;

template <int Dims>
SourceFinder tree_sources(const Points& map, MapKernel kernel, double angle,
                          const Context& context) {
    const auto tree = std::make_shared<ForceTree<Dims>>(map.rows(), kernel);
    tree->rebuild(map, context);
    tree->refit(map, angle, context);
    return [tree](const Vector& y, MapSources& sources) {
        typename ForceTree<Dims>::Box around;
        for (int c = 0; c < Dims; ++c) {
            around.low[c] = float(y[c]) - source_leeway;
            around.high[c] = float(y[c]) + source_leeway;
        }
        sources.reset(Dims);
        tree->for_each_source(around, sources.walk, [&](const float* at, Index stride, float mass) {
            sources.add(at, stride, mass);
        });
    };
}

inline SourceFinder sources_of(const Rows& map, MapKernel kernel, double angle,
                               const Context& context) {
    // Its squared distances must fit in a float.
    constexpr double widest_map = 1e18;
    require_sound((map.array().abs() < widest_map).all(), "embedding");
    const Points points = map.cast<float>();
    if (map.cols() == 1) return tree_sources<1>(points, kernel, angle, context);
    if (map.cols() == 2) return tree_sources<2>(points, kernel, angle, context);
    if (map.cols() == 3) return tree_sources<3>(points, kernel, angle, context);
    return [points](const Vector&, MapSources& sources) {
        sources.reset(points.cols());
        for (Index j = 0; j < points.rows(); ++j) sources.add(&points(j, 0), 1, 1);
    };
}

/// Places one point after another.
class PointPlacer {
public:
    /// The places of the point's neighbours, and their probabilities.
    Columns nearby;
    Eigen::ArrayXd p;

    const Vector& place(MapKernel kernel, const SourceFinder& find_sources) {
        start(kernel.scale);
        push_.resize(nearby.cols());
        // The attraction's curvature is at most the sum of its weights, which sets a safe step.
        // Only half of it is taken, to allow for the repulsion.
        constexpr double damping = 0.5;
        constexpr int steps = 40;  // enough to settle from such a start
        for (int step = 0; step < steps; ++step) {
            if (step == 0 || (y_ - seen_from_).lpNorm<Eigen::Infinity>() > source_leeway)
                find_sources(seen_from_ = y_, sources_);
            sources_.repel(y_, kernel, push_);
            set_closeness(kernel.scale);
            weights_ *= p;
            const double total = weights_.sum();
            for (Index c = 0; c < y_.size(); ++c) {
                const double target = ((nearby.col(c).array() * weights_).sum() + push_[c]) / total;
                y_[c] += damping * (target - y_[c]);
            }
        }
        return y_;
    }

private:
    /// Sets the weights to each neighbour's w.
    void set_closeness(double scale) {
        weights_.setConstant(nearby.rows(), scale);
        for (Index c = 0; c < y_.size(); ++c) weights_ += (nearby.col(c).array() - y_[c]).square();
        weights_ = scale / weights_;
    }

    /// On the neighbour that is best placed among the others: a mean could fall between clusters.
    void start(double scale) {
        Index chosen = 0;
        double best = -infinity;
        for (Index j = 0; j < nearby.rows(); ++j) {
            y_ = nearby.row(j);
            set_closeness(scale);
            if (const double fit = (p * weights_.log()).sum(); fit > best) {
                best = fit;
                chosen = j;
            }
        }
        y_ = nearby.row(chosen);
    }

    MapSources sources_;
    Vector y_, seen_from_, push_;
    Eigen::ArrayXd weights_;
};

/// The places of new points, given their neighbours among the map's points with calibrated
/// probabilities in place of the distances.
inline Rows place_on_map(const Rows& map, MapKernel kernel, const SourceFinder& find_sources,
                         const Neighbors& neighbors, const Context& context) {
    Rows places(neighbors.indices.rows(), map.cols());
    parallel_ranges<PointPlacer>(context.main_loop(), places.rows(), long_rows_per_task,
                                 [&](Range rows, PointPlacer& placer) {
                                     placer.nearby.resize(neighbors.indices.cols(), map.cols());
                                     for (Index i = rows.begin; i < rows.end; ++i) {
                                         for (Index j = 0; j < placer.nearby.rows(); ++j)
                                             placer.nearby.row(j) =
                                                 map.row(neighbors.indices(i, j));
                                         placer.p = neighbors.distances.row(i).transpose();
                                         places.row(i) = placer.place(kernel, find_sources);
                                     }
                                 });
    return places;
}

}  // namespace lowdim::detail
