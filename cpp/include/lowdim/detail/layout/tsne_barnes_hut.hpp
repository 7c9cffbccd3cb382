// t-SNE's cost and gradient on sparse affinities, with the repulsion from a tree.
#pragma once

#include "lowdim/detail/layout/affinities.hpp"
#include "lowdim/detail/layout/force_tree.hpp"
#include "lowdim/detail/layout/tsne_objective.hpp"
#include "lowdim/detail/support/gather.hpp"

namespace lowdim::detail {

template <int Dims>
class BarnesHutObjective : public TsneObjective {
public:
    BarnesHutObjective(Affinities p, double angle, const Context& context)
        : n_(p.rows()),
          p_(std::move(p)),
          angle_(angle),
          order_(identity_order(n_)),
          place_(order_),
          tree_(n_),
          local_(Points::Zero(n_, point_stride<Dims>)),
          repulsion_(tree_.leaf_count()) {
        entropy_ = parallel_sum(
            context, p_.starts.back() / Floats::size, points_per_task, [&](Range part) {
                double sum = 0;
                for (Index v = part.begin; v < part.end; ++v) {
                    const Floats value = Floats::load(&p_.values[v * Floats::size]);
                    sum -= (value * log(max(value, float(tiny_float)))).sum();
                }
                return sum;
            });
    }

    void gradient(const Points& y, double exaggeration, bool fresh, Points& out,
                  const Context& context) override {
        load(y, context);
        if (fresh || steps_ == 0) refresh_repulsion(y, context);
        ++steps_;
        const float push = float(gradient_constant(Dims) / z_);
        const float pull = float(gradient_constant(Dims) * exaggeration);
        forces_.resize(n_, Dims);
        parallel_ranges(context, n_, lists_per_task, [&](Range rows) {
            for (Index i = rows.begin; i < rows.end; ++i) {
                Floats sums[Dims];
                LOWDIM_UNROLL for (int c = 0; c < Dims; ++c) sums[c] = 0.0f;
                for_each_edge(i, [&](Floats p, const Floats(&gap)[Dims], Floats spread) {
                    const Floats weight = p / spread;
                    LOWDIM_UNROLL for (int c = 0; c < Dims; ++c) {
                        sums[c] = fma(weight, gap[c], sums[c]);
                    }
                });
                const auto& pushed = repulsion_[tree_place_[i] / leaf_size].force;
                LOWDIM_UNROLL for (int c = 0; c < Dims; ++c) {
                    forces_(i, c) =
                        pull * dof * sums[c].sum() - push * pushed[c][tree_place_[i] % leaf_size];
                }
            }
        });
        // Each task writes a run of its own, so that no two share a cache line.
        parallel_ranges(context, n_, points_per_task, [&](Range rows) {
            for (Index i = rows.begin; i < rows.end; ++i)
                out.row(i).template head<Dims>() = forces_.row(place_[i]).template head<Dims>();
        });
    }

    double divergence(const Points& y, bool exact, const Context& context) override {
        load(y, context);
        if (steps_ == 0) rebuild(y, context);
        const double cross = parallel_sum(context, n_, lists_per_task, [&](Range rows) {
            double total = 0;
            for (Index i = rows.begin; i < rows.end; ++i) {
                Floats sum = 0.0f;
                for_each_edge(i, [&](Floats p, const Floats(&)[Dims], Floats spread) {
                    sum = fma(p, log(spread * (1 / dof)), sum);
                });
                total += sum.sum();
            }
            return total;
        });
        // The error of Z falls with the square of the angle, and this one leaves four decimals.
        constexpr double fine_angle = 0.05;
        constexpr Index most_rows_summed = 200'000;  // past which all the pairs take too long
        const double final_angle = n_ > most_rows_summed ? std::min(fine_angle, angle_) : 0;
        std::vector<Sums> unused(tree_.leaf_count());
        return (dof + 1) / 2 * cross +
               std::log(repel(exact ? final_angle : angle_, unused, context).z) - entropy_;
    }

private:
    using Sums = typename ForceTree<Dims>::Sums;
    static constexpr Index leaf_size = ForceTree<Dims>::leaf_size;
    static constexpr float dof = float(degrees_of_freedom(Dims));

    void load(const Points& y, const Context& context) {
        parallel_ranges(context, n_, points_per_task, [&](Range rows) {
            for (Index i = rows.begin; i < rows.end; ++i)
                local_.row(i).template head<Dims>() = y.row(order_[i]).template head<Dims>();
        });
    }

    /// The tree is rebuilt once its loosening has wasted as much work as a rebuild takes.
    void refresh_repulsion(const Points& y, const Context& context) {
        constexpr Index rebuild_work = 400;  // per leaf, in cells and points that act
        constexpr Index longest_wait = 25;   // steps, since the work can also hide a loosening
        const bool due = wasted_work_ > rebuild_work * tree_.leaf_count() ||
                         steps_ >= std::min(next_rebuild_, next_renumbering_);
        if (due) {
            rebuild(y, context);
            wasted_work_ = 0;
            next_rebuild_ = steps_ + longest_wait;
        }
        const auto [z, work] = repel(angle_, repulsion_, context);
        z_ = z;
        least_work_ = due ? work : std::min(least_work_, work);
        wasted_work_ += work - least_work_;
    }

    /// Now and then the points are also renamed in the tree's order, so that a point's neighbours
    /// lie near it in memory. The map changes ever more slowly, so that is done ever more seldom.
    void rebuild(const Points& y, const Context& context) {
        tree_.rebuild(local_.leftCols(Dims), context);
        if (steps_ >= next_renumbering_) {
            constexpr Index growth = 4;
            constexpr Index first_wait = 20;
            next_renumbering_ = growth * next_renumbering_ + first_wait;
            p_ = renumbered<float>(p_, tree_.order(), context);
            std::vector<Id> composed(n_);
            for (Index i = 0; i < n_; ++i) composed[i] = order_[tree_.order()[i]];
            order_ = std::move(composed);
            place_ = inverse_order(order_);
            tree_ = ForceTree<Dims>(n_);
            load(y, context);
        }
        tree_place_ = inverse_order(tree_.order());
    }

    struct Totals {
        double z;
        Index work;
    };

    Totals repel(double angle, std::vector<Sums>& sums, const Context& context) {
        using Scratch = typename ForceTree<Dims>::Scratch;
        tree_.refit(local_, angle, context);
        // At a narrower angle a leaf meets a large part of the map.
        constexpr double narrow_angle = 0.1;
        const Index grain = angle > narrow_angle ? long_rows_per_task : 2;
        std::vector<Totals> parts(ceil_div(tree_.leaf_count(), grain));
        parallel_ranges<Scratch>(context, tree_.leaf_count(), grain,
                                 [&](Range leaves, Scratch& scratch) {
                                     Totals part{0, 0};
                                     for (Index leaf = leaves.begin; leaf < leaves.end; ++leaf) {
                                         part.work += tree_.act_on_leaf(leaf, sums[leaf], scratch);
                                         for (Index i = 0; i < tree_.leaf_points(leaf); ++i)
                                             part.z += sums[leaf].kernel[i] - 1;
                                     }
                                     parts[leaves.begin / grain] = part;
                                 });
        Totals total{0, 0};
        for (const Totals part : parts) {
            total.z += part.z;
            total.work += part.work;
        }
        return {std::max(total.z, tiny_float), total.work};
    }

    /// Calls `visit(p, y_i - y_j, dof + d^2)` for each vector's worth of point i's edges.
    template <class Visit>
    LOWDIM_INLINE void for_each_edge(Index i, Visit&& visit) const {
        Floats own[Dims];
        LOWDIM_UNROLL for (int c = 0; c < Dims; ++c) own[c] = local_(i, c);
        const float* const points = local_.data();
        const float* const values = p_.values.data();
        const Id* const ids = p_.indices.data();
        for (Index e = p_.starts[i], last = p_.starts[i + 1]; e < last; e += Floats::size) {
            constexpr Index lookahead = 256;  // about two rows
            prefetch(ids + e + lookahead);
            prefetch(values + e + lookahead);
            Floats gap[Dims];
            Floats spread = dof;
            gather_points<Dims>(points, ids + e, gap);
            LOWDIM_UNROLL for (int c = 0; c < Dims; ++c) {
                gap[c] = own[c] - gap[c];
                spread = fma(gap[c], gap[c], spread);
            }
            visit(Floats::load(values + e), gap, spread);
        }
    }

    Index n_;
    Affinities p_;
    double angle_;
    double entropy_ = 0;
    std::vector<Id> order_, place_;  // local number to row of y, and back
    std::vector<Id> tree_place_;     // local number to position in the tree
    ForceTree<Dims> tree_;
    Points local_, forces_;
    std::vector<Sums> repulsion_;
    double z_ = 1;
    Index steps_ = 0;
    Index next_rebuild_ = 0;
    Index next_renumbering_ = 0;
    Index least_work_ = 0;
    Index wasted_work_ = 0;
};

}  // namespace lowdim::detail
