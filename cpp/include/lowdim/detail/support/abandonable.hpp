// Work that cannot be cancelled, only left behind.
#pragma once

#include <chrono>
#include <future>
#include <thread>

#include "lowdim/context.hpp"

namespace lowdim::detail {

/// Runs a routine of Eigen's, which cannot poll, on a thread of its own and on that thread alone.
/// A cancelled call leaves it to finish unseen, so `work` must own all that it touches.
template <class Work>
auto abandonable([[maybe_unused]] const Context& context, Work work) {
#ifdef _OPENMP
    std::packaged_task<decltype(work())()> task([work = std::move(work)] {
        omp_set_num_threads(1);
        return work();
    });
    auto result = task.get_future();
    std::thread(std::move(task)).detach();
    constexpr std::chrono::milliseconds between_polls(20);
    while (result.wait_for(between_polls) != std::future_status::ready) context.poll();
    return result.get();
#else
    return work();
#endif
}

}  // namespace lowdim::detail
