// A few vertices whose removal leaves two sides of a graph with no link between them.
#pragma once

#include "lowdim/detail/sparse/hop_coordinates.hpp"

namespace lowdim::detail {

/// The part of a graph that has a range of the places in an order. Its vertices count from 0.
struct Subgraph {
    SparseView graph;
    const Id* order;
    const Id* place;
    Range places;

    Index size() const { return places.size(); }
    Id vertex(Index v) const { return order[places.begin + v]; }
    /// The number of a vertex of the whole graph, or `size()` if it is outside.
    Id number_of(Id vertex) const {
        return Id(std::min(std::size_t(place[vertex] - places.begin), std::size_t(size())));
    }
};

class Separator {
public:
    enum Side : char { left, right, between, outside };
    using Keyed = std::pair<float, Id>;

    /// The smallest separator among the ends of the links from the half with the lower `keys` to
    /// the other half.
    Separator(const Subgraph& part, std::vector<Keyed> keys, const Context& context)
        : part_(part), context_(context), sides_(part.size() + 1, outside), links_(part.size()) {
        const Index n = part.size();
        std::ranges::nth_element(keys, keys.begin() + n / 2);
        for (Index i = 0; i < n; ++i) sides_[keys[i].second] = i < n / 2 ? left : right;
        std::vector<char> is_border(n, false);
        parallel_ranges(context, n, lists_per_task, [&](Range some) {
            for (Index v = some.begin; v < some.end; ++v) {
                if (v + rows_ahead < n && sides_[v + rows_ahead] == left)
                    prefetch_columns(part.graph, part.vertex(v + rows_ahead));
                is_border[v] = sides_[v] == left && touches_right(v);
            }
        });
        for (Id v = 0; v < n; ++v)
            if (is_border[v]) {
                sides_[v] = between;
                members_.push_back(v);
            }
        counts_[left] = n / 2 - std::ssize(members_);
        counts_[right] = n - n / 2;
        shift_towards(right, 0);
    }

    /// Lets some members join the other side, in exchange for their fewer neighbours on `side`
    /// (Ashcraft and Liu). The best such set is what alternating paths reach from the members that
    /// a maximum matching leaves single. `side` keeps at least `least_count` vertices.
    void shift_towards(Side side, Index least_count) {
        list_links_to(side);
        while (grow_matching()) context_.poll();
        if (counts_[side] - std::ssize(reached_) < least_count) return;
        const Side other = side == left ? right : left;
        for (const Id v : queue_) sides_[v] = other;
        for (const Id u : reached_) sides_[u] = between;
        counts_[other] += std::ssize(queue_);
        counts_[side] -= std::ssize(reached_);
        std::erase_if(members_, [&](Id v) { return sides_[v] != between; });
        members_.insert(members_.end(), reached_.begin(), reached_.end());
    }

    Side side_of(Index v) const { return sides_[v]; }
    Index size() const { return std::ssize(members_); }
    Index count(Side side) const { return counts_[side]; }

private:
    /// What the matching knows of a vertex.
    struct Link {
        Id mate;
        Id search = 0;    ///< The last search that reached it.
        Id origin = 0;    ///< For a member, where its path began; else the member before it.
        Index first = 0;  ///< A member's entries of `across_`.
        Index last = 0;
    };

    bool touches_right(Index v) const {
        bool touches = false;
        for (const Id u : part_.graph.columns(part_.vertex(v)))
            touches |= sides_[part_.number_of(u)] == right;
        return touches;
    }

    void list_links_to(Side side) {
        Index room = 0;
        for (const Id v : members_) {
            links_[v] = {.mate = -1, .first = room, .last = room};
            room += part_.graph.entries(part_.vertex(v));
        }
        Id* const across = across_.reserve(room);
        parallel_ranges(context_, std::ssize(members_), problems_per_task, [&](Range some) {
            for (const Id v : std::span(members_).subspan(some.begin, some.size())) {
                Index last = links_[v].first;
                for (const Id u : part_.graph.columns(part_.vertex(v))) {
                    across[last] = part_.number_of(u);
                    last += sides_[across[last]] == side;
                }
                links_[v].last = last;
            }
        });
        for (const Id v : members_)
            for (Index e = links_[v].first; e < links_[v].last; ++e)
                links_[across[e]] = {.mate = -1};
    }

    /// One search from all the single members at once. Each takes the first path that it finds to a
    /// single vertex. If none does, `queue_` and `reached_` hold all that they can reach.
    bool grow_matching() {
        ++search_;
        queue_.clear();
        reached_.clear();
        for (const Id v : members_) {
            links_[v].origin = v;
            if (links_[v].mate < 0) queue_.push_back(v);
        }
        bool grew = false;
        for (std::size_t head = 0; head < queue_.size(); ++head) {
            const Id v = queue_[head];
            const Id origin = links_[v].origin;
            for (Index e = links_[v].first; e < links_[v].last && links_[origin].mate < 0; ++e) {
                const Id u = across_[e];
                if (std::exchange(links_[u].search, search_) == search_) continue;
                links_[u].origin = v;
                reached_.push_back(u);
                if (const Id mate = links_[u].mate; mate >= 0) {
                    links_[mate].origin = origin;
                    queue_.push_back(mate);
                } else {
                    flip_path_to(u);
                    grew = true;
                }
            }
        }
        return grew;
    }

    void flip_path_to(Id u) {
        while (u >= 0) {
            const Id v = links_[u].origin;
            links_[u].mate = v;
            u = std::exchange(links_[v].mate, u);
        }
    }

    Subgraph part_;
    const Context& context_;
    std::vector<Side> sides_;
    Buffer<Link> links_;  // set for the members and their neighbours alone
    Buffer<Id> across_;
    std::vector<Id> members_, queue_, reached_;
    Index counts_[2];
    Id search_ = 0;
};

}  // namespace lowdim::detail
