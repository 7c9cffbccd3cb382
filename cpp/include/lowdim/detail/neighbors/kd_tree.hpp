// Exact search in few dimensions.
#pragma once

#include "lowdim/detail/neighbors/nearest.hpp"
#include "lowdim/detail/neighbors/split_tree.hpp"

namespace lowdim::detail {

/// Distances are whatever a tile rule accumulates, such as the squared Euclidean distance. Boxes go
/// through the same arithmetic as points, so rounding never puts a box beyond a point inside it.
class KdTree {
public:
    static constexpr Index leaf_size = 32;

    KdTree(const Data& x, const Context& context) : dims_(x.cols()), tree_(x.rows(), leaf_size) {
        const Rows points = x.dense();
        tree_.split_widest<double>(points, context);
        const auto& nodes = tree_.nodes();
        leaves_.resize(std::ssize(tree_.leaves()) * dims_, leaf_size);
        low_.setConstant(std::ssize(nodes), dims_, infinity);
        high_ = -low_;
        lowest_id_.assign(nodes.size(), std::numeric_limits<Id>::max());
        const auto include = [&](Index node, auto low, auto high, Id id) {
            low_.row(node) = low_.row(node).cwiseMin(low);
            high_.row(node) = high_.row(node).cwiseMax(high);
            lowest_id_[node] = std::min(lowest_id_[node], id);
        };
        static_assert(points_per_task % leaf_size == 0, "a task has whole leaves");
        parallel_ranges(context, x.rows(), points_per_task, [&](Range part) {
            for (Index i = part.begin; i < part.end; ++i) {
                auto leaf = leaves_.middleRows(i / leaf_size * dims_, dims_);
                if (i % leaf_size == 0) leaf.setZero();
                const Id id = order()[i];
                leaf.col(i % leaf_size) = points.row(id).transpose();
                include(tree_.leaves()[i / leaf_size], points.row(id), points.row(id), id);
            }
        });
        for (Index node = std::ssize(nodes) - 1; node >= 0; --node)
            if (!tree_.is_leaf(node))
                for (const Index child : {node + 1, Index(tree_.second_child(node))})
                    include(node, low_.row(child), high_.row(child), lowest_id_[child]);
    }

    /// The points in an order in which consecutive ones are close.
    const std::vector<Id>& order() const { return tree_.order(); }

    /// Offers `found` every point that can beat its `worst()`, nearer boxes first.
    template <class Rule, class Found>
    void search(const double* query, Id skipped, const Rule& rule, Found& found,
                Index node = 0) const {
        if (tree_.is_leaf(node)) return scan(tree_.nodes()[node], query, skipped, rule, found);
        Index first = node + 1;
        Index second = tree_.second_child(node);
        Candidate nearer = bound(first, query, rule);
        Candidate further = bound(second, query, rule);
        if (further < nearer) {
            std::swap(first, second);
            std::swap(nearer, further);
        }
        if (nearer < found.worst()) search(query, skipped, rule, found, first);
        if (further < found.worst()) search(query, skipped, rule, found, second);
    }

    /// The leaves that may hold a point within `limit` of the leaf that holds a position.
    template <class Rule>
    void leaves_within(Index position, double limit, const Rule& rule,
                       std::vector<Id>& found) const {
        const Id own = tree_.leaves()[position / leaf_size];
        found.clear();
        for (Id node = 0; node < std::ssize(tree_.nodes());) {
            Doubles sum = 0.0;
            for (Index c = 0; c < dims_; ++c) {
                const double nearest = std::clamp(low_(node, c), low_(own, c), high_(own, c));
                sum = rule.step(sum, nearest, std::clamp(nearest, low_(node, c), high_(node, c)));
            }
            const bool within = sum.first() <= limit;
            if (within && tree_.is_leaf(node)) found.push_back(node);
            node = within ? node + 1 : tree_.nodes()[node].next;
        }
    }

    /// As `search`, among some leaves only.
    template <class Rule, class Found>
    void search_leaves(const double* query, Id skipped, const Rule& rule, Found& found,
                       const std::vector<Id>& leaves) const {
        for (const Id leaf : leaves)
            if (bound(leaf, query, rule).distance <= found.worst().distance)
                scan(tree_.nodes()[leaf], query, skipped, rule, found);
    }

private:
    /// The best that any point of a node can be.
    template <class Rule>
    Candidate bound(Index node, const double* query, const Rule& rule) const {
        Doubles sum = 0.0;
        for (Index c = 0; c < dims_; ++c)
            sum = rule.step(sum, query[c],
                            std::min(std::max(query[c], low_(node, c)), high_(node, c)));
        return {sum.first(), lowest_id_[node]};
    }

    template <class Rule, class Found>
    void scan(const SplitTree::Node& leaf, const double* query, Id skipped, const Rule& rule,
              Found& found) const {
        const double* const points = &leaves_(leaf.begin / leaf_size * dims_, 0);
        const Doubles limit = found.worst().distance;
        double distances[leaf_size];
        std::uint64_t close = 0;
        for (Index i = 0; i < leaf_size; i += Doubles::size) {
            Doubles sum = 0.0;
            for (Index c = 0; c < dims_; ++c)
                sum = rule.step(sum, query[c], Doubles::load(points + c * leaf_size + i));
            sum.store(distances + i);
            close |= std::uint64_t((sum <= limit).bits()) << i;
        }
        for (close &= (std::uint64_t(1) << (leaf.end - leaf.begin)) - 1; close;
             close &= close - 1) {
            const int i = std::countr_zero(close);
            if (const Id id = order()[leaf.begin + i]; id != skipped)
                found.offer({distances[i], id});
        }
    }

    Index dims_;
    SplitTree tree_;
    Rows leaves_;  // a row per leaf and axis
    Rows low_, high_;
    std::vector<Id> lowest_id_;
};

}  // namespace lowdim::detail
