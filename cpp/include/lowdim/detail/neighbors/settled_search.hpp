// A row's walk, widened until its own result is settled. Most rows need no widening, so those that
// do can have far more than their share of the time.
#pragma once

#include "lowdim/detail/neighbors/search_graph.hpp"

namespace lowdim::detail {

class SettledSearch {
public:
    /// The `k` nearest rows, among them its own, of a vertex of the graph. The walk keeps at least
    /// `breadth` candidates.
    std::vector<Candidate>& for_vertex(const SearchGraph& graph, const RowImages& training,
                                       Id vertex, Index k, Index breadth) {
        const Links& links = graph.links;
        walk_.begin(graph.sketch, effort_for(breadth));
        walk_.probe.aim_at({graph.sketch, training}, vertex);
        walk_.visit({&vertex, 1});
        walk_.visit(links.close_to(vertex));
        const Standing listed = standing(shortest_list);
        walk_.follow(links);
        // The links came from a walk too, so they show what a second attempt has gained.
        constexpr Index most_gained = shortest_list / 4;
        settle(graph, k, breadth,
               breadth < widened_breadths[0] && gained_since(listed) > most_gained);
        // Rounding may have left the row a little way from itself.
        const Id own = graph.sketch.row(vertex);
        std::erase_if(found_, [own](Candidate candidate) { return candidate.id == own; });
        const Candidate itself{0, own};
        found_.insert(std::lower_bound(found_.begin(), found_.end(), itself), itself);
        found_.resize(k);
        return found_;
    }

    /// The same for a row of the `queries`. A `hidden` vertex is passed over.
    std::vector<Candidate>& for_query(const SearchGraph& graph, const RowImages& training,
                                      const RowImages& queries, Index row, Index k, Index breadth,
                                      Id hidden = -1) {
        walk_.begin(graph.sketch, effort_for(breadth));
        walk_.probe.aim_at({graph.sketch, training}, queries, row);
        if (hidden >= 0) walk_.mark(hidden);
        for (const auto& partition : graph.partitions)
            walk_.visit(partition->leaf(partition->leaf_of(walk_.probe)));
        walk_.follow(graph.links);
        settle(graph, k, breadth, false);
        return found_;
    }

    /// The time that the last search took, in estimates.
    Index work() const { return walk_.work(); }

private:
    /// Each widening at least doubles the candidates, and makes them at least this many.
    static constexpr Index widened_breadths[] = {4 * shortest_list, 16 * shortest_list};

    static Effort effort_for(Index breadth) {
        // Beyond the codes' errors. From 1 to this, the share that is missed halves.
        constexpr double reach = 1.04;
        constexpr Index most_per_kept = 4;
        return {breadth, reach, most_per_kept * breadth};
    }

    /// The distance of some rank, and how many candidates are strictly nearer.
    struct Standing {
        double distance;
        Index nearer;
    };

    Index count_nearer(double distance) const {
        Index count = 0;
        while (count < walk_.pool.size() && walk_.pool.distance(count) < distance) ++count;
        return count;
    }
    Standing standing(Index rank) const {
        const double distance = walk_.pool.distance(std::min(rank, walk_.pool.size()) - 1);
        return {distance, count_nearer(distance)};
    }
    Index gained_since(Standing before) const {
        return count_nearer(before.distance) - before.nearer;
    }

    /// Whether most of its neighbours have their own neighbours much nearer. Those of such a row
    /// can lie far apart, with few links between them.
    bool is_outlier(const Links& links) const {
        constexpr double sparser = 1.8;
        const double own_radius = walk_.pool.distance(shortest_list - 1);
        Index denser = 0;
        for (Index i = 0; i < shortest_list; ++i)
            denser += own_radius > sparser * widened(links.radius[walk_.pool.vertex(i)]);
        return 2 * denser > shortest_list;
    }

    void settle(const SearchGraph& graph, Index k, Index breadth, bool has_gained) {
        // All that can be reached from here may be too few.
        for (Id v = 0; walk_.pool.size() < breadth && v < graph.sketch.size(); ++v) {
            walk_.visit({&v, 1});
            walk_.follow(graph.links);
        }
        // So many rows about as far as the last one kept mean that distances are a poor guide.
        const bool is_crowded = walk_.pool.size() > 2 * breadth;
        bool is_open = has_gained || is_crowded || is_outlier(graph.links);
        for (const Index least : widened_breadths) {
            if (!is_open) break;
            const Standing before = standing(k);
            breadth = std::max(2 * breadth, least);
            walk_.widen(effort_for(breadth));
            walk_.follow(graph.links);
            is_open = gained_since(before) > k / (2 * shortest_list);
        }
        walk_.measure_nearest(k, found_);
    }

    GraphWalk walk_;
    std::vector<Candidate> found_;
};

}  // namespace lowdim::detail
