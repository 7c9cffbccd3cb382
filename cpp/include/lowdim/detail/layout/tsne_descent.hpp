// Gradient descent with momentum and per-coordinate gains, first on exaggerated affinities.
#pragma once

#include "lowdim/detail/layout/least_spread.hpp"
#include "lowdim/detail/layout/tsne_objective.hpp"
#include "lowdim/tsne.hpp"

namespace lowdim::detail {

class TsneDescent {
public:
    TsneDescent(TsneObjective& objective, Points& y, const TsneSchedule& schedule)
        : objective_(objective), y_(y), schedule_(schedule), gradient_(y.rows(), y.cols()) {}

    TsneRun run(const Context& context) {
        const Phase early = plan(false);
        run_.learning_rate = early.rate;
        descend(early, context);
        if (run_.stop != TsneStop::callback) descend(plan(true), context);
        run_.kl_divergence = objective_.divergence(y_, true, context.phase("divergence"));
        return run_;
    }

private:
    struct Phase {
        bool is_last;
        Index end;
        double exaggeration, rate;
        float momentum;
        float longest_step = 1e12f;  // no limit, but squared distances stay within float
        Index refresh_interval = 1;  // steps that share one evaluation of the repulsion
        double least_gain = 0;       // the share of the divergence that 50 steps must remove
        Index easing = 0;  // steps in which the exaggeration and momentum reach their values
    };

    /// In this many steps a map shrinks at most 10,000-fold, which float still resolves.
    static constexpr Index upkeep_interval = 25;
    /// Small maps need this rate to leave their start in time.
    static constexpr double least_rate = 50;

    /// A point's attraction has a curvature of about 4 exaggeration / n.
    double stable_rate(const Phase& phase) const {
        const double rate = double(y_.rows()) / phase.exaggeration / (phase.is_last ? 2 : 4);
        if (!phase.is_last || schedule_.exaggeration <= 1) return std::max(rate, least_rate);
        // The last phase's rate counts on neighbours that have moved out to where the kernel is
        // soft. An exaggerated map stays compact: from a factor of 2 it is about 4 times as stiff.
        const double stiffness = square(std::min(schedule_.exaggeration, 2.0));
        return std::max(rate, least_rate / phase.exaggeration) / stiffness;
    }

    /// The classic schedule (van der Maaten), which a numeric learning rate selects.
    static constexpr Index early_steps = 250;
    static constexpr float early_momentum = 0.5f;
    static constexpr float late_momentum = 0.8f;
    /// The divergence takes about as long as a step, so it is looked at this seldom.
    static constexpr Index check_interval = 50;

    Phase plan(bool last) const {
        Phase phase{last, last ? schedule_.max_iter : std::min(early_steps, schedule_.max_iter),
                    last ? schedule_.exaggeration : schedule_.early_exaggeration,
                    schedule_.learning_rate.value_or(0), last ? late_momentum : early_momentum};
        if (schedule_.learning_rate) return phase;
        phase.rate = stable_rate(phase);
        // A longer step would jump over the neighbours, past which the kernel no longer pulls back.
        constexpr float neighbor_distance = 3;
        phase.longest_step = neighbor_distance;
        phase.least_gain = least_gain();
        if (last) {
            constexpr Index longest_easing = 150;
            phase.momentum = settling_momentum();
            phase.refresh_interval = settling_refresh_interval();
            phase.easing = std::min(longest_easing, (schedule_.max_iter - early_steps) / 3);
        } else if (phase.rate > least_rate) {
            // At its own stable rate an exaggerated map moves smoothly.
            constexpr Index smooth_refresh_interval = 3;
            phase.momentum = late_momentum;
            phase.refresh_interval = smooth_refresh_interval;
        }
        return phase;
    }

    /// A small map has too few points to average out each other's overshoot.
    float settling_momentum() const {
        constexpr Index small_map = 2000;
        return y_.rows() < small_map ? 0.9f : 0.95f;
    }

    /// In a larger map more points share in each point's repulsion, which so changes more slowly.
    Index settling_refresh_interval() const {
        constexpr Index large_map = 20'000;
        constexpr Index huge_map = 200'000;
        if (y_.rows() >= huge_map) return 3;
        return y_.rows() >= large_map ? 2 : 1;
    }

    /// A larger map keeps expanding, and so gaining, long after it has stopped changing.
    double least_gain() const {
        constexpr double rows_per_share = 1e6;
        constexpr double highest_share = 0.015;
        return std::min(double(y_.rows()) / rows_per_share, highest_share);
    }

    /// A map that is released at once flies apart, and freezes before its points find their places.
    Phase eased(Phase phase, Index steps) const {
        if (steps >= phase.easing) return phase;
        const double left = 1 - double(steps) / double(phase.easing);
        // Above this factor a map stays as it is, so easing from there would waste steps.
        constexpr double compact = 4;
        const double start =
            std::max(std::min(schedule_.early_exaggeration, compact), phase.exaggeration);
        phase.exaggeration *= std::pow(start / phase.exaggeration, left);
        phase.rate = stable_rate(phase);
        phase.momentum = std::lerp(phase.momentum, late_momentum, float(left));
        return phase;
    }

    /// Whether the points only swing about their places. The sum is the change in the divergence
    /// that the last step's moves would make one by one; settling maps stay below half the limit.
    bool is_restless() const {
        constexpr double most_unrest = 0.025;
        return gradient_.cwiseProduct(velocity_).cast<double>().lpNorm<1>() > most_unrest;
    }

    void descend(Phase phase, const Context& context) {
        velocity_.setZero(y_.rows(), y_.cols());
        gains_.setOnes(y_.rows(), y_.cols());
        double best = infinity;
        const Index first = run_.iterations;
        Index best_at = first;
        for (run_.stop = TsneStop::max_iter;
             run_.iterations < phase.end && run_.stop == TsneStop::max_iter;) {
            const Context step = context.at(double(run_.iterations) / double(schedule_.max_iter));
            const bool fresh = (run_.iterations - first) % phase.refresh_interval == 0;
            const Phase now = eased(phase, run_.iterations - first);
            if (run_.iterations % upkeep_interval == 0) keep_resolved(now, step);
            objective_.gradient(y_, now.exaggeration, fresh, gradient_, step);
            move(now, step);
            if (++run_.iterations % check_interval != 0 || !(phase.is_last || schedule_.callback))
                continue;
            const double kl = objective_.divergence(y_, false, step);
            const double norm = gradient_.cwiseProduct(gains_).cast<double>().norm();
            if (schedule_.callback && !schedule_.callback({run_.iterations, kl, norm, y_}))
                run_.stop = TsneStop::callback;
            // Exaggerated steps do not minimise the divergence, and they start near a saddle.
            if (!phase.is_last || run_.iterations - first < phase.easing ||
                run_.stop == TsneStop::callback)
                continue;
            if (norm <= schedule_.min_grad_norm) run_.stop = TsneStop::small_gradient;
            if (kl >= best && run_.iterations - best_at > schedule_.n_iter_without_progress)
                run_.stop = TsneStop::no_progress;
            const bool stalled = !schedule_.learning_rate && best - kl < phase.least_gain * kl;
            if (stalled && is_restless()) {
                // Hubs, as in noise of many dimensions, are stiffer than the rate allows for.
                phase.rate /= 2;
                phase.momentum = std::min(phase.momentum, late_momentum);
            } else if (stalled && kl <= best) {
                run_.stop = TsneStop::converged;
            }
            if (kl < best) {
                best = kl;
                best_at = run_.iterations;
            }
        }
    }

    void keep_resolved(const Phase& phase, const Context& context) {
        keep_least_spread(y_, velocity_, context);
        // Points can have become equal only if the steps since the last call were exaggerated.
        if (std::exchange(was_exaggerated_, phase.exaggeration > 1)) shake(y_, random_);
    }

    /// A coordinate's gain grows while it keeps moving downhill, and shrinks when it overshoots.
    void move(const Phase& phase, const Context& context) {
        const Floats rate = float(phase.rate);
        const Floats momentum = phase.momentum;
        const Floats limit = phase.longest_step;
        constexpr float growth = 0.2f;
        constexpr float decay = 0.8f;
        constexpr float least_gain = 0.01f;
        const auto advance = [&](float* y, float* velocity, float* gains, const float* gradient) {
            const Floats slope = Floats::load(gradient);
            const Floats speed = Floats::load(velocity);
            const Floats old = Floats::load(gains);
            const Floats gain =
                max(select(speed * slope < 0.0f, old + growth, old * decay), least_gain);
            const Floats step =
                min(max(momentum * speed - rate * gain * slope, 0.0f - limit), limit);
            gain.store(gains);
            step.store(velocity);
            (Floats::load(y) + step).store(y);
        };
        const Index size = y_.size();
        const Index whole = size - size % Floats::size;
        parallel_ranges(context, whole, 2 * points_per_task, [&](Range part) {
            for (Index i = part.begin; i < part.end; i += Floats::size)
                advance(y_.data() + i, velocity_.data() + i, gains_.data() + i,
                        gradient_.data() + i);
        });
        float* const arrays[] = {y_.data(), velocity_.data(), gains_.data(), gradient_.data()};
        float tail[4][Floats::size] = {};
        for (int a = 0; a < 4; ++a) std::copy_n(arrays[a] + whole, size - whole, tail[a]);
        advance(tail[0], tail[1], tail[2], tail[3]);
        for (int a = 0; a < 3; ++a) std::copy_n(tail[a], size - whole, arrays[a] + whole);
    }

    TsneObjective& objective_;
    Points& y_;
    const TsneSchedule& schedule_;
    Points gradient_, velocity_, gains_;
    TsneRun run_;
    Random random_;
    bool was_exaggerated_ = false;
};

/// Moves `y` to a minimum of the objective.
inline TsneRun descend(TsneObjective& objective, Points& y, const TsneSchedule& schedule,
                       const Context& context) {
    return TsneDescent(objective, y, schedule).run(context.phase("layout"));
}

}  // namespace lowdim::detail
