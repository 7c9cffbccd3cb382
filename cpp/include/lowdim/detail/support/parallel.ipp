// The definitions for parallel.hpp.
#pragma once

#include <atomic>
#include <exception>

#include "lowdim/detail/support/parallel.hpp"

namespace lowdim::detail {

LOWDIM_DEFINE void run_tasks(const Context& context, Index count, [[maybe_unused]] int workers,
                             const std::function<void(Index, int)>& task) {
#ifdef _OPENMP
    if (workers > 1) {
        std::atomic<Index> next = 0;
        std::atomic<bool> failed = false;
        std::exception_ptr failure;
        // Always the whole team: libgomp ends and starts threads when the team's size changes.
#pragma omp parallel num_threads(context.thread_count())
        {
            const int worker = omp_get_thread_num();
            try {
                for (Index i = 0; worker < workers && !failed && (i = next++) < count;) {
                    if (worker == 0) context.poll(double(i) / double(count));
                    task(i, worker);
                }
            } catch (...) {
                if (!failed.exchange(true)) failure = std::current_exception();
            }
        }
        if (failure) std::rethrow_exception(failure);
        return;
    }
#endif
    for (Index i = 0; i < count; ++i) {
        context.poll(double(i) / double(count));
        task(i, 0);
    }
}

}  // namespace lowdim::detail
