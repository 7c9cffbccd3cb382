// Shortest paths from many sources at once. Each vertex holds one distance per source in a few
// vectors; nearby sources reach most vertices in the same order, so a few sweeps settle them all.
#pragma once

#include "lowdim/detail/graph/dijkstra.hpp"
#include "lowdim/detail/graph/graph.hpp"

namespace lowdim::detail {

class LabelSweep {
public:
    static constexpr Index width = 16;

    /// The distances of a vertex, one per source.
    double* labels(Index vertex) const { return labels_.data() + vertex * width; }

    /// Starts a search in which the caller fills in the final labels of the first `known` vertices.
    void reset(SparseView graph, Index known = 0) {
        graph_ = graph;
        known_ = known;
        labels_.reserve(graph.rows * width);
        std::fill(labels(known), labels(graph.rows), infinity);
        seeds_.clear();
    }

    /// Lets source `lane` enter the graph at `vertex`, having come `distance` already.
    void seed(Index lane, Id vertex, double distance) {
        labels(vertex)[lane] = std::min(labels(vertex)[lane], distance);
        seeds_.push_back({lane, vertex, distance});
    }

    /// Settles all the labels.
    void run(bool by_dijkstra) {
        if (by_dijkstra) return dijkstra();
        sweep();
    }

    /// Label correction in breadth-first order. While most labels fall, each vertex pulls from its
    /// neighbours. After that only those that fell push to theirs, until nothing changes.
    void sweep() {
        dirty_.assign(graph_.rows, false);
        order_.clear();
        for (const Seed& s : seeds_)
            if (!std::exchange(dirty_[s.vertex], true)) order_.push_back(s.vertex);
        const Index seeded = std::ssize(order_);
        order_.resize(graph_.rows + 1);
        order_.resize(breadth_first(graph_, order_, 0, seeded, dirty_));
        std::erase_if(order_, [&](Id v) { return v < known_; });
        // A push costs about two pulls.
        constexpr double most_pushing = 0.5;
        // By this many visits per vertex, Dijkstra's algorithm would have been faster. Passing over
        // a settled vertex costs a small part of a visit.
        constexpr Index most_visits = 48;
        constexpr Index skips_per_visit = 32;
        // Graphs whose hop counts say little about their distances could need n sweeps.
        const Index count = std::ssize(order_);
        Index work = 0;
        for (Index fell = count; double(fell) > most_pushing * double(count); work += count) {
            if (work > most_visits * count) return dijkstra();
            fell = 0;
            for (const Id v : order_) fell += dirty_[v] = pull(v);
        }
        for (bool changed = true; changed; work += count / skips_per_visit) {
            if (work > most_visits * count) return dijkstra();
            changed = false;
            for (const Id v : order_)
                if (dirty_[v]) {
                    ++work;
                    changed |= push(v);
                }
        }
    }

    /// The same labels by Dijkstra's algorithm, one source after another.
    void dijkstra() {
        const double step = Dijkstra::step_for(graph_);
        for (Index lane = 0; lane < width; ++lane) {
            std::vector<Dijkstra::Seed> own;
            for (const Seed& s : seeds_)
                if (s.lane == lane) own.push_back({s.distance, s.vertex});
            if (own.empty()) continue;
            const std::vector<double>& distances = single_.run(graph_, own, step);
            for (Index v = known_; v < graph_.rows; ++v) labels(v)[lane] = distances[v];
        }
    }

private:
    struct Seed {
        Index lane;
        Id vertex;
        double distance;
    };

    /// Lowers a vertex's labels by its neighbours'. Returns whether any fell.
    LOWDIM_INLINE bool pull(Id v) {
        constexpr int lanes = Doubles::size;
        constexpr int vectors = width / lanes;
        double* const own = labels(v);
        const Id* const neighbors = graph_.indices;
        const Index first = graph_.starts[v];
        const Index last = graph_.starts[v + 1];
        Doubles best[vectors];
        LOWDIM_UNROLL for (int i = 0; i < vectors; ++i) best[i] = Doubles::load(own + i * lanes);
        for (Index e = first; e < last; ++e) {
            const double* const other = labels(neighbors[e]);
            const Doubles length = graph_.values[e];
            LOWDIM_UNROLL for (int i = 0; i < vectors; ++i) {
                best[i] = min(best[i], Doubles::load(other + i * lanes) + length);
            }
        }
        Doubles fell = 0.0;
        LOWDIM_UNROLL for (int i = 0; i < vectors; ++i) {
            fell = fell | (best[i] < Doubles::load(own + i * lanes));
            best[i].store(own + i * lanes);
        }
        return fell.any();
    }

    /// Lowers the neighbours' labels by a vertex's, and marks those that fell. Returns whether any
    /// did.
    LOWDIM_INLINE bool push(Id v) {
        constexpr int lanes = Doubles::size;
        constexpr int vectors = width / lanes;
        char* const dirty = dirty_.data();
        double* const all = labels(0);
        const SparseView graph = graph_;
        Doubles own[vectors];
        LOWDIM_UNROLL for (int i = 0; i < vectors; ++i) {
            own[i] = Doubles::load(labels(v) + i * lanes);
        }
        dirty[v] = false;
        bool any = false;
        for (Index e = graph.starts[v], last = graph.starts[v + 1]; e < last; ++e) {
            double* const other = all + graph.indices[e] * width;
            const Doubles length = graph.values[e];
            Doubles fell = 0.0;
            LOWDIM_UNROLL for (int i = 0; i < vectors; ++i) {
                const Doubles before = Doubles::load(other + i * lanes);
                fell = fell | (own[i] + length < before);
                min(before, own[i] + length).store(other + i * lanes);
            }
            dirty[graph.indices[e]] |= fell.any();
            any |= fell.any();
        }
        return any;
    }

    SparseView graph_;
    Index known_ = 0;
    Buffer<double> labels_;
    std::vector<Seed> seeds_;
    std::vector<Id> order_;
    std::vector<char> dirty_;
    Dijkstra single_;
};

}  // namespace lowdim::detail
