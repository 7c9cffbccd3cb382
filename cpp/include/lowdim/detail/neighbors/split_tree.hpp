// A balanced binary partition of points into full leaves. Its shape depends only on their number;
// the k-d tree, the blocks of the tiled search and t-SNE's force tree differ in how they split.
#pragma once

#include <bit>
#include <span>

#include "lowdim/detail/support/parallel.hpp"
#include "lowdim/detail/support/random.hpp"

namespace lowdim::detail {

class SplitTree {
public:
    /// Nodes are in preorder: a node's first child follows it, and `next` skips its subtree.
    struct Node {
        Id begin, end;  ///< Its points, as positions in `order()`.
        Id next;
    };

    SplitTree(Index n, Index leaf_size) : leaf_size_(leaf_size), order_(identity_order(n)) {
        grow(0, ceil_div(n, leaf_size), 0);
    }

    const std::vector<Node>& nodes() const { return nodes_; }
    const std::vector<Id>& order() const { return order_; }
    /// The node of each leaf. Leaf i holds the positions from i * leaf_size.
    const std::vector<Id>& leaves() const { return leaves_; }
    bool is_leaf(Index node) const { return nodes_[node].next == node + 1; }
    Id second_child(Index node) const { return nodes_[node + 1].next; }

    /// Makes the next split independent of the earlier ones.
    void forget_order() { std::iota(order_.begin(), order_.end(), 0); }

    struct Keyed {
        float key;
        Id id;
    };

    /// Reorders the points from the root down. `set_keys(span<Keyed>)` gives a node's points their
    /// keys, and those with the smaller keys go to its first child.
    template <class SetKeys>
    void split(const Context& context, SetKeys&& set_keys) {
        std::vector<Keyed> points(order_.size());
        for (std::size_t i = 0; i < points.size(); ++i) points[i] = {0, order_[i]};
        for (const std::vector<Id>& level : inner_levels_) {
            const Index count = std::ssize(level);

            parallel_ranges(context, count,
                            ceil_div(points_per_task / 2 * count, std::ssize(points)),
                            [&](Range part) {
                                for (Index i = part.begin; i < part.end; ++i) {
                                    const Node& node = nodes_[level[i]];
                                    const std::span<Keyed> own(points.data() + node.begin,
                                                               points.data() + node.end);
                                    set_keys(own);
                                    select(own, nodes_[level[i] + 1].end - node.begin);
                                }
                            });
        }
        for (std::size_t i = 0; i < points.size(); ++i) order_[i] = points[i].id;
    }

    /// Splits along the axis on which a node's points, the rows of `points`, extend furthest.
    template <class T>
    void split_widest(View<const T> points, const Context& context) {
        split(context, [&](std::span<Keyed> own) {
            Index axis = 0;
            T widest = 0;
            T origin = 0;
            // A few dozen points tell the axis well enough.
            constexpr std::size_t sample_size = 64;
            const std::size_t stride = 1 + own.size() / sample_size;
            for (Index c = 0; c < points.cols; ++c) {
                T low = points(own[0].id, c);
                T high = low;
                for (std::size_t i = 0; i < own.size(); i += stride) {
                    low = std::min(low, points(own[i].id, c));
                    high = std::max(high, points(own[i].id, c));
                }
                if (high - low > widest) {
                    axis = c;
                    widest = high - low;
                    origin = points(own[own.size() / 2].id, c);
                }
            }
            // Keys relative to one of the points keep their resolution in float.
            constexpr double least_width = 1e-290;
            constexpr double largest_key = 1e38;
            const double scale = widest > least_width ? 1 / double(widest) : 1;
            for (Keyed& p : own)
                p.key = float(std::clamp(double(points(p.id, axis) - origin) * scale, -largest_key,
                                         largest_key));
        });
    }

    /// Moves the `count` smallest to the front. Not std::nth_element, whose result differs between
    /// libraries, and whose branches mispredict.
    static void select(std::span<Keyed> points, Index count) {
        const auto rank = [](Keyed p) {
            const auto bits = std::bit_cast<std::int32_t>(p.key);
            return std::int64_t(bits < 0 ? ~(bits & 0x7fffffff) : bits) * (std::int64_t(1) << 32) +
                   p.id;
        };
        Index low = 0;
        Index high = std::ssize(points);
        for (std::uint64_t round = 0; low < count && count < high; ++round) {
            const auto sample = [&](int i) {
                return low + Index(mix_bits(3 * round + i) >> 33) % (high - low);
            };
            Index trio[] = {sample(0), sample(1), sample(2)};
            std::ranges::sort(trio, {}, [&](Index i) { return rank(points[i]); });
            std::swap(points[trio[1]], points[high - 1]);
            const std::int64_t pivot = rank(points[high - 1]);
            Index below = low;
            for (Index i = low; i < high - 1; ++i) {
                const Keyed p = points[i];
                points[i] = points[below];
                points[below] = p;
                below += rank(p) < pivot;
            }
            std::swap(points[below], points[high - 1]);
            if (below < count)
                low = below + 1;
            else
                high = below;
        }
    }

private:
    void grow(Index first_leaf, Index last_leaf, std::size_t depth) {
        const Id node = Id(nodes_.size());
        nodes_.push_back({Id(first_leaf * leaf_size_),
                          Id(std::min<Index>(last_leaf * leaf_size_, std::ssize(order_))),
                          Id(node + 2 * (last_leaf - first_leaf) - 1)});
        if (last_leaf - first_leaf == 1) return leaves_.push_back(node);
        if (depth == inner_levels_.size()) inner_levels_.emplace_back();
        inner_levels_[depth].push_back(node);
        grow(first_leaf, (first_leaf + last_leaf) / 2, depth + 1);
        grow((first_leaf + last_leaf) / 2, last_leaf, depth + 1);
    }

    Index leaf_size_;
    std::vector<Id> order_, leaves_;
    std::vector<Node> nodes_;
    std::vector<std::vector<Id>> inner_levels_;
};

}  // namespace lowdim::detail
