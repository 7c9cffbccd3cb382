// How many threads a loop wakes. OpenMP's threads spin while they wait for each other, so on a busy
// machine a team can be far slower than one thread. No result depends on the size of the team,
// which is therefore free to follow what the loops have met.
#pragma once

#include <bit>

#include "lowdim/detail/support/numbers.hpp"

namespace lowdim::detail {

/// What one calling thread knows of its team. Times are in seconds.
class Team {
public:
    /// A longer wait than this is no wake-up: the scheduler has run something else.
    static constexpr double shortest_stall = 5e-4;
    /// Earlier gains excuse stalls up to this long in all, which any machine has now and then.
    static constexpr double most_credit = 0.03;
    /// A halved team is tried again after a pause, which doubles while the stalls come back.
    static constexpr double shortest_pause = 0.025;
    static constexpr double longest_pause = 0.8;
    /// libgomp ends the threads that a loop leaves out, so a team shrinks only after this long.
    static constexpr double keeping_time = 0.25;

    /// The threads to wake for a loop with work for `wanted` of those `allowed`.
    int size(int wanted, int allowed, double now) {
        if (now >= limit_ends_) {
            limit_ = 2 * limit_ < allowed ? 2 * limit_ : unlimited;
            limit_ends_ = limit_ == unlimited ? infinity : now + shortest_pause;
            credit_ = 0;
        }
        if (const int rounded = int(std::bit_ceil(unsigned(wanted)));
            rounded >= kept_ || now >= keeping_ends_) {
            kept_ = rounded;
            keeping_ends_ = now + keeping_time;
        }
        return std::min({kept_, limit_, allowed});
    }

    /// When a loop that is still running should ask for its size again.
    double limit_ends() const { return limit_ends_; }

    /// The calling thread `waited` for a team of `size`, whose busiest other member `helped` for
    /// that long. The help is about what half the team would have added to the loop's time.
    void record(int size, double helped, double waited, double now) {
        const double gain = helped - waited;
        if (gain < 0 && gain > -shortest_stall) return;
        credit_ = std::min(credit_ + gain, most_credit);
        if (credit_ >= 0) return;
        const bool came_back = now - halved_at_ < 2 * pause_ + shortest_pause;
        pause_ = came_back ? std::min(2 * pause_, longest_pause) : shortest_pause;
        halved_at_ = now;
        limit_ = std::max(size / 2, 1);
        limit_ends_ = now + pause_;
        credit_ = 0;
    }

private:
    static constexpr int unlimited = std::numeric_limits<int>::max();

    int kept_ = 1;
    double keeping_ends_ = 0;
    int limit_ = unlimited;
    double limit_ends_ = infinity;
    double halved_at_ = -infinity;
    double pause_ = 0;
    double credit_ = 0;
};

}  // namespace lowdim::detail
