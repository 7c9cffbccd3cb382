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
          light_pull_(n_, Dims) {}

    const std::vector<Id>& order() const override { return edges_->order; }
    double entropy() const override { return edges_->entropy; }

    void refresh_repulsion(const Points& y, bool anew, const Context& context) override {
        repulsion_.update(y, anew, context);
    }

    void refresh_light_edges(const Points& y, const Context& context) override {
        for_each_pull(edges_->light, y, context,
                      [light = light_pull_.data()](Index at, float sum) { light[at] = sum; });
    }

    void gradient(const Points& y, double exaggeration, Points& out,
                  const Context& context) override {
        const float pull = float(kernel_.gradient_constant() * kernel_.scale * exaggeration);
        const float push = float(kernel_.gradient_constant() / repulsion_.z());
        const float* const light = light_pull_.data();
        const float* const pushed = repulsion_.forces().data();
        for_each_pull(edges_->heavy, y, context, [=, to = out.data()](Index at, float sum) {
            to[at] = pull * (sum + light[at]) - push * pushed[at];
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

    /// Calls `take(offset, sum)` with each coordinate of sum_j p (y_i - y_j) / (scale + d^2).
    template <class Take>
    void for_each_pull(CsrView<float> p, const Points& y, const Context& context, Take take) {
        const float* const points = gatherable(y, context);
        parallel_ranges(context, n_, lists_per_task, [&](Range rows) {
            for (Index i = rows.begin; i < rows.end; ++i) {
                Floats sums[Dims];
                LOWDIM_UNROLL for (int c = 0; c < Dims; ++c) sums[c] = 0.0f;
                for_each_edge(p, points, i, [&](Floats value, const Gaps& gap, Floats spread) {
                    const Floats weight = value / spread;
                    LOWDIM_UNROLL for (int c = 0; c < Dims; ++c) {
                        sums[c] = fma(weight, gap[c], sums[c]);
                    }
                });
                LOWDIM_UNROLL for (int c = 0; c < Dims; ++c) { take(i * Dims + c, sums[c].sum()); }
            }
        });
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
    Points light_pull_, padded_;
};

}  // namespace lowdim::detail
