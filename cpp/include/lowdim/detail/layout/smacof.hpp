// SMACOF: minimises the stress, the sum over pairs of w_ij (|y_i - y_j| - target_ij)^2.
#pragma once

#include "lowdim/detail/dense/cholesky.hpp"
#include "lowdim/detail/graph/components.hpp"
#include "lowdim/detail/layout/isotonic.hpp"
#include "lowdim/detail/layout/pair_forces.hpp"

namespace lowdim::detail {

class Smacof {
public:
    /// Ordinal MDS overwrites `delta` with its targets. `weights`, if any, must connect all points.
    /// Each group of `twins`, if they are given, starts in one place.
    Smacof(SymmetricTiles& delta, const SymmetricTiles* weights, Components twins,
           const SmacofOptions& options, const Context& context)
        : targets_(delta), weights_(weights), twins_(std::move(twins)), options_(options) {
        if (options.ordinal) isotonic_.emplace(delta, weights, options.ties, context);
        if (weights) factorize_laplacian(context);
    }

    /// The Guttman transform G(Y) never raises the stress. Each step first tries to go further,
    /// along G's last change with Nesterov's momentum, and keeps that only if the stress falls.
    MdsModel run(Rows start, const Context& context) {
        if (isotonic_) isotonic_->start(targets_, context);
        unite_twins(start);
        State now = transform(std::move(start), context);
        Rows last_image = now.image;
        MdsModel result;
        for (Index streak = 0; result.iterations < options_.max_iter && !result.converged;) {
            const Context step = context.at(double(result.iterations) / double(options_.max_iter));
            const double momentum = double(streak) / double(streak + 2);
            State next = evaluate(now.image + momentum * (now.image - last_image), step);
            if (streak > 0 && !(next.stress <= now.stress)) {
                next = evaluate(now.image, step);
                streak = 0;
            }
            const bool stalled =
                ++result.iterations > 1 && now.stress - next.stress <= options_.eps * next.squares;
            // A step with momentum can gain little by overshooting; only a plain one shows the end.
            result.converged = stalled && streak == 0 && options_.eps > 0;
            streak = stalled || result.iterations == 1 ? 0 : streak + 1;
            last_image = std::exchange(now, std::move(next)).image;
            if (options_.on_step) options_.on_step(result.iterations, now.stress);
        }
        result.embedding = std::move(now.points);
        result.stress = now.stress;
        const double misfit = isotonic_ ? isotonic_->unscaled_stress(now.stress) : now.stress;
        result.normalized_stress = now.squares > 0 ? std::sqrt(misfit / now.squares) : 0;
        if (isotonic_) result.disparities = isotonic_->map();
        return result;
    }

private:
    struct State {
        Rows points, image;  // Y and G(Y)
        double stress, squares;
    };

    State evaluate(Rows y, const Context& context) {
        if (isotonic_) isotonic_->update(y, targets_, context);
        return transform(std::move(y), context);
    }

    /// G(Y) = V^+ B Y, where (B Y)_i = sum_j w_ij target_ij (y_i - y_j) / d_ij and V is the
    /// Laplacian of the weights. Without weights V^+ is 1 / n.
    State transform(Rows y, const Context& context) const {
        constexpr Index values_ahead = 4 * tile_size;
        PairForces sums = pair_forces(targets_, y, context, [&](const Tile& tile) {
            const double* const weights = weights_ ? weights_->tile_like(tile).values : nullptr;
            return [targets = tile.values, weights](Index at, Doubles squared) -> PairTerms {
                prefetch(targets + at + values_ahead);
                const Doubles target = Doubles::load(targets + at);
                const Doubles inverse = inverse_sqrt(max(squared, tiny));
                const Doubles d = squared * inverse;
                const PairTerms plain{target * inverse, (d - target) * (d - target), squared};
                if (!weights) return plain;
                // Where two points meet, the coefficient meets a zero, but must not overflow first.
                const Doubles w = Doubles::load(weights + at);
                return {(tiny < squared) & (w * plain.coefficient), w * plain.first,
                        w * plain.second};
            };
        });
        if (weights_) {
            cholesky_solve(laplacian_, sums.forces, context);
        } else {
            sums.forces /= double(y.rows());
            // Under equal weights this is the best step that keeps twins together.
            unite_twins(sums.forces);
        }
        return {std::move(y), std::move(sums.forces), sums.first, sums.second};
    }

    void unite_twins(Rows& y) const {
        if (twins_.count == 0 || twins_.count == y.rows()) return;
        Rows sums = Rows::Zero(twins_.count, y.cols());
        Vector sizes = Vector::Zero(twins_.count);
        for (Index i = 0; i < y.rows(); ++i) {
            sums.row(twins_.labels[i]) += y.row(i);
            ++sizes[twins_.labels[i]];
        }
        for (Index i = 0; i < y.rows(); ++i)
            y.row(i) = sums.row(twins_.labels[i]) / sizes[twins_.labels[i]];
    }

    /// Adding a constant to V makes it definite, and changes nothing on centred vectors.
    void factorize_laplacian(const Context& context) {
        const Index n = targets_.size();
        laplacian_ = uninitialized<Rows>(n, n);
        parallel_ranges(context, n, long_rows_per_task, [&](Range rows) {
            for (Index i = rows.begin; i < rows.end; ++i) {
                for (Index j = 0; j < n; ++j) laplacian_(i, j) = i == j ? 0 : -(*weights_)(i, j);
                laplacian_(i, i) = -laplacian_.row(i).sum();
            }
        });
        laplacian_.array() += laplacian_.trace() / square(double(n));
        require(cholesky(laplacian_, context),
                "the weights barely connect the points, so their places are undetermined");
    }

    SymmetricTiles& targets_;
    const SymmetricTiles* weights_;
    Components twins_;
    const SmacofOptions& options_;
    std::optional<IsotonicFit> isotonic_;
    Rows laplacian_;
};

}  // namespace lowdim::detail
