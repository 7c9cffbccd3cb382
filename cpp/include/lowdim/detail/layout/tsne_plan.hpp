// What each step of a t-SNE run does: its exaggeration, rate and momentum, and which forces it
// evaluates. All of it follows from the step's number and a `TsnePause`, so a run can be taken up
// anywhere.
#pragma once

#include "lowdim/tsne.hpp"

namespace lowdim::detail {

/// A round of steps begins with the map's upkeep. In this many it shrinks at most 10,000-fold,
/// which float still resolves.
inline constexpr Index round_steps = 25;
/// The divergence takes as long as several steps, so it is looked at this seldom.
inline constexpr Index check_interval = 2 * round_steps;

/// The length of the exaggerated phase, on any schedule.
inline constexpr Index early_steps = 250;

struct StepSettings {
    double exaggeration, rate;
    float momentum;
    float longest_step = 1e12f;  // no limit, but squared distances stay within float
    /// How many steps will share each slow force, as this one evaluates it; 0 if it reuses one.
    Index repulsion_steps = 1;
    Index light_edge_steps = 1;
};

class TsnePlan {
public:
    /// The run begins at step `first`, from a map that has had `earlier_exaggeration`. Only one
    /// that begins at 0 has an early phase.
    TsnePlan(const TsneSchedule& schedule, Index rows, Index first, double earlier_exaggeration)
        : schedule_(schedule),
          rows_(rows),
          first_(first),
          late_(first == 0 ? early_steps : first),
          earlier_exaggeration_(first == 0 ? schedule.early_exaggeration : earlier_exaggeration) {}

    Index first() const { return first_; }
    /// The first step of the last phase.
    Index late() const { return late_; }
    /// The first step at which the settings have their final values.
    Index settling() const { return late_ + easing_steps(); }
    double share_done(Index step) const {
        return double(step - first_) / double(schedule_.max_iter);
    }
    bool has_ended(Index step) const { return step - first_ >= schedule_.max_iter; }

    double exaggeration(Index step) const {
        if (step < late_) return earlier_exaggeration_;
        // A map that is released at once flies apart, and freezes before its points find their
        // places. Above this factor it stays as it is, so easing from there would waste steps.
        constexpr double compact = 4;
        const double last = schedule_.exaggeration;
        const double start = std::max(std::min(earlier_exaggeration_, compact), last);
        return last * std::pow(start / last, easing_left(step));
    }

    /// The `state` says what the run has done so far against swings.
    StepSettings at(Index step, const TsnePause& state = {}) const {
        const bool is_late = step >= late_;
        const double factor = exaggeration(step);
        StepSettings now{factor, schedule_.learning_rate.value_or(0),
                         is_late ? late_momentum : early_momentum};
        if (!schedule_.learning_rate) {
            now.rate = std::ldexp(stable_rate(factor, is_late), -int(state.halvings));
            // A longer step would jump over the neighbours, past which the kernel no longer pulls.
            constexpr float neighbor_distance = 3;
            now.longest_step = neighbor_distance;
            if (is_late && state.halvings == 0)
                now.momentum =
                    std::lerp(settling_momentum(), late_momentum, float(easing_left(step)));
            if (!is_late && now.rate > least_rate) now.momentum = late_momentum;
        }
        const Refreshes refreshes = is_late ? late_refreshes(step, now) : early_refreshes(now);
        if (state.may_reuse_repulsion)
            now.repulsion_steps = served_steps(step % round_steps, refreshes.repulsion);
        now.light_edge_steps = served_steps(step % round_steps, refreshes.light_edges);
        return now;
    }

    /// Whether some steps around this one of the last phase share a repulsion, if they may.
    bool reuses_repulsion(Index step) const {
        return late_refreshes(step, at(step)).repulsion < all;
    }

    /// The share of the divergence that the steps between two checks must remove. A larger map
    /// keeps expanding, and so gaining, long after it has stopped changing.
    double least_gain() const {
        // The share rises quickly to a usual one, and then slowly to the highest.
        constexpr double rows_per_share = 1e6;
        constexpr double usual_share = 0.01;
        constexpr double highest_share = 0.03;
        const double size = double(rows_) / rows_per_share;
        return std::min({size, std::lerp(usual_share, highest_share, size), highest_share});
    }

private:
    /// The classic schedule (van der Maaten), which a numeric learning rate selects.
    static constexpr float early_momentum = 0.5f;
    static constexpr float late_momentum = 0.8f;
    /// Small maps need this rate to leave their start in time.
    static constexpr double least_rate = 50;

    Index easing_steps() const {
        constexpr Index longest_easing = 150;
        if (schedule_.learning_rate) return 0;
        return std::clamp<Index>((schedule_.max_iter - (late_ - first_)) / 3, 0, longest_easing);
    }

    /// From 1 at the start of the last phase, to 0.
    double easing_left(Index step) const {
        return step >= settling() ? 0 : 1 - double(step - late_) / double(easing_steps());
    }

    /// A point's attraction has a curvature of about 4 exaggeration / n.
    static constexpr double stable_rate_per_row = 0.25;

    /// The kernel softens as a map expands, which allows a higher rate. A huge map is held back by
    /// that expansion for longest, and gets twice as much again.
    double late_speed() const {
        constexpr double usual = 2;
        constexpr double huge_map = 250'000;
        if (schedule_.exaggeration > 1) return usual;
        return usual * std::clamp(std::sqrt(double(rows_) / huge_map), 1.0, 2.0);
    }

    double stable_rate(double factor, bool is_late) const {
        const double rate =
            (is_late ? late_speed() : 1) * stable_rate_per_row * double(rows_) / factor;
        if (!is_late || schedule_.exaggeration <= 1) return std::max(rate, least_rate);
        // The last phase's rate counts on neighbours that have moved out to where the kernel is
        // soft. An exaggerated map stays compact: from a factor of 2 it is about 4 times as stiff.
        const double stiffness = square(std::min(schedule_.exaggeration, 2.0));
        return std::max(rate, least_rate / factor) / stiffness;
    }

    /// A small map has too few points to average out each other's overshoot.
    float settling_momentum() const {
        constexpr Index small_map = 2000;
        return rows_ < small_map ? 0.9f : 0.95f;
    }

    /// The refreshes are spread evenly over a round.
    static Index served_steps(Index step, Index refreshes) {
        const Index passed = step * refreshes % round_steps;
        return passed < refreshes ? ceil_div(round_steps - passed, refreshes) : 0;
    }

    /// How many of a round's steps evaluate each slow force.
    struct Refreshes {
        Index repulsion, light_edges;
    };
    static constexpr Index all = round_steps;
    static constexpr Index half = 13;
    static constexpr Index third = 8;

    /// At or below its stable rate, an exaggerated map moves smoothly.
    Refreshes early_refreshes(const StepSettings& now) const {
        const double stable = stable_rate(now.exaggeration, false);
        const bool is_smooth = stable > least_rate && now.rate <= stable;
        return is_smooth ? Refreshes{third, third} : Refreshes{all, all};
    }

    /// In a larger map more points share in each point's forces, which so change more slowly.
    Refreshes late_refreshes(Index step, const StepSettings& now) const {
        constexpr Index middling_map = 4000;
        constexpr Index large_map = 20'000;
        if (rows_ < middling_map) return {all, all};
        if (!schedule_.learning_rate) {
            if (rows_ >= large_map) return {half, third};
            // A reused repulsion leaves a smaller map some jitter, which its last steps remove.
            constexpr Index expanding_steps = 100;
            constexpr Index calming_steps = 100;
            if (has_ended(step + calming_steps)) return {all, half};
            return {step < settling() + expanding_steps ? half : all, third};
        }
        // The gains make up for a low rate, but the ripple of reused forces holds them back. That
        // costs least on a large map, and at a rate that they cannot make up for anyway.
        constexpr Index huge_map = 50'000;
        constexpr double low_rate = 1.0 / 64;
        constexpr double crawling_rate = 1.0 / 512;
        const double rate_per_row = now.rate / double(rows_);
        if (rows_ < large_map || rate_per_row > stable_rate_per_row) return {all, all};
        if (rows_ < huge_map || rate_per_row > low_rate) return {all, half};
        return {half, rate_per_row > crawling_rate ? half : third};
    }

    const TsneSchedule& schedule_;
    Index rows_;
    Index first_, late_;
    double earlier_exaggeration_;
};

}  // namespace lowdim::detail
