// The vertices in leaves of close ones, which give a walk its start. Each seed gives other leaves.
#pragma once

#include "lowdim/detail/neighbors/probe.hpp"

namespace lowdim::detail {

class Partition {
public:
    /// Leaves have at most `leaf_size` vertices, and about half as many at least.
    Partition(Index n, Index leaf_size)
        : depth_(int(std::bit_width(std::uint64_t((n - 1) / leaf_size)))),
          order_(identity_order(n)) {}
    virtual ~Partition() = default;

    Index leaf_count() const { return Index(1) << depth_; }
    /// The vertices, leaf after leaf. Leaves that stand close together are alike too.
    const std::vector<Id>& order() const { return order_; }
    std::span<const Id> leaf(Index i) const {
        const Range own = positions(depth_, i);
        return std::span(order_).subspan(own.begin, own.size());
    }

    /// The leaf in which the probe's row would stand.
    virtual Index leaf_of(Probe& probe) const = 0;

    /// Follows the renaming of each vertex v to `place[v]`.
    virtual void renumber(const std::vector<Id>& place) {
        for (Id& vertex : order_) vertex = place[vertex];
    }

protected:
    /// Of part i, after so many halvings.
    Range positions(int level, Index i) const {
        return {std::ssize(order_) * i >> level, std::ssize(order_) * (i + 1) >> level};
    }

    int depth_;
    std::vector<Id> order_;
};

}  // namespace lowdim::detail
