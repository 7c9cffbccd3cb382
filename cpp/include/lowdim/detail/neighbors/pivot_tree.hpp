// A balanced tree that halves its vertices by which of two pivots they are nearer to.
#pragma once

#include "lowdim/detail/neighbors/partition.hpp"
#include "lowdim/detail/neighbors/split_tree.hpp"

namespace lowdim::detail {

class PivotTree : public Partition {
public:
    PivotTree(SketchedRows space, Index leaf_size, std::uint64_t seed, const Context& context)
        : Partition(space.sketch.size(), leaf_size), splits_(leaf_count()) {
        std::vector<SplitTree::Keyed> keys(order_.size());
        PerThread<Scratch> scratch;
        for (int level = 0; level < depth_; ++level)
            split_level(space, level, seed, keys, scratch, context);
    }

    Index leaf_of(Probe& probe) const override {
        Index node = 1;
        while (node < leaf_count()) {
            double distances[2];
            probe.estimate(splits_[node].pivots, distances);
            node =
                2 * node + (splits_[node].key(distances[0], distances[1]) >= splits_[node].median);
        }
        return node - leaf_count();
    }

    void renumber(const std::vector<Id>& place) override {
        Partition::renumber(place);
        for (Split& split : splits_)
            for (Id& pivot : split.pivots) pivot = place[pivot];
    }

private:
    struct Split {
        Id pivots[2] = {};
        double unit = 1;
        float median = 0;

        /// The place along the line through the pivots, from the squared distances to them.
        float key(double first, double second) const {
            constexpr double largest = std::numeric_limits<float>::max();
            return float(std::clamp((first - second) * unit, -largest, largest));
        }
    };
    struct Scratch {
        Probe probes[2];
    };

    /// A random vertex and the furthest of a few others, which lie along a wide direction.
    Split choose_pivots(SketchedRows space, Range own, Random random, Probe& probe) const {
        constexpr int trials = 4;
        const auto draw = [&] {
            return order_[own.begin + Index(random.uniform() * double(own.size()))];
        };
        const Id first = draw();
        Id others[trials];
        std::ranges::generate(others, draw);
        double distances[trials];
        probe.aim_at(space, first);
        probe.estimate(others, distances);
        const Index best = std::ranges::max_element(distances) - distances;
        return {{first, others[best]}, 1 / std::max(distances[best], tiny)};
    }

    void split_level(SketchedRows space, int level, std::uint64_t seed,
                     std::vector<SplitTree::Keyed>& keys, PerThread<Scratch>& scratch,
                     const Context& context) {
        // The codes of a run stay in the cache for the second pivot.
        constexpr Index run = 128;
        const Index nodes = Index(1) << level;
        const Index parts = ceil_div(std::ssize(order_), nodes * points_per_task);
        scratch.run(context, nodes * parts, [&](Index t, Scratch& own) {
            const Index node = nodes + t / parts;
            const Range all = positions(level, t / parts);
            const Split split = choose_pivots(space, all, Random(seed << 32 | node), own.probes[0]);
            if (t % parts == 0) splits_[node] = split;
            for (int p = 0; p < 2; ++p) own.probes[p].aim_at(space, split.pivots[p]);
            const Range part = piece(t % parts, ceil_div(all.size(), parts), all.size());
            for (Index i = all.begin + part.begin; i < all.begin + part.end; i += run) {
                const auto some =
                    std::span(order_).subspan(i, std::min(run, all.begin + part.end - i));
                double distances[2][run];
                for (int p = 0; p < 2; ++p) own.probes[p].estimate(some, distances[p]);
                for (Index j = 0; j < std::ssize(some); ++j)
                    keys[i + j] = {split.key(distances[0][j], distances[1][j]), some[j]};
            }
        });
        parallel_for(context, nodes, [&](Index i) {
            const Range all = positions(level, i);
            const auto own = std::span(keys).subspan(all.begin, all.size());
            const Index left = positions(level + 1, 2 * i).size();
            SplitTree::select(own, left);
            splits_[nodes + i].median =
                std::ranges::min(own.subspan(left), {}, &SplitTree::Keyed::key).key;
            for (Index j = 0; j < all.size(); ++j) order_[all.begin + j] = own[j].id;
        });
    }

    std::vector<Split> splits_;  // the children of node i are 2 i and 2 i + 1
};

}  // namespace lowdim::detail
