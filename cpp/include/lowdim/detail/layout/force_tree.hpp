// Barnes-Hut repulsion. The tree is walked once per leaf, and the resulting list of far cells and
// near points acts on all the leaf's points in vectors. Between rebuilds the tree is only refitted:
// its boxes are always right, and merely grow loose as the points move.
#pragma once

#include "lowdim/detail/layout/kernel_power.hpp"
#include "lowdim/detail/layout/tsne_objective.hpp"
#include "lowdim/detail/neighbors/split_tree.hpp"

namespace lowdim::detail {

/// The scratch of one walk, and what it found: the cells that stand for their points, and the
/// leaves that are too close for that.
struct TreeWalk {
    Buffer<Id> pending, distant_room, close_room;
    std::span<const Id> distant, close;
};

template <int Dims>
class ForceTree {
public:
    static constexpr int leaf_size = 16;

    /// Per point of a leaf: the sums over other points of q w (y_i - y_j), and of q.
    struct Sums {
        float force[Dims][leaf_size];
        double kernel[leaf_size];
    };
    struct Box {
        float low[Dims], high[Dims];
    };

    ForceTree(Index n, MapKernel kernel)
        : kernel_(kernel),
          tree_(n, leaf_size),
          cells_(tree_.nodes().size()),
          boxes_(cells_.size()),
          leaves_(tree_.leaves().size()) {
        for (std::size_t i = 0; i < cells_.size(); ++i) {
            const SplitTree::Node& node = tree_.nodes()[i];
            cells_[i].mass = float(node.end - node.begin);
            cells_[i].second = tree_.is_leaf(Index(i)) ? 0 : tree_.second_child(Index(i));
        }
        constexpr Index branch_points = points_per_task / 4;
        for (Id node = 0; node < std::ssize(cells_);) {
            const SplitTree::Node& own = tree_.nodes()[node];
            const bool is_branch = own.end - own.begin <= branch_points;
            (is_branch ? branches_ : trunk_).push_back(node);
            node = is_branch ? own.next : node + 1;
        }
    }

    const std::vector<Id>& order() const { return tree_.order(); }
    Index leaf_count() const { return std::ssize(leaves_); }
    Index leaf_points(Index leaf) const {
        return piece(leaf, leaf_size, std::ssize(order())).size();
    }

    void rebuild(View<const float> points, const Context& context) {
        tree_.forget_order();
        tree_.split_widest<float>(points, context);
    }

    /// Takes the points' current places. A cell will stand for its points wherever its longest side
    /// is less than `angle` times its distance. The kernel is flat within about half a unit, so
    /// that much is added to the distance, in quadrature.
    void refit(View<const float> points, double angle, const Context& context) {
        may_be_rough_ = angle > 0;
        const float opening =
            angle > 0 ? float(1 / square(angle)) : std::numeric_limits<float>::max();
        // Children follow their parents, so going backwards fits them first.
        parallel_for(context, std::ssize(branches_), [&](Index b) {
            for (Id node = tree_.nodes()[branches_[b]].next - 1; node >= branches_[b]; --node) {
                if (tree_.is_leaf(node))
                    fit_leaf(node, points, opening);
                else
                    fit_parent(node, opening);
            }
        });
        for (auto node = trunk_.rbegin(); node != trunk_.rend(); ++node) fit_parent(*node, opening);
    }

    /// The sum of their boxes' sides, which tells how loose a refit has left them.
    double size_of_leaves() const {
        double sum = 0;
        for (const Id leaf : tree_.leaves())
            for (int c = 0; c < Dims; ++c) sum += boxes_[leaf].high[c] - boxes_[leaf].low[c];
        return sum;
    }

    /// The sums for a leaf's points. Each `kernel` includes the point's own q = 1.
    void act_on_leaf(Index leaf, Sums& sums, TreeWalk& walk) const {
        walk_from(boxes_[tree_.leaves()[leaf]], walk);
        with_power(float(kernel_.power), may_be_rough_,
                   [&](auto raise) { accumulate(leaves_[leaf], walk, raise, sums); });
    }

    /// Calls `visit(coordinates, their stride, mass)` for all that acts on the places in a `box`.
    template <class Visit>
    void for_each_source(Box box, TreeWalk& walk, Visit&& visit) const {
        walk_from(box, walk);
        for (const Id cell : walk.distant) visit(cells_[cell].centre, 1, cells_[cell].mass);
        for (const Id leaf : walk.close) {
            const SplitTree::Node& node = tree_.nodes()[leaf];
            for (Index j = 0; j < node.end - node.begin; ++j)
                visit(&leaves_[node.begin / leaf_size].at[0][j], leaf_size, 1.0f);
        }
    }

private:
    static constexpr int lanes = Floats::size;
    static constexpr int vectors = leaf_size / lanes;

    struct Cell {
        float centre[Dims], mass;
        float reach;  // the squared distance from which the cell may stand for its points
        Id second;    // its second child, or 0 for a leaf
    };
    struct Leaf {
        float at[Dims][leaf_size];
    };

    void set_reach(Index node, float opening) {
        float side = 0;
        for (int c = 0; c < Dims; ++c)
            side = std::max(side, boxes_[node].high[c] - boxes_[node].low[c]);
        constexpr float flat_radius = 0.5f;
        cells_[node].reach =
            side * side * opening - square(flat_radius) * float(std::min(kernel_.scale, 1.0));
    }

    void fit_parent(Id node, float opening) {
        const Id a = node + 1;
        const Id b = cells_[node].second;
        const float share = cells_[b].mass / cells_[node].mass;
        for (int c = 0; c < Dims; ++c) {
            boxes_[node].low[c] = std::min(boxes_[a].low[c], boxes_[b].low[c]);
            boxes_[node].high[c] = std::max(boxes_[a].high[c], boxes_[b].high[c]);
            cells_[node].centre[c] =
                cells_[a].centre[c] + (cells_[b].centre[c] - cells_[a].centre[c]) * share;
        }
        set_reach(node, opening);
    }

    void fit_leaf(Id node, View<const float> points, float opening) {
        const Index leaf = tree_.nodes()[node].begin / leaf_size;
        const Index count = leaf_points(leaf);
        for (Index i = 0; i < leaf_size; ++i) {
            const float* const point = points.row(order()[leaf * leaf_size + (i < count ? i : 0)]);
            for (int c = 0; c < Dims; ++c) leaves_[leaf].at[c][i] = point[c];
        }
        for (int c = 0; c < Dims; ++c) {
            const Eigen::Array<float, leaf_size, 1> at(leaves_[leaf].at[c]);
            boxes_[node].low[c] = at.minCoeff();
            boxes_[node].high[c] = at.maxCoeff();
            cells_[node].centre[c] = at[0] + (at - at[0]).sum() / float(count);
        }
        set_reach(node, opening);
    }

    /// Running sums in registers.
    template <class Raise>
    struct Accumulator {
        Raise raise;  // from w to q
        float scale;
        Floats at[Dims][vectors], force[Dims][vectors], kernel[vectors];

        template <bool Weighted>
        LOWDIM_INLINE void add(const float* source, Index stride, float mass) {
            LOWDIM_UNROLL for (int v = 0; v < vectors; ++v) {
                Floats gap[Dims];
                Floats spread = scale;
                LOWDIM_UNROLL for (int c = 0; c < Dims; ++c) {
                    gap[c] = at[c][v] - source[c * stride];
                    spread = fma(gap[c], gap[c], spread);
                }
                const Floats w = scale / spread;
                Floats q = raise(w);
                if constexpr (Weighted) q = q * mass;
                kernel[v] += q;
                LOWDIM_UNROLL for (int c = 0; c < Dims; ++c) {
                    force[c][v] = fma(q * w, gap[c], force[c][v]);
                }
            }
        }

        /// Long sums go on in double.
        LOWDIM_INLINE void flush(double* totals) {
            LOWDIM_UNROLL for (int v = 0; v < vectors; ++v) {
                float part[lanes];
                std::exchange(kernel[v], 0.0f).store(part);
                for (int l = 0; l < lanes; ++l) totals[v * lanes + l] += part[l];
            }
        }
    };

    void walk_from(const Box box, TreeWalk& walk) const {
        const Index room = std::ssize(cells_) + 2;
        Id* const pending = walk.pending.reserve(room);
        Id* const distant = walk.distant_room.reserve(room);
        Id* const close = walk.close_room.reserve(room);
        const Cell* const cells = cells_.data();
        Index far_count = 0;
        Index near_count = 0;
        // Breadth first and without branches: every list is written, and the right one advances.
        pending[0] = 0;
        for (Index head = 0, tail = 1; head < tail; ++head) {
            const Id node = pending[head];
            const Cell cell = cells[node];
            float squared = 0;
            LOWDIM_UNROLL for (int c = 0; c < Dims; ++c) {
                const float centre = cell.centre[c];
                squared += square(centre - std::min(std::max(centre, box.low[c]), box.high[c]));
            }
            const bool open = squared < cell.reach;
            const bool is_leaf = cell.second == 0;
            distant[far_count] = close[near_count] = node;
            pending[tail] = node + 1;
            pending[tail + 1] = cell.second;
            far_count += !open;
            near_count += open & is_leaf;
            tail += 2 * (open & !is_leaf);
        }
        walk.distant = {distant, std::size_t(far_count)};
        walk.close = {close, std::size_t(near_count)};
    }

    template <class Raise>
    void accumulate(const Leaf& targets, const TreeWalk& walk, Raise raise, Sums& sums) const {
        Accumulator<Raise> sum{raise, float(kernel_.scale), {}, {}, {}};
        std::fill_n(sums.kernel, leaf_size, 0.0);
        LOWDIM_UNROLL for (int v = 0; v < vectors; ++v) {
            sum.kernel[v] = 0.0f;
            LOWDIM_UNROLL for (int c = 0; c < Dims; ++c) {
                sum.at[c][v] = Floats::load(targets.at[c] + v * lanes);
                sum.force[c][v] = 0.0f;
            }
        }
        for (const Id cell : walk.distant)
            sum.template add<true>(cells_[cell].centre, 1, cells_[cell].mass);
        // A sum of this many leaves still keeps five digits in float.
        constexpr Index leaves_per_flush = 32;
        for (Index i = 0; i < std::ssize(walk.close); ++i) {
            const SplitTree::Node& node = tree_.nodes()[walk.close[i]];
            const float* const sources = leaves_[node.begin / leaf_size].at[0];
            for (Index j = 0; j < node.end - node.begin; ++j)
                sum.template add<false>(sources + j, leaf_size, 1);
            if ((i + 1) % leaves_per_flush == 0) sum.flush(sums.kernel);
        }
        sum.flush(sums.kernel);
        LOWDIM_UNROLL for (int v = 0; v < vectors; ++v) {
            LOWDIM_UNROLL for (int c = 0; c < Dims; ++c) {
                sum.force[c][v].store(sums.force[c] + v * lanes);
            }
        }
    }

    MapKernel kernel_;
    bool may_be_rough_ = false;
    SplitTree tree_;
    std::vector<Cell> cells_;
    std::vector<Box> boxes_;
    std::vector<Leaf> leaves_;
    std::vector<Id> branches_, trunk_;  // the roots of the subtrees that make tasks, and all above
};

}  // namespace lowdim::detail
