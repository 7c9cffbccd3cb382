// One row's search through the neighbours of its neighbours. It reads a graph that does not change
// meanwhile, so its result depends on no other row's, and on no thread.
#pragma once

#include "lowdim/detail/neighbors/nearest.hpp"
#include "lowdim/detail/neighbors/probe.hpp"

namespace lowdim::detail {

/// Each row has a vertex's links. Short rows are filled up with the vertex itself, which a walk has
/// met by then.
struct Links {
    Matrix<Id> close;
    /// To random vertices at several scales. They lead out of a clump whose members list only
    /// each other.
    Matrix<Id> distant;
    /// The squared distance within which each vertex has its nearest few.
    std::vector<ShortDouble> radius;

    std::span<const Id> close_to(Id v) const { return {&close(v, 0), std::size_t(close.cols())}; }
};

class GraphWalk {
public:
    Probe probe;
    CandidatePool pool;

    /// The probe is aimed by the caller.
    void begin(const RowSketch& sketch, Effort effort) {
        sketch_ = &sketch;
        pool.reset(effort);
        met_count_ = 0;
        offered_ = 0;
        stamp_ = Mark(std::uint8_t(int(stamp_) + 1));
        if (marks_.empty() || stamp_ == Mark()) {
            marks_.assign(sketch.size(), Mark());
            stamp_ = Mark(1);
        }
    }

    /// The time that this walk has taken, in estimates.
    Index work() const {
        constexpr Index estimates_per_measure = 2;
        return met_count_ + estimates_per_measure * probe.blurred_count();
    }

    /// Marks a vertex as met, without offering it. Returns whether it was new.
    bool mark(Id vertex) { return std::exchange(marks_[vertex], stamp_) != stamp_; }

    /// Offers a vertex whose distance is known. `widen` forgets it.
    LOWDIM_INLINE void adopt(ShortDouble squared, Id vertex) {
        if (mark(vertex)) pool.offer(squared, vertex);
    }

    /// Offers those of some vertices that are new. None of them may stand twice.
    void visit(std::span<const Id> vertices) {
        list_new(vertices);
        offer_from(estimate_listed());
    }

    /// Follows the links of each candidate, nearest first, until none within reach is left.
    void follow(const Links& links) {
        // The fetches of several vertices' links and codes overlap.
        constexpr int at_once = 3;
        // A search this many times wider than a vertex's radius is outside its clump.
        constexpr double outside = square(2.0);
        for (;;) {
            int count = 0;
            for (Id v = 0; count < at_once && (v = pool.take()) >= 0; ++count) {
                list_new(links.close_to(v));
                if (pool.limit() > outside * widened(links.radius[v]))
                    for (const Id other : links.distant.row(v)) list_new({&other, 1});
            }
            if (count == 0) return;
            for (const Id v : offer_from(estimate_listed())) prefetch_lines<3>(&links.close(v, 0));
        }
    }

    /// Starts over with more effort, from all the vertices that it has met.
    void widen(Effort effort) {
        pool.reset(effort);
        for (Index i = 0; i < met_count_; ++i) {
            if (distances_[i] > pool.limit()) continue;
            pool.offer(shortened(distances_[i]), met_[i]);
            pool.trim();
        }
    }

    /// Measures the candidates that may be among the `k` nearest, and leaves those in `found`.
    void measure_nearest(Index k, std::vector<Candidate>& found) {
        // The codes' errors point in random directions, so little of them lies along a difference.
        const double kth = pool.distance(std::min(k, pool.size()) - 1);
        const double limit = square(std::sqrt(kth) + probe.error());
        Index count = 0;
        for (; count < pool.size() && (count < k || pool.distance(count) <= limit); ++count)
            accepted_[count] = pool.vertex(count);
        probe.measure(std::span(accepted_).first(count), distances_.data());
        found.resize(count);
        for (Index i = 0; i < count; ++i) found[i] = {distances_[i], sketch_->row(accepted_[i])};
        sort_nearest(found, k);
    }

private:
    /// A byte, so that the marks stay in the cache; and no `char`, which could alias anything.
    enum class Mark : std::uint8_t {};

    LOWDIM_INLINE void list_new(std::span<const Id> vertices) {
        if (const Index room = met_count_ + std::ssize(vertices); room > std::ssize(met_)) {
            met_.resize(2 * room);
            distances_.resize(2 * room);
            accepted_.resize(2 * room);
        }
        Mark* const marks = marks_.data();
        const Mark stamp = stamp_;
        Id* const listed = met_.data() + met_count_;
        Index count = 0;
        for (const Id v : vertices) {
            listed[count] = v;
            count += marks[v] != stamp;
        }
        // Marking in the same loop would make each load wait for the stores before it.
        for (const Id v : std::span(listed, count)) marks[v] = stamp;
        met_count_ += count;
    }

    /// Returns where the newly estimated ones begin.
    Index estimate_listed() {
        const Index first = std::exchange(offered_, met_count_);
        const auto vertices = std::span(met_).subspan(first, met_count_ - first);
        probe.estimate(vertices, distances_.data() + first);
        return first;
    }

    /// Returns those that were within the limit.
    std::span<const Id> offer_from(Index first) {
        // Most are not, and a branch for each would often be mispredicted.
        const double limit = pool.limit();
        Id* const accepted = accepted_.data();
        Index count = 0;
        for (Index i = first; i < met_count_; ++i) {
            accepted[count] = Id(i);
            count += distances_[i] <= limit;
        }
        for (Id& i : std::span(accepted, count)) {
            pool.offer(shortened(distances_[i]), met_[i]);
            i = met_[i];
        }
        pool.trim();
        return {accepted, std::size_t(count)};
    }

    const RowSketch* sketch_ = nullptr;
    std::vector<Mark> marks_;
    Mark stamp_ = {};
    std::vector<Id> met_, accepted_;
    std::vector<double> distances_;  // of those met
    Index met_count_ = 0;
    Index offered_ = 0;
};

}  // namespace lowdim::detail
