// What one call may use, and whom it tells how far it has come.
#pragma once

#include <algorithm>
#include <string_view>

#include "lowdim/errors.hpp"
#include "lowdim/types.hpp"

#ifdef _OPENMP
#include <omp.h>
#endif

namespace lowdim {

/// How far a call has come.
struct Progress {
    /// The stage under way, such as "neighbors" or "eigenvectors". A string literal.
    std::string_view phase = {};
    /// The finished share of the phase, from 0 to 1; negative where its length is unknown.
    double fraction = -1;
};

/// The threads that OpenMP offers the calling thread; 1 in a build without OpenMP.
inline int default_threads() {
#ifdef _OPENMP
    return std::min(omp_get_max_threads(), omp_get_num_procs());
#else
    return 1;
#endif
}

/// The optional last argument of every long function. It never changes the result.
struct Context {
    /// Threads to use; 0 takes `default_threads()`.
    int threads = 0;
    /// Called on the calling thread, often thousands of times a second, so keep it cheap.
    /// Return false to stop the call with `Cancelled`. An exception passes through to the caller.
    Callback<bool(const Progress&)> progress = {};

    /// Called on the calling thread with a sentence on a result that may not be what was wanted.
    Callback<void(std::string_view)> warning = {};

    /// Kept by the core as it goes: the current position, and whether loops advance it.
    Progress position = {};
    bool follows_loops = false;

    int thread_count() const { return threads > 0 ? threads : default_threads(); }

    /// A point where the call can be cancelled, `fraction` of the way through the innermost loop.
    void poll(double fraction = 0) const {
        if (progress && !progress({position.phase, follows_loops ? fraction : position.fraction}))
            throw Cancelled();
    }
    void warn(std::string_view sentence) const {
        if (warning) warning(sentence);
    }
    /// The context for a new phase.
    Context phase(std::string_view name) const { return announced({name, -1}); }
    /// The context for a step that starts `fraction` of the way through the phase.
    Context at(double fraction) const { return announced({position.phase, fraction}); }
    /// The context for the one parallel loop that takes most of the phase.
    Context main_loop() const { return {threads, progress, warning, position, true}; }
    Context single_threaded() const { return {1, progress, warning, position, follows_loops}; }

private:
    Context announced(Progress where) const {
        Context next{threads, progress, warning, where, false};
        next.poll();
        return next;
    }
};

}  // namespace lowdim
