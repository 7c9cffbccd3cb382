// What a neighbour search is asked and returns, and the selection of one row's nearest.
#pragma once

#include <functional>

#include "lowdim/detail/support/simd.hpp"
#include "lowdim/neighbors.hpp"

namespace lowdim::detail {

struct Candidate {
    double distance;
    Id id;

    friend bool operator<(Candidate a, Candidate b) {
        return a.distance < b.distance || (a.distance == b.distance && a.id < b.id);
    }
};

inline Neighbors room_for_neighbors(Index rows, Index k) {
    return {uninitialized<Matrix<Id>>(rows, k), uninitialized<Rows>(rows, k)};
}

inline void set_neighbors(Neighbors& all, Index row, const std::vector<Candidate>& found) {
    for (Index c = 0; c < all.indices.cols(); ++c) {
        all.indices(row, c) = found[c].id;
        all.distances(row, c) = found[c].distance;
    }
}

/// The rows to search among, and the rows to search for.
struct Search {
    const NeighborIndex& index;
    /// Null to search for the training rows themselves. A row is then never its own neighbour,
    /// but its duplicates are.
    const Data* queries = nullptr;

    const Data& training() const { return index.rows(); }
    const Metric& metric() const { return index.metric(); }
    bool is_self() const { return !queries; }
    const Data& sought() const { return queries ? *queries : training(); }
};

/// The k best candidates offered so far, in order. Insertion beats a heap at usual values of k.
class NearestSet {
public:
    void reset(Index k) { best_.assign(k, {infinity, std::numeric_limits<Id>::max()}); }
    /// What a candidate has to beat.
    Candidate worst() const { return best_.back(); }

    void offer(Candidate candidate) {
        if (!(candidate < worst())) return;
        auto place = best_.end() - 1;
        for (; place != best_.begin() && candidate < place[-1]; --place) *place = place[-1];
        *place = candidate;
    }
    const std::vector<Candidate>& result() const { return best_; }

private:
    std::vector<Candidate> best_;
};

/// Moves the `k` best of `candidates` to their front, in order.
inline void sort_nearest(std::vector<Candidate>& candidates, Index k) {
    const auto kept = candidates.begin() + std::min<Index>(k, std::ssize(candidates));
    if (std::ssize(candidates) > 2 * k) {
        std::nth_element(candidates.begin(), kept, candidates.end());
        std::sort(candidates.begin(), kept);
    } else {
        std::sort(candidates.begin(), candidates.end());
    }
    candidates.erase(kept, candidates.end());
}

/// Collects the candidates within a neighbourhood, thinning them out whenever they pile up.
class Collector {
public:
    void reset(Neighborhood wanted) {
        k_ = wanted.k;
        sorted_ = wanted.sorted;
        worst_ = {wanted.radius, std::numeric_limits<Id>::max()};
        found_.clear();
    }
    Candidate worst() const { return worst_; }
    LOWDIM_INLINE void offer(Candidate candidate) {
        if (!(candidate < worst_)) return;
        found_.push_back(candidate);
        if (std::ssize(found_) > 2 * k_) thin_out();
    }
    const std::vector<Candidate>& result() {
        if (sorted_ || std::ssize(found_) > k_) sort_nearest(found_, k_);
        return found_;
    }

private:
    void thin_out() {
        std::nth_element(found_.begin(), found_.begin() + k_ - 1, found_.end());
        found_.resize(k_);
        worst_ = found_.back();
    }

    Index k_ = 0;
    bool sorted_ = true;
    Candidate worst_ = {};
    std::vector<Candidate> found_;
};

/// Receives each sought row's neighbours, in order, from any thread.
using NeighborSink = std::function<void(Index row, const std::vector<Candidate>&)>;

/// A sink for values that rise with the distance. It passes on those that `convert` keeps in reach.
template <class Convert>
NeighborSink converting(const NeighborSink& sink, double radius, Convert convert) {
    return [&sink, radius, convert](Index row, std::vector<Candidate> found) {
        for (Candidate& candidate : found) candidate.distance = convert(candidate.distance);
        while (!found.empty() && found.back().distance > radius) found.pop_back();
        sink(row, found);
    };
}

}  // namespace lowdim::detail
