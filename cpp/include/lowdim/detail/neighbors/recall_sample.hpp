// The true neighbours of a few rows, against which a way of searching is judged.
#pragma once

#include "lowdim/detail/axes/rounding.hpp"
#include "lowdim/detail/neighbors/settled_search.hpp"

namespace lowdim::detail {

/// Who is searched for: the graph's own vertices, or rows that it has not seen.
enum class Seeker { vertex, query };

class RecallSample {
public:
    /// Enough to measure a recall near 0.99 to within about 0.003.
    static constexpr Index size = 192;

    /// Finds how far the `others`-th nearest other vertex of each is.
    RecallSample(SketchedRows space, Index others, const Context& context)
        : others_(others), rows_(size), radii_(size) {
        const std::vector<Index> vertices = sample_indices(space.sketch.size(), size, 0);
        // They share each run of codes while it is in the cache.
        constexpr Index group = 3;
        constexpr Index run = 128;
        parallel_ranges(context, size, group, [&](Range some) {
            Probe probes[group];
            Collector found[group];
            for (Index s = 0; s < some.size(); ++s) {
                probes[s].aim_at(space, Id(vertices[some.begin + s]));
                found[s].reset({.k = others + 1});
            }
            Id listed[run];
            for (Index r = 0; r < ceil_div(space.sketch.size(), run); ++r) {
                const Range part = piece(r, run, space.sketch.size());
                std::iota(listed, listed + part.size(), Id(part.begin));
                for (Index s = 0; s < some.size(); ++s)
                    offer_exactly<run>(probes[s], std::span(listed, part.size()), found[s]);
            }
            for (Index s = 0; s < some.size(); ++s) {
                rows_[some.begin + s] = space.sketch.row(Id(vertices[some.begin + s]));
                radii_[some.begin + s] = found[s].result().back().distance;
            }
        });
    }

    /// The share of the pairs that are too close for the exact search to rule out by its blocks.
    /// The `space` is the sample's own.
    double close_share(SketchedRows space) const {
        // The neighbours' distance, and the radii of two blocks.
        constexpr double reach = square(3.0);
        constexpr Index partners = 64;
        Probe probe;
        Random random;
        Index close = 0;
        for (Index s = 0; s < size; ++s) {
            Id others[partners];
            double distances[partners];
            for (Id& other : others) other = Id(random.uniform() * double(space.sketch.size()));
            probe.aim_at(space, space.images, rows_[s]);
            probe.estimate(others, distances);
            for (const double distance : distances) close += distance <= reach * radii_[s];
        }
        return double(close) / double(size * partners);
    }

    struct Outcome {
        double recall;
        double standard_error;
        double work;  ///< Estimated distances per row.
    };

    Outcome try_search(const SearchGraph& graph, const RowImages& training, Seeker seeker,
                       Index breadth, const Context& context) const {
        // Distances are compared, since any of several tied rows will do. Unit rows that are equal
        // but for their rounding tie too.
        constexpr double tie = 1e-12;
        const double rounding = training.maps.empty() ? 0 : square(arithmetic_error);
        const bool has_itself = seeker == Seeker::vertex;
        Eigen::ArrayXd hits(size), work(size);
        parallel_for<SettledSearch>(context, size, [&](Index s, SettledSearch& search) {
            const Id vertex = graph.vertices[rows_[s]];
            const std::vector<Candidate>& found =
                has_itself ? search.for_vertex(graph, training, vertex, others_ + 1, breadth)
                           : search.for_query(graph, training, training, rows_[s], others_, breadth,
                                              vertex);
            const double limit = radii_[s] * (1 + tie) + rounding;
            const auto is_true = [limit](Candidate candidate) {
                return candidate.distance <= limit;
            };
            hits[s] = double(std::ranges::count_if(found, is_true) - has_itself);
            work[s] = double(search.work());
        });
        const Eigen::ArrayXd shares = hits / double(others_);
        const double variance = (shares - shares.mean()).square().sum() / double(size - 1);
        return {shares.mean(), std::sqrt(variance / double(size)), work.mean()};
    }

private:
    /// Measures the vertices that their estimates cannot rule out.
    template <Index Most>
    static void offer_exactly(Probe& probe, std::span<const Id> vertices, Collector& found) {
        double distances[Most];
        probe.estimate(vertices, distances);
        const double limit = found.worst().distance / Probe::least_share();
        Id open[Most];
        Index count = 0;
        for (std::size_t i = 0; i < vertices.size(); ++i) {
            open[count] = vertices[i];
            count += distances[i] <= limit;
        }
        if (count == 0) return;
        probe.measure(std::span(open, count), distances);
        for (Index i = 0; i < count; ++i) found.offer({distances[i], open[i]});
    }

    Index others_;
    std::vector<Id> rows_;
    std::vector<double> radii_;  // squared
};

}  // namespace lowdim::detail
