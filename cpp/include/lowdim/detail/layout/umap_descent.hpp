// UMAP's layout, from the coarsest graph to the finest. Each step reads the last one's map and
// writes another, and draws its samples from its own number, so threads cannot change the result.
#pragma once

#include "lowdim/detail/graph/coarsening.hpp"
#include "lowdim/detail/layout/umap_forces.hpp"
#include "lowdim/detail/neighbors/split_tree.hpp"

namespace lowdim::detail {

struct UmapSchedule {
    Index epochs = 0;
    double learning_rate = 1;
    std::uint64_t seed = 0;
    /// Whether the start is a settled map.
    bool is_settled = false;
    /// The points that repel each point in a step.
    Index samples = 0;

    /// Under little repulsion clusters are points, and can pass each other whole. So it starts
    /// weak, and grows through the first half of the steps.
    float repulsion_share(Index epoch) const {
        constexpr double first_share = 0.02;
        const double to_go = std::max(1 - 2 * double(epoch) / double(epochs), 0.0);
        return is_settled ? 1 : float(std::pow(first_share, to_go));
    }
};

/// The map of one level. Its points are in the order of the `Slices`, and padded as those are.
class LevelMap {
public:
    /// `order` keeps near vertices together. One vertex of the finest level has the mass `degree`.
    LevelMap(const GraphLevel& level, std::vector<Id> order, double degree, const UmapForces& shape,
             const Context& context)
        : shape_(shape), order_(std::move(order)) {
        sort_runs_by_length(*level.graph.sparse(), order_, context);
        places_ = inverse_order(order_);
        edges_ = sliced(*level.graph.sparse(), order_, places_, context);
        const Index padded = edges_.rows() * Floats::size;
        points_ = zeros<Matrix<float>>(padded, shape.stride());
        anchors_ = zeros<Matrix<float>>(padded, shape.stride());
        masses_.assign(padded, float(degree));
        for (Id p = 0; p < std::ssize(order_); ++p) {
            masses_[p] = float(degree * level.sizes[order_[p]]);
            for (Id member = 0; member < level.sizes[order_[p]]; ++member) population_.push_back(p);
        }
    }

    /// `start` has a row for each vertex.
    void start_at(const Matrix<float>& start, std::uint64_t seed, const Context& context) {
        set_points(start, start, seed, context, [](Id vertex) { return vertex; });
    }
    /// Each vertex starts where its group ended.
    void start_at(const LevelMap& coarse, const Groups& groups, std::uint64_t seed,
                  const Context& context) {
        set_points(coarse.points_, coarse.anchors_, seed, context,
                   [&](Id vertex) { return coarse.places_[groups.labels[vertex]]; });
    }

    void descend(const UmapSchedule& schedule, const Context& context) {
        // A point's neighbours move too, so it goes half the way. More of either adds only noise.
        constexpr double full_rate = 0.5;
        constexpr float momentum = 0.6f;
        Matrix<float> next = points_;
        Buffer<Floats> velocities(edges_.rows() * shape_.dims);
        PerThread<Buffer<float>> scratch;
        // A task's points share their sample. Near points are then pushed alike, and stay near.
        constexpr Index slices_per_task = lists_per_task / Floats::size;
        const Index tasks = ceil_div(edges_.rows(), slices_per_task);
        for (Index epoch = 0; epoch < schedule.epochs; ++epoch, points_.swap(next)) {
            const float rate =
                float(full_rate * schedule.learning_rate) * cooled(epoch, schedule.epochs);
            UmapForces shape = shape_;
            shape.repulsion *= schedule.repulsion_share(epoch);
            const Context step = context.at(double(epoch) / double(schedule.epochs));
            scratch.run(step, tasks, [&](Index task, Buffer<float>& buffer) {
                const Range slices = piece(task, slices_per_task, edges_.rows());
                if (epoch == 0)
                    std::fill_n(&velocities[slices.begin * shape_.dims],
                                slices.size() * shape_.dims, Floats(0));
                const View<float> repellers = buffer.shaped(schedule.samples, shape_.dims);
                Random random(schedule.seed + std::uint64_t(epoch * tasks + task));
                draw_repellers(points_, population_, random, repellers);
                with_lane_forces(shape, [&](auto lanes) {
                    auto anchors = lanes.y;
                    for (Index s = slices.begin; s < slices.end; ++s) {
                        const Floats mass = Floats::load(&masses_[s * Floats::size]);
                        const Floats stiffness = sum_forces(lanes, anchors, s, repellers, mass);
                        lanes.move(stiffness, mass, rate, momentum, &velocities[s * shape_.dims]);
                        lanes.store(next, s * Floats::size);
                    }
                });
            });
        }
    }

    /// The point of each vertex.
    auto point(Id vertex) const { return points_.row(places_[vertex]).head(shape_.dims); }

private:
    template <class Lanes>
    LOWDIM_INLINE Floats sum_forces(Lanes& lanes, typename Lanes::Points& anchors, Index s,
                                    View<const float> repellers, Floats mass) const {
        // Nothing else holds a piece of the graph: repulsion would drive it out for ever, and mix
        // the pieces up. Within a piece this spring is about a thousandth of the edges'.
        constexpr float anchor_stiffness = 1e-3f;
        Id ids[Floats::size];
        std::iota(ids, ids + Floats::size, Id(s * Floats::size));
        lanes.gather(points_, ids, lanes.y);
        lanes.gather(anchors_, ids, anchors);
        lanes.repel(repellers, mass);
        for (Index c = 0; c < lanes.dims(); ++c)
            lanes.force[c] += mass * anchor_stiffness * (anchors[c] - lanes.y[c]);
        return lanes.attract(points_, edges_, s);
    }

    template <class RowOf>
    void set_points(const Matrix<float>& points, const Matrix<float>& anchors, std::uint64_t seed,
                    const Context& context, RowOf row_of) {
        // Points in one place feel the same repulsion, and an axis without extent gets none.
        constexpr double jitter = 0.01;
        parallel_ranges(context, std::ssize(order_), points_per_task, [&](Range part) {
            Random random(seed - std::uint64_t(part.end));
            for (Index p = part.begin; p < part.end; ++p) {
                const Id row = row_of(order_[p]);
                for (Index c = 0; c < shape_.dims; ++c) {
                    points_(p, c) = points(row, c) + float(jitter * (2 * random.uniform() - 1));
                    anchors_(p, c) = anchors(row, c);
                }
            }
        });
    }

    UmapForces shape_;
    std::vector<Id> order_, places_;
    Slices edges_;
    std::vector<float> masses_;
    /// Each point, as often as it stands for a row.
    std::vector<Id> population_;
    Matrix<float> points_, anchors_;
};

/// A level with fewer vertices affords more samples for each, and needs them: its steps move whole
/// groups.
inline Index repeller_count(Index vertices, Index rows) {
    constexpr Index fewest = 32;  // with half, 2 or 3 in a hundred neighbours are lost
    constexpr Index most = 512;
    constexpr Index pairs_per_row = 16;
    constexpr Index least_pairs = 1 << 17;
    const Index pairs = std::max(pairs_per_row * rows, least_pairs);
    return round_up(std::min(std::clamp(pairs / vertices, fewest, most), rows), repellers_at_once);
}

/// The coarsest level has to find the layout, and the ones between only to unfold it.
inline UmapSchedule level_schedule(UmapSchedule finest, const std::vector<GraphLevel>& levels,
                                   Index level) {
    constexpr Index coarsest_epochs = 200;
    constexpr Index middle_epochs = 25;
    UmapSchedule schedule = finest;
    const bool is_coarsest = level + 1 == std::ssize(levels);
    if (level > 0) schedule.epochs = is_coarsest ? coarsest_epochs : middle_epochs;
    schedule.is_settled |= !is_coarsest;
    schedule.samples = repeller_count(levels[level].graph.rows(), levels[0].graph.rows());
    schedule.seed = mix_bits(finest.seed + golden_ratio_bits * std::uint64_t(level));
    return schedule;
}

/// The map of the finest level, from a `start` for the last one. Each graph is let go once used.
inline Rows umap_layout(std::vector<GraphLevel> levels, const Matrix<float>& start, double degree,
                        const UmapForces& shape, const UmapSchedule& finest,
                        const Context& context) {
    constexpr Index leaf_size = 16;
    SplitTree tree(start.rows(), leaf_size);
    tree.split_widest<float>(start, context);
    std::vector<Id> order = tree.order();
    std::optional<LevelMap> map;
    for (Index l = std::ssize(levels) - 1; l >= 0; --l) {
        const UmapSchedule schedule = level_schedule(finest, levels, l);
        if (map) order = levels[l].groups->members_in(order);
        LevelMap finer(levels[l], order, degree, shape, context);
        levels[l].graph = {};
        if (map)
            finer.start_at(*map, *levels[l].groups, schedule.seed, context);
        else
            finer.start_at(start, schedule.seed, context);
        map = std::move(finer);
        map->descend(schedule, context.phase(l == 0 ? "layout" : "start"));
    }
    auto places = uninitialized<Rows>(std::ssize(order), shape.dims);
    parallel_ranges(context, places.rows(), points_per_task, [&](Range rows) {
        for (Index i = rows.begin; i < rows.end; ++i)
            places.row(i) = map->point(Id(i)).cast<double>();
    });
    return places;
}

}  // namespace lowdim::detail
