// The definitions for parallel.hpp.
#pragma once

#include <atomic>
#include <chrono>
#include <ctime>
#include <exception>

#include "lowdim/detail/support/parallel.hpp"
#include "lowdim/detail/support/team.hpp"

namespace lowdim::detail {

#ifdef _OPENMP
inline double wall_seconds() {
    const auto now = std::chrono::steady_clock::now().time_since_epoch();
    return std::chrono::duration<double>(now).count();
}

/// A clock that stands still while the thread is not running, where the system has one.
inline double thread_seconds() {
#ifdef CLOCK_THREAD_CPUTIME_ID
    timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return double(now.tv_sec) + 1e-9 * double(now.tv_nsec);
#else
    return wall_seconds();
#endif
}

/// Runs the tasks from `first` on, until all are done or the team may grow. Returns the next one.
inline Index run_on_team(const Context& context, Index first, Index count, int workers,
                         const std::function<void(Index, int)>& task) {
    thread_local Team own_team;
    Team& team = own_team;
    const double start = wall_seconds();
    const int size = team.size(workers, context.thread_count(), start);
    const double deadline = size < workers ? team.limit_ends() : infinity;
    std::atomic<Index> next = first;
    std::atomic<bool> stopped = false;
    std::atomic<bool> failed = false;
    std::exception_ptr failure;
    const auto work = [&](int worker) {
        try {
            for (Index i = 0; !stopped && (i = next++) < count;) {
                if (worker == 0) context.poll(double(i) / double(count));
                task(i, worker);
                if (deadline < infinity && wall_seconds() >= deadline) stopped = true;
            }
        } catch (...) {
            stopped = true;
            if (!failed.exchange(true)) failure = std::current_exception();
        }
    };
    if (size == 1) {
        work(0);
    } else {
        std::vector<double> worked(size, 0.0);
#pragma omp parallel num_threads(size)
        if (const int worker = omp_get_thread_num(); worker < workers) {
            const auto clock = worker == 0 ? wall_seconds : thread_seconds;
            const double began = clock();
            work(worker);
            worked[worker] = clock() - began;
        }
        const double end = wall_seconds();
        const double helped = *std::max_element(worked.begin() + 1, worked.end());
        team.record(size, helped, end - start - worked[0], end);
    }
    if (failure) std::rethrow_exception(failure);
    return next;
}
#endif

LOWDIM_DEFINE void run_tasks(const Context& context, Index count, [[maybe_unused]] int workers,
                             const std::function<void(Index, int)>& task) {
    Index next = 0;
#ifdef _OPENMP
    while (workers > 1 && next < count) next = run_on_team(context, next, count, workers, task);
#endif
    for (; next < count; ++next) {
        context.poll(double(next) / double(count));
        task(next, 0);
    }
}

}  // namespace lowdim::detail
