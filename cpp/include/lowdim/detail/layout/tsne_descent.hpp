// Gradient descent with momentum and per-coordinate gains, which can pause and go on.
#pragma once

#include "lowdim/detail/layout/least_spread.hpp"
#include "lowdim/detail/layout/tsne_objective.hpp"
#include "lowdim/detail/layout/tsne_plan.hpp"

namespace lowdim::detail {

class TsneDescent {
public:
    /// Goes on from the map `y`, which has had so many `iterations`, in the given `state`.
    TsneDescent(TsneObjective& objective, const TsneSchedule& schedule, const Points& y,
                Index iterations, TsnePause state)
        : objective_(objective),
          schedule_(schedule),
          plan_(schedule, y.rows(), state.first_step, state.earlier_exaggeration),
          state_(std::move(state)),
          y_(in_own_order(y)),
          gradient_(y.rows(), y.cols()),
          step_(iterations) {
        if (state_.velocity.size() == 0) return;
        state_.velocity = in_own_order(state_.velocity);
        state_.gains = in_own_order(state_.gains);
    }

    /// Runs until it ends or the callback stops it, and sets all that the `model` says of that.
    void run(TsneModel& model, const Context& context) {
        const Context phase = context.phase("layout");
        bool is_paused = false;
        for (const Index resumed = step_;
             !is_paused && state_.ending == TsneStop::max_iter && !plan_.has_ended(step_);) {
            const Context here = phase.at(plan_.share_done(step_));
            take_step(step_ == resumed, here);
            is_paused = ++step_ % check_interval == 0 && !check(here);
        }
        model.kl_divergence = objective_.divergence(y_, true, context.phase("divergence"));
        model.learning_rate = plan_.at(plan_.first()).rate;
        model.iterations = step_;
        model.stop = is_paused ? TsneStop::callback : state_.ending;
        model.embedding = in_given_order(y_).cast<double>();
        if (!is_paused) return;
        state_.velocity = in_given_order(state_.velocity);
        state_.gains = in_given_order(state_.gains);
        state_.entropy = objective_.entropy();
        model.pause = std::move(state_);
    }

private:
    Points in_own_order(const Points& given) const {
        // Its huge pages make the gathers of a large map a third faster.
        auto own = uninitialized<Points>(given.rows(), given.cols());
        own = given(objective_.order(), Eigen::seqN(0, given.cols()));
        return own;
    }
    Points in_given_order(const Points& own) const {
        Points given(own.rows(), own.cols());
        given(objective_.order(), Eigen::seqN(0, own.cols())) = own;
        return given;
    }

    void take_step(bool is_first, const Context& context) {
        if (step_ == plan_.first() || step_ == plan_.late()) {
            state_.velocity.setZero(y_.rows(), y_.cols());
            state_.gains.setOnes(y_.rows(), y_.cols());
        }
        const StepSettings now = plan_.at(step_, state_);
        if (step_ > 0 && step_ == plan_.first()) shrink_to_fit(now.exaggeration, context);
        if (step_ % round_steps == 0 || is_first) keep_resolved(context);
        if (now.repulsion_steps > 0 || is_first)
            objective_.refresh_repulsion(map_amid(now.repulsion_steps, context),
                                         is_first || step_ % check_interval == 0, context);
        if (now.light_edge_steps > 0 || is_first)
            objective_.refresh_light_edges(map_amid(now.light_edge_steps, context),
                                           now.light_edge_steps != 1, context);
        objective_.gradient(y_, now.exaggeration, gradient_, context);
        move(now, context);
    }

    /// An earlier run's map can be far too wide for a higher exaggeration or lighter tails. Long
    /// edges hardly pull, so it would tear into false clusters. It is therefore shrunk as a whole,
    /// for as long as the forces on the smaller map still point inwards.
    void shrink_to_fit(double exaggeration, const Context& context) {
        constexpr float factor = 0.7f;
        constexpr float flat_radius = 1;  // below which the kernel's tails do not matter
        const Eigen::RowVectorXf centre = y_.cast<double>().colwise().mean().cast<float>();
        for (Points smaller = y_.rowwise() - centre;; y_ = smaller) {
            if (smaller.cwiseAbs().maxCoeff() < flat_radius) return;
            smaller *= factor;
            objective_.refresh_repulsion(smaller, true, context);
            objective_.refresh_light_edges(smaller, false, context);
            objective_.gradient(smaller, exaggeration, gradient_, context);
            if (!(smaller.cwiseProduct(gradient_).cast<double>().sum() > 0)) return;
        }
    }

    /// Where the points will be in the middle of the next few steps. Forces that lagged behind them
    /// would feed the swings that the last phase's momentum allows.
    const Points& map_amid(Index steps, const Context& context) {
        if (steps <= 1 || step_ < plan_.late()) return y_;
        // A little past the middle, which damps them instead.
        constexpr float share_ahead = 0.6f;
        const float lead = share_ahead * float(steps - 1);
        if (ahead_.size() == 0) ahead_ = uninitialized<Points>(y_.rows(), y_.cols());
        parallel_ranges(context, y_.rows(), points_per_task, [&](Range rows) {
            ahead_.middleRows(rows.begin, rows.size()) =
                (y_ + lead * state_.velocity).middleRows(rows.begin, rows.size());
        });
        return ahead_;
    }

    void keep_resolved(const Context& context) {
        keep_least_spread(y_, state_.velocity, context);
        // Points can have become equal only if the steps since the last call were exaggerated.
        if (step_ > 0 && plan_.exaggeration(step_ - round_steps) > 1) shake(y_, Random(step_));
    }

    /// Shows the map to the callback, and returns whether that lets the run go on.
    bool check(const Context& context) {
        // Exaggerated steps do not minimise the divergence, and they start near a saddle.
        const bool is_judged = step_ > plan_.late() && step_ >= plan_.settling();
        if (!is_judged && !schedule_.callback) return true;
        const double kl = objective_.divergence(y_, false, context);
        const double norm = gradient_.cwiseProduct(state_.gains).cast<double>().norm();
        if (is_judged) judge(kl, norm);
        return !schedule_.callback || schedule_.callback({step_, kl, norm, in_given_order(y_)});
    }

    void judge(double kl, double gradient_norm) {
        const double best = state_.least_divergence;
        if (gradient_norm <= schedule_.min_grad_norm) state_.ending = TsneStop::small_gradient;
        if (swings_by_reuse(best - kl)) {
            state_.may_reuse_repulsion = false;
            // The swings hide what was gained, and would pass for a stall.
            count_progress_from(kl);
            return;
        }
        if (kl >= best && step_ - state_.best_step > schedule_.n_iter_without_progress)
            state_.ending = TsneStop::no_progress;
        const bool stalled = !schedule_.learning_rate && best - kl < plan_.least_gain() * kl;
        // Hubs, as in noise of many dimensions, are stiffer than the rate allows for.
        if (stalled && is_restless(kl))
            ++state_.halvings;
        else if (stalled && kl <= best)
            state_.ending = TsneStop::converged;
        if (kl < best) count_progress_from(kl);
    }

    void count_progress_from(double kl) {
        state_.least_divergence = kl;
        state_.best_step = step_;
    }

    /// The change in the divergence that the last step's moves would make one by one.
    double unrest() const {
        return gradient_.cwiseProduct(state_.velocity).cast<double>().lpNorm<1>();
    }

    /// Whether the points swing about their places, by enough to matter beside the least gain.
    bool is_restless(double kl) const {
        // Calming them gains up to about three times the unrest.
        constexpr double share_of_least_gain = 0.5;
        // A tiny divergence is not worth a lower rate, and wide swings blur a map of any size.
        constexpr double harmless_unrest = 0.003;
        constexpr double most_unrest = 0.025;
        const double limit = share_of_least_gain * plan_.least_gain() * kl;
        return unrest() > std::clamp(limit, harmless_unrest, most_unrest);
    }

    /// Within a tight clump the repulsion changes too fast to be reused. Then little of the points'
    /// movement since the last check has gone into the `gain`.
    bool swings_by_reuse(double gain) const {
        // Smooth maps have a third or more, and noise an eighth. A false alarm costs only time.
        constexpr double least_useful_share = 0.1;
        return state_.may_reuse_repulsion && plan_.reuses_repulsion(step_ - 1) &&
               gain < least_useful_share * check_interval * unrest();
    }

    /// A coordinate's gain grows while it keeps moving downhill, and shrinks when it overshoots.
    void move(const StepSettings& now, const Context& context) {
        const Floats rate = float(now.rate);
        const Floats momentum = now.momentum;
        const Floats limit = now.longest_step;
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
        float* const arrays[] = {y_.data(), state_.velocity.data(), state_.gains.data(),
                                 gradient_.data()};
        const Index size = y_.size();
        const Index whole = size - size % Floats::size;
        parallel_ranges(context, whole, 2 * points_per_task, [&](Range part) {
            for (Index i = part.begin; i < part.end; i += Floats::size)
                advance(arrays[0] + i, arrays[1] + i, arrays[2] + i, arrays[3] + i);
        });
        float tail[4][Floats::size] = {};
        for (int a = 0; a < 4; ++a) std::copy_n(arrays[a] + whole, size - whole, tail[a]);
        advance(tail[0], tail[1], tail[2], tail[3]);
        for (int a = 0; a < 3; ++a) std::copy_n(tail[a], size - whole, arrays[a] + whole);
    }

    TsneObjective& objective_;
    const TsneSchedule& schedule_;
    TsnePlan plan_;
    TsnePause state_;
    Points y_, ahead_, gradient_;
    Index step_;
};

}  // namespace lowdim::detail
