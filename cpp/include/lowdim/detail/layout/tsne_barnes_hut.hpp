// t-SNE's cost and gradient on sparse affinities, with an approximate repulsion.
#pragma once

#include "lowdim/detail/layout/attraction.hpp"
#include "lowdim/detail/layout/repulsion.hpp"
#include "lowdim/detail/support/gather.hpp"

namespace lowdim::detail {

template <int Dims>
class BarnesHutObjective : public TsneObjective {
public:
    BarnesHutObjective(std::shared_ptr<const Attraction> edges, MapKernel kernel, double angle)
        : n_(edges->heavy.rows()),
          kernel_(kernel),
          edges_(std::move(edges)),
          repulsion_(n_, kernel, angle),
          heavy_factors_(n_, 1.0f),
          fixed_pull_(zeros<Points>(n_, Dims)) {}

    const std::vector<Id>& order() const override { return edges_->order; }
    double entropy() const override { return edges_->entropy; }

    void refresh_repulsion(const Points& y, bool anew, const Context& context) override {
        repulsion_.update(y, anew, context);
    }

    /// A pull that stays fixed while its points move makes a stiff map swing. So the heavy edges
    /// stand in for the light ones, by the ratio of their stiffnesses, and only the rest is fixed.
    void refresh_light_edges(const Points& y, bool for_other_places,
                             const Context& context) override {
        if (edges_->light.starts.back() == 0) return;
        const float* const points = gatherable(y, context);
        for_each_point(context, [&](Index i) {
            Pull rest = pull_on(i, edges_->light, points);
            heavy_factors_[i] = 1;
            if (for_other_places) {
                const Pull heavy = pull_on(i, edges_->heavy, points);
                const float ratio = stiffness_ratio(rest, heavy);
                heavy_factors_[i] += ratio;
                LOWDIM_UNROLL for (int c = 0; c < Dims; ++c) {
                    rest.force[c] = rest.force[c] - ratio * heavy.force[c];
                }
            }
            LOWDIM_UNROLL for (int c = 0; c < Dims; ++c) {
                fixed_pull_.data()[i * Dims + c] = rest.force[c].sum();
            }
        });
    }

    void gradient(const Points& y, double exaggeration, Points& out,
                  const Context& context) override {
        const float* const points = gatherable(y, context);
        const float pull = float(kernel_.gradient_constant() * kernel_.scale * exaggeration);
        const float push = float(kernel_.gradient_constant() / repulsion_.z());
        for_each_point(context, [&](Index i) {
            const Pull heavy = pull_on(i, edges_->heavy, points);
            LOWDIM_UNROLL for (int c = 0; c < Dims; ++c) {
                const Index at = i * Dims + c;
                const float sum = heavy_factors_[i] * heavy.force[c].sum() + fixed_pull_.data()[at];
                out.data()[at] = pull * sum - push * repulsion_.forces().data()[at];
            }
        });
    }

    double divergence(const Points& y, bool exact, const Context& context) override {
        const float* const points = gatherable(y, context);
        const float inverse_scale = float(1 / kernel_.scale);
        const double cross = parallel_sum(context, n_, lists_per_task, [&](Range rows) {
            double total = 0;
            for (const FixedCsr<float>* const part : {&edges_->heavy, &edges_->light})
                for (Index i = rows.begin; i < rows.end; ++i) {
                    Floats sum = 0.0f;
                    for_each_edge(*part, points, i, [&](Floats p, const Gaps&, Floats spread) {
                        sum = fma(p, log(spread * inverse_scale), sum);
                    });
                    total += sum.sum();
                }
            return total;
        });
        const double z = exact ? repulsion_.precise_z(y, context) : repulsion_.rough_z(y, context);
        return kernel_.power * cross + std::log(z) - edges_->entropy;
    }

private:
    using Gaps = Floats[Dims];

    /// The map as `gather_points` reads it.
    const float* gatherable(const Points& y, const Context& context) {
        if constexpr (point_stride<Dims> == Dims) return y.data();
        if (padded_.rows() == 0) padded_ = zeros<Points>(n_, point_stride<Dims>);
        parallel_ranges(context, n_, points_per_task, [&](Range rows) {
            for (Index i = rows.begin; i < rows.end; ++i)
                padded_.row(i).template head<Dims>() = y.row(i).template head<Dims>();
        });
        return padded_.data();
    }

    template <class Task>
    void for_each_point(const Context& context, Task task) const {
        parallel_ranges(context, n_, lists_per_task, [&](Range rows) {
            for (Index i = rows.begin; i < rows.end; ++i) task(i);
        });
    }

    /// Lane by lane, the sums over a point's edges of p / (scale + d^2), and of that times the gap.
    struct Pull {
        Floats stiffness, force[Dims];
    };

    static LOWDIM_INLINE float stiffness_ratio(const Pull& light, const Pull& heavy) {
        // Beyond this the heavy edges are stretched, and tell little about the others.
        constexpr float highest = 1;
        const float held = std::max(heavy.stiffness.sum(), float(tiny_float));
        return std::min(light.stiffness.sum() / held, highest);
    }

    LOWDIM_INLINE Pull pull_on(Index i, CsrView<float> p, const float* points) const {
        Pull pull{};
        for_each_edge(p, points, i, [&](Floats value, const Gaps& gap, Floats spread) {
            const Floats weight = value / spread;
            pull.stiffness += weight;
            LOWDIM_UNROLL for (int c = 0; c < Dims; ++c) {
                pull.force[c] = fma(weight, gap[c], pull.force[c]);
            }
        });
        return pull;
    }

    /// Calls `visit(p, y_i - y_j, scale + d^2)` for each vector's worth of point i's edges.
    template <class Visit>
    LOWDIM_INLINE void for_each_edge(CsrView<float> p, const float* points, Index i,
                                     Visit&& visit) const {
        Floats own[Dims];
        LOWDIM_UNROLL for (int c = 0; c < Dims; ++c) own[c] = points[i * point_stride<Dims> + c];
        const Floats scale = float(kernel_.scale);
        for (Index e = p.starts[i], last = p.starts[i + 1]; e < last; e += Floats::size) {
            constexpr Index lookahead = 256;  // a few rows
            prefetch(p.indices + e + lookahead);
            prefetch(p.values + e + lookahead);
            Gaps gap;
            Floats spread = scale;
            gather_points<Dims>(points, p.indices + e, gap);
            LOWDIM_UNROLL for (int c = 0; c < Dims; ++c) {
                gap[c] = own[c] - gap[c];
                spread = fma(gap[c], gap[c], spread);
            }
            visit(Floats::load(p.values + e), gap, spread);
        }
    }

    Index n_;
    MapKernel kernel_;
    std::shared_ptr<const Attraction> edges_;
    MapRepulsion<Dims> repulsion_;
    std::vector<float> heavy_factors_;
    Points fixed_pull_, padded_;
};

}  // namespace lowdim::detail
