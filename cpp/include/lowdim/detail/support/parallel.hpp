// The one parallel loop. Callers cut their work by its size alone and add partial results in task
// order, so that the bits of an answer do not depend on the number of threads.
#pragma once

#include <functional>
#include <vector>

#include "lowdim/context.hpp"
#include "lowdim/detail/support/linkage.hpp"
#include "lowdim/detail/support/numbers.hpp"

namespace lowdim::detail {

/// The context for work inside a parallel task.
inline Context serial() { return {.threads = 1}; }

/// Runs `task(index, worker)` for each index. Worker 0 is the calling thread, and alone reports.
void run_tasks(const Context& context, Index count, int workers,
               const std::function<void(Index, int)>& task);

inline int worker_count(const Context& context, Index tasks) {
    return tasks < 2 ? 1 : int(std::min<Index>(tasks, context.thread_count()));
}

/// Runs `task(i)` for i in [0, count). Tasks should be short: cancelling waits for running ones.
template <class Task>
void parallel_for(const Context& context, Index count, Task&& task) {
    run_tasks(context, count, worker_count(context, count), [&](Index i, int) { task(i); });
}

/// One default-constructed `Scratch` per thread, which can serve several loops.
template <class Scratch>
class PerThread {
public:
    /// Runs `task(i, scratch)` for i in [0, count).
    template <class Task>
    void run(const Context& context, Index count, Task&& task) {
        const int workers = worker_count(context, count);
        if (std::ssize(slots_) < workers) slots_ = std::vector<Slot>(workers);
        run_tasks(context, count, workers,
                  [&](Index i, int worker) { task(i, slots_[worker].scratch); });
    }

private:
    struct alignas(64) Slot {
        Scratch scratch;
    };
    std::vector<Slot> slots_;
};

/// Runs `task(i, scratch)`, with a `Scratch` per thread for this loop alone.
template <class Scratch, class Task>
void parallel_for(const Context& context, Index count, Task&& task) {
    PerThread<Scratch>().run(context, count, task);
}

/// Runs `task(range)` over [0, n) in pieces of `grain`.
template <class Task>
void parallel_ranges(const Context& context, Index n, Index grain, Task&& task) {
    parallel_for(context, ceil_div(n, grain), [&](Index i) { task(piece(i, grain, n)); });
}

/// Runs `task(range, scratch)` over [0, n) in pieces of `grain`.
template <class Scratch, class Task>
void parallel_ranges(const Context& context, Index n, Index grain, Task&& task) {
    parallel_for<Scratch>(context, ceil_div(n, grain),
                          [&](Index i, Scratch& scratch) { task(piece(i, grain, n), scratch); });
}

/// The sum of `term(range)` over [0, n) in pieces of `grain`, added in order.
template <class Term>
double parallel_sum(const Context& context, Index n, Index grain, Term&& term) {
    std::vector<double> parts(ceil_div(n, grain));
    parallel_for(context, std::ssize(parts), [&](Index i) { parts[i] = term(piece(i, grain, n)); });
    return std::accumulate(parts.begin(), parts.end(), 0.0);
}

/// How many items of `cost` operations each make a task that is worth a thread.
inline Index grain_for(Index cost) {
    // Some tens of microseconds, against about one for handing a task out.
    constexpr Index operations_per_task = 65536;
    return std::max<Index>(1, operations_per_task / std::max<Index>(1, cost));
}

/// The same for items whose cost is known only by their kind.
inline constexpr Index long_rows_per_task = 16;     ///< Each passes over a row of an n x n matrix.
inline constexpr Index problems_per_task = 64;      ///< Each solves a small problem of its own.
inline constexpr Index lists_per_task = 256;        ///< Each walks a list of neighbours.
inline constexpr Index block_rows_per_task = 2048;  ///< Each is a row of a block of vectors.
inline constexpr Index points_per_task = 4096;      ///< Each moves a few numbers.

/// A loop with a result per task makes at most this many, enough to share among 64 threads.
inline constexpr Index most_partial_results = 256;

/// For serial loops of short steps: polls often enough for Ctrl-C, and too seldom to cost time.
inline void poll_now_and_then(const Context& context, Index step) {
    constexpr Index steps_per_poll = 256;
    if (step % steps_per_poll == 0) context.poll();
}

}  // namespace lowdim::detail
