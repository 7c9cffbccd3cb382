// t-SNE's repulsion on all the points of a moving map, and the sum Z of their similarities.
#pragma once

#include "lowdim/detail/layout/force_mesh.hpp"
#include "lowdim/detail/layout/force_tree.hpp"

namespace lowdim::detail {

/// Up to here Z of a final map is summed over all pairs, in a few per cent of a fit's time.
inline constexpr Index most_rows_summed = 12'000;

/// Below this many points the tree is about as fast as the mesh.
inline constexpr Index fewest_points_on_mesh = 4000;
/// So it is on a map this sparse.
inline constexpr double most_nodes_per_point = 20;
/// A narrower angle asks for more accuracy than the mesh has.
inline constexpr double mesh_angle = 0.4;

/// By the mesh where that is faster, and else by the tree.
template <int Dims>
class MapRepulsion {
public:
    MapRepulsion(Index n, MapKernel kernel, double angle)
        : kernel_(kernel), angle_(angle), mesh_(kernel), tree_(n, kernel), forces_(n, Dims) {}

    /// Sets `forces` and `z`. With `anew` they depend on no earlier map.
    void update(const Points& y, bool anew, const Context& context) {
        if (anew) built_size_ = 0;
        repel(y, most_nodes_per_point, context);
    }

    /// Z to about 1%, and with an error that changes little as a map settles. That of the mesh
    /// grows with its spacing, so it serves only dense maps here.
    double rough_z(const Points& y, const Context& context) {
        constexpr double nodes_per_point_if_dense = 2;
        repel(y, nodes_per_point_if_dense, context);
        return z_;
    }

    /// Row i is the sum over j of q w (y_i - y_j).
    const Points& forces() const { return forces_; }
    double z() const { return z_; }

    /// Z to about four digits. On a large map, a narrow angle leaves a bias that is nearly the
    /// same share everywhere, and that some leaves' sums over all points measure.
    double precise_z(View<const float> y, const Context& context) {
        constexpr double narrow_angle = 0.2;
        constexpr Index measured_leaves = 128;
        tree_.rebuild(y, context);
        if (y.rows <= most_rows_summed || angle_ == 0) return sum_at(y, 0, 1, context);
        const Index stride = tree_.leaf_count() / measured_leaves;
        const double bias =
            sum_at(y, narrow_angle, stride, context) / sum_at(y, 0, stride, context);
        return sum_at(y, narrow_angle, 1, context) / bias;
    }

private:
    using Sums = typename ForceTree<Dims>::Sums;
    static constexpr Index leaf_size = ForceTree<Dims>::leaf_size;

    void repel(const Points& y, double most_nodes_each, const Context& context) {
        if (Dims == 2 && y.rows() >= fewest_points_on_mesh && angle_ >= mesh_angle) {
            const std::optional<MeshFrame> frame = MeshFrame::around(y, kernel_, context);
            if (frame && frame->nodes(0) * frame->nodes(1) <= most_nodes_each * double(y.rows())) {
                z_ = std::max(mesh_.repel(y, *frame, forces_, context), tiny_float);
                return;
            }
        }
        fit_tree(y, context);
        z_ = sweep(1, long_rows_per_task, context, [&](Index leaf, const Sums& sums) {
            for (Index i = 0; i < tree_.leaf_points(leaf); ++i)
                for (int c = 0; c < Dims; ++c)
                    forces_(tree_.order()[leaf * leaf_size + i], c) = sums.force[c][i];
        });
    }

    /// A refit is cheap, but leaves boxes that grow as their points part.
    void fit_tree(const Points& y, const Context& context) {
        constexpr double loosest = 1.2;  // where the extra work is about that of a rebuild
        if (built_size_ > 0) {
            tree_.refit(y, angle_, context);
            if (tree_.size_of_leaves() <= loosest * built_size_) return;
        }
        tree_.rebuild(y, context);
        tree_.refit(y, angle_, context);
        built_size_ = tree_.size_of_leaves();
    }

    double sum_at(View<const float> y, double angle, Index stride, const Context& context) {
        tree_.refit(y, angle, context);
        // Without an angle, a leaf meets the whole map.
        return sweep(stride, angle > 0 ? long_rows_per_task : 1, context,
                     [](Index, const Sums&) {});
    }

    /// Calls `visit(leaf, sums)` for one leaf in every `stride`. Returns their part of Z.
    template <class Visit>
    double sweep(Index stride, Index grain, const Context& context, Visit visit) {
        const Index count = ceil_div(tree_.leaf_count(), stride);
        std::vector<double> parts(ceil_div(count, grain));
        walks_.run(context, std::ssize(parts), [&](Index task, TreeWalk& walk) {
            const Range own = piece(task, grain, count);
            double part = 0;
            for (Index leaf = own.begin * stride; leaf < own.end * stride; leaf += stride) {
                Sums sums;
                tree_.act_on_leaf(leaf, sums, walk);
                for (Index i = 0; i < tree_.leaf_points(leaf); ++i) part += sums.kernel[i] - 1;
                visit(leaf, sums);
            }
            parts[task] = part;
        });
        return std::max(std::accumulate(parts.begin(), parts.end(), 0.0), tiny_float);
    }

    MapKernel kernel_;
    double angle_;
    ForceMesh mesh_;
    ForceTree<Dims> tree_;
    double built_size_ = 0;  // of the leaves when the tree was last built; 0 to build it again
    PerThread<TreeWalk> walks_;
    Points forces_;
    double z_ = 1;
};

}  // namespace lowdim::detail
