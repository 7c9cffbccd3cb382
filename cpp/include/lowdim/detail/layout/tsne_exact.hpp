// t-SNE's cost and gradient over all pairs.
#pragma once

#include <mutex>

#include "lowdim/detail/layout/affinities.hpp"
#include "lowdim/detail/layout/pair_forces.hpp"
#include "lowdim/detail/layout/tsne_objective.hpp"

namespace lowdim::detail {

/// All pairs, in double precision and any number of dimensions.
class ExactObjective : public TsneObjective {
public:
    ExactObjective(const Pairs& distance, double perplexity, const Context& context)
        : p_(distance.rows) {
        const Index n = distance.rows;
        p_.for_each(context,
                    [](const Tile& tile) { std::fill_n(tile.values, SymmetricTiles::area, 0.0); });
        std::vector<double> sigmas(n);
        // Each entry receives exactly two terms, and their sum does not depend on who comes first.
        std::mutex lock;
        for_each_strip(distance, context, [&](Range rows, View<double> strip) {
            Eigen::ArrayXd scratch;
            for (Index i = rows.begin; i < rows.end; ++i) {
                double* const row = strip.row(i - rows.begin);
                row[i] = row[n - 1];
                sigmas[i] = calibrate({row, std::size_t(n - 1)}, perplexity, scratch);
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
    }

    double mean_sigma() const { return mean_sigma_; }

    void gradient(const Points& y, double exaggeration, bool, Points& out,
                  const Context& context) override {
        const Rows at = y.cast<double>();
        const PairForces pull = sum(
            at, context, [](Doubles p, Doubles w, Doubles q) { return PairTerms{p * w, q, 0.0}; });
        const PairForces push = sum(
            at, context, [](Doubles, Doubles w, Doubles q) { return PairTerms{q * w, 0.0, 0.0}; });
        out = (gradient_constant(y.cols()) *
               (exaggeration * pull.forces - push.forces / (2 * pull.first)))
                  .cast<float>();
    }

    double divergence(const Points& y, bool, const Context& context) override {
        const PairForces sums = sum(y.cast<double>(), context, [](Doubles p, Doubles, Doubles q) {
            constexpr double least = 1e-200;  // keeps the logarithm finite where p is zero
            return PairTerms{0.0, q, p * log(max(p, least) / max(q, least))};
        });
        return 2 * sums.second + std::log(2 * sums.first);
    }

private:
    template <class Terms>
    PairForces sum(const Rows& y, const Context& context, Terms terms) const {
        const Index dof = degrees_of_freedom(y.cols());
        return pair_forces(p_, y, context, [&](const Tile& tile) {
            return [p = tile.values, dof, terms](Index at, Doubles squared) {
                const Doubles w = double(dof) / (double(dof) + squared);
                Doubles q = dof % 2 ? w : w * sqrt(w);
                for (Index power = 3; power <= dof; power += 2) q = q * w;
                return terms(Doubles::load(p + at), w, q);
            };
        });
    }

    SymmetricTiles p_;
    double mean_sigma_ = 0;
};

}  // namespace lowdim::detail
