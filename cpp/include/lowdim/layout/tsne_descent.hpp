// Gradient descent with momentum and per-coordinate gains, first on exaggerated affinities.
#pragma once

#include <optional>

#include "lowdim/layout/tsne_objective.hpp"

namespace lowdim {

/// The state of a run, as its callback sees it.
struct TsneStep {
    Index iteration;  ///< The number of steps taken.
    double kl_divergence, gradient_norm;
    const Points& embedding;
};

enum class TsneStop { max_iter, converged, small_gradient, no_progress, callback };

struct TsneSchedule {
    /// The factor on the attraction in the first phase. More gives clusters more room to form.
    double early_exaggeration = 12;
    /// The factor afterwards. Above 1, clusters come out tighter and further apart.
    double exaggeration = 1;
    /// The step size, for the full gradient, with 250 exaggerated steps. By default each phase gets
    /// the largest step that is stable for its exaggeration, and the run stops on convergence.
    std::optional<double> learning_rate = {};
    Index max_iter = 1000;
    /// Stop when the divergence has not fallen for this many steps, or the gradient is this small.
    Index n_iter_without_progress = 300;
    double min_grad_norm = 1e-7;
    /// Called every 50 steps. Return false to end the run there.
    std::function<bool(const TsneStep&)> callback = {};
};

struct TsneRun {
    double kl_divergence = 0;  ///< Of the final map, with the normalisation summed over all pairs.
    double learning_rate = 0;  ///< The rate of the exaggerated phase.
    Index iterations = 0;
    TsneStop stop = TsneStop::max_iter;
};

inline double env(const char* name, double value) {
    const char* s = getenv(name);
    return s ? atof(s) : value;
}

namespace detail {

class TsneDescent {
public:
    TsneDescent(TsneObjective& objective, Points& y, const TsneSchedule& schedule)
        : objective_(objective), y_(y), schedule_(schedule), gradient_(y.rows(), y.cols()) {}

    TsneRun run(const Context& context) {
        const bool automatic = !schedule_.learning_rate;
        const auto rate = [&](double exaggeration) {
            return schedule_.learning_rate.value_or(
                std::max(double(y_.rows()) / exaggeration / 4, 50.0));
        };
        run_.learning_rate = rate(schedule_.early_exaggeration);
        const Index early =
            std::min<Index>(automatic ? Index(env("EARLY", 250)) : 250, schedule_.max_iter);
        descend({early, schedule_.early_exaggeration, run_.learning_rate,
                 automatic ? float(env("M0", 0.5)) : 0.5f, false},
                context);
        if (run_.stop != TsneStop::callback)
            descend({schedule_.max_iter, schedule_.exaggeration,
                     rate(schedule_.exaggeration) * env("LR", 1), float(env("M1", 0.8)), true},
                    context);
        run_.kl_divergence = objective_.divergence(y_, true, context.phase("divergence"));
        return run_;
    }

private:
    struct Phase {
        Index end;
        double exaggeration, rate;
        float momentum;
        bool is_last;
    };

    void descend(const Phase& phase, const Context& context) {
        velocity_.setZero(y_.rows(), y_.cols());
        gains_.setOnes(y_.rows(), y_.cols());
        double best = infinity;
        Index best_at = run_.iterations;
        for (run_.stop = TsneStop::max_iter;
             run_.iterations < phase.end && run_.stop == TsneStop::max_iter;) {
            const Context step = context.at(double(run_.iterations) / double(schedule_.max_iter));
            objective_.gradient(y_, phase.exaggeration, gradient_, step);
            move(phase, step);
            if (++run_.iterations % 50 != 0 || !(phase.is_last || schedule_.callback)) continue;
            const double kl = objective_.divergence(y_, false, step);
            const double norm = gradient_.cwiseProduct(gains_).cast<double>().norm();
            if (schedule_.callback && !schedule_.callback({run_.iterations, kl, norm, y_}))
                run_.stop = TsneStop::callback;
            // The exaggerated phase does not minimise the divergence, and starts near a saddle.
            if (!phase.is_last || run_.stop == TsneStop::callback) continue;
            if (norm <= schedule_.min_grad_norm) run_.stop = TsneStop::small_gradient;
            if (kl >= best && run_.iterations - best_at > schedule_.n_iter_without_progress)
                run_.stop = TsneStop::no_progress;
            if (!schedule_.learning_rate && std::abs(best - kl) < env("TOL", 0) * kl)
                run_.stop = TsneStop::converged;
            if (kl < best) best = kl, best_at = run_.iterations;
        }
    }

    /// A coordinate's gain grows while it keeps moving downhill, and shrinks when it overshoots.
    void move(const Phase& phase, const Context& context) {
        const float rate = float(phase.rate),
                    limit = schedule_.learning_rate ? 1e12f : float(env("CLIP", 1e12));
        parallel_ranges(context, y_.size(), 16384, [&](Range part) {
            float *__restrict y = y_.data(), *__restrict velocity = velocity_.data(), *__restrict gains = gains_.data();
            const float* const gradient = gradient_.data();
            for (Index i = part.begin; i < part.end; ++i) {
                const float downhill = velocity[i] * gradient[i] < 0;
                gains[i] = std::max(gains[i] * (0.8f + 0.2f * downhill) + 0.2f * downhill, 0.01f);
                velocity[i] = std::min(
                    std::max(phase.momentum * velocity[i] - rate * gains[i] * gradient[i], -limit),
                    limit);
                y[i] += velocity[i];
            }
        });
    }

    TsneObjective& objective_;
    Points& y_;
    const TsneSchedule& schedule_;
    Points gradient_, velocity_, gains_;
    TsneRun run_;
};

}  // namespace detail

/// Moves `y` to a minimum of the objective.
inline TsneRun descend(TsneObjective& objective, Points& y, const TsneSchedule& schedule,
                       const Context& context) {
    return detail::TsneDescent(objective, y, schedule).run(context.phase("layout"));
}

}  // namespace lowdim
