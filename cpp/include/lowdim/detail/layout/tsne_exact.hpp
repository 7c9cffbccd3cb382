// t-SNE's cost and gradient over all pairs.
#pragma once

#include <mutex>

#include "lowdim/detail/layout/affinities.hpp"
#include "lowdim/detail/layout/pair_forces.hpp"
#include "lowdim/detail/layout/perplexity.hpp"
#include "lowdim/detail/layout/tsne_objective.hpp"

namespace lowdim::detail {

/// All pairs, in double precision and any number of dimensions.
class ExactObjective : public TsneObjective {
public:
    ExactObjective(const Pairs& distance, std::span<const double> perplexities, MapKernel kernel,
                   const Context& context)
        : ExactObjective(distance.rows, kernel, context) {
        const Index n = distance.rows;
        std::vector<Scale> scales;
        for (const double perplexity : perplexities) scales.push_back({perplexity, n - 1});
        std::vector<double> sigmas(n);
        // Each entry receives exactly two terms, and their sum does not depend on who comes first.
        std::mutex lock;
        for_each_strip(distance, context, [&](Range rows, View<double> strip) {
            Eigen::ArrayXd scratch;
            for (Index i = rows.begin; i < rows.end; ++i) {
                double* const row = strip.row(i - rows.begin);
                row[i] = row[n - 1];
                sigmas[i] = calibrate_scales({row, std::size_t(n - 1)}, scales, scratch);
                row[n - 1] = row[i];
            }
            const std::scoped_lock guard(lock);
            for (Index j = 0; j < n; ++j)
                for (Index i = rows.begin; i < rows.end; ++i)
                    if (i != j)
                        p_(std::max(i, j), std::min(i, j)) +=
                            strip(i - rows.begin, j) / double(2 * n);
        });
        mean_sigma_ = std::accumulate(sigmas.begin(), sigmas.end(), 0.0) / double(n);
        measure_entropy(context);
    }

    ExactObjective(const Affinities& p, MapKernel kernel, const Context& context)
        : ExactObjective(p.rows(), kernel, context) {
        parallel_ranges(context, p.rows(), lists_per_task, [&](Range rows) {
            for (Index i = rows.begin; i < rows.end; ++i)
                for (Index e = p.starts[i]; e < p.starts[i + 1] && p.indices[e] < i; ++e)
                    p_(i, p.indices[e]) = p.values[e];
        });
        measure_entropy(context);
    }

    double mean_sigma() const { return mean_sigma_; }
    const std::vector<Id>& order() const override { return order_; }
    double entropy() const override { return entropy_; }

    void gradient(const Points& y, double exaggeration, Points& out,
                  const Context& context) override {
        const Rows at = y.cast<double>();
        const PairForces pull = sum(
            at, context, [](Doubles p, Doubles w, Doubles q) { return PairTerms{p * w, q, 0.0}; });
        const PairForces push = sum(
            at, context, [](Doubles, Doubles w, Doubles q) { return PairTerms{q * w, 0.0, 0.0}; });
        out = (kernel_.gradient_constant() *
               (exaggeration * pull.forces - push.forces / (2 * pull.first)))
                  .cast<float>();
    }

    double divergence(const Points& y, bool, const Context& context) override {
        const PairForces sums = sum(y.cast<double>(), context, [](Doubles p, Doubles w, Doubles q) {
            return PairTerms{0.0, q, p * log(w)};
        });
        return std::log(2 * sums.first) - 2 * kernel_.power * sums.second - entropy_;
    }

private:
    ExactObjective(Index n, MapKernel kernel, const Context& context)
        : p_(n), kernel_(kernel), order_(identity_order(n)) {
        p_.for_each(context,
                    [](const Tile& tile) { std::fill_n(tile.values, SymmetricTiles::area, 0.0); });
    }

    void measure_entropy(const Context& context) {
        const auto terms = [](Doubles p, Doubles, Doubles) {
            return PairTerms{0.0, p * log(max(p, tiny)), 0.0};
        };
        entropy_ = -2 * sum(Rows::Zero(std::ssize(order_), 1), context, terms).first;
    }

    /// w^power.
    static LOWDIM_INLINE Doubles similarity(Doubles w, double power) {
        // Keeps Z above 0, and the forces from becoming subnormal.
        constexpr double least_logarithm = -400;
        constexpr double highest_multiplied = 4;  // past which a far pair could fall below that
        if (power == 1) return w;
        if (power > highest_multiplied || 2 * power != double(int(2 * power)))
            return exp(max(power * log(w), least_logarithm));
        const Doubles whole = whole_power(w, int(power));
        return int(2 * power) % 2 ? whole * sqrt(w) : whole;
    }

    template <class Terms>
    PairForces sum(const Rows& y, const Context& context, Terms terms) const {
        return pair_forces(p_, y, context, [&](const Tile& tile) {
            return [p = tile.values, kernel = kernel_, terms](Index at, Doubles squared) {
                const Doubles w = kernel.scale / (kernel.scale + squared);
                return terms(Doubles::load(p + at), w, similarity(w, kernel.power));
            };
        });
    }

    SymmetricTiles p_;
    MapKernel kernel_;
    std::vector<Id> order_;
    double mean_sigma_ = 0;
    double entropy_ = 0;
};

}  // namespace lowdim::detail
