// When the Krylov solver looks at its residuals. That takes a dense eigensolver on one thread.
#pragma once

#include "lowdim/detail/support/numbers.hpp"

namespace lowdim::detail {

class CheckSchedule {
public:
    /// A check waits for at least this many times its own work, and for at most that many.
    static constexpr double least_work = 8;
    static constexpr double most_work = 200;

    CheckSchedule(Index step, double cost) : step_(step), cost_(cost) {}

    bool is_due(Index step, double cost, double check_cost) const {
        const double work = (cost - cost_) / check_cost;
        return work >= most_work || (work >= least_work && double(step - step_) >= wait_);
    }

    /// After a check that found a residual of `excess` times what is allowed.
    void record(Index step, double cost, double excess) {
        // Convergence speeds up, so only a share of the steps that its last rate foretells is safe.
        constexpr double trusted_share = 0.6;
        // It can also come all at once. A wait then wastes at most this share of the run.
        constexpr double most_waste = 0.3;
        const double left = std::log(excess);
        const double rate = (left_ - left) / double(step - step_);
        wait_ =
            std::min(rate > 0 ? trusted_share * left / rate : infinity, most_waste * double(step));
        step_ = step;
        cost_ = cost;
        left_ = left;
    }

private:
    Index step_;
    double cost_;
    double left_ = -std::log(epsilon);
    double wait_ = 0;
};

}  // namespace lowdim::detail
