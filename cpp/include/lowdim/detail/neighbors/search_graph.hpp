// The graph that approximate searches walk on. The leaves of a few partitions give each vertex its
// first neighbours, and a walk on those finds better ones.
#pragma once

#include "lowdim/detail/neighbors/column_groups.hpp"
#include "lowdim/detail/neighbors/graph_walk.hpp"
#include "lowdim/detail/neighbors/pivot_tree.hpp"

namespace lowdim::detail {

/// With fewer neighbours each, walks miss several times as many, and take hardly less time.
inline constexpr Index shortest_list = 16;

struct SearchGraph {
    RowSketch sketch;
    std::vector<std::unique_ptr<Partition>> partitions = {};
    Links links = {};
    std::vector<Id> vertices = {};  ///< For each row of the data that is one.
};

class SearchGraphBuilder {
public:
    /// Lists and leaves are `scale` times the smallest. There must be more `rows` than a leaf
    /// holds.
    SearchGraphBuilder(const RowImages& x, std::vector<Id> rows, Index scale,
                       const Context& context)
        : list_length_(scale * shortest_list),
          most_links_(list_length_ + list_length_ / 2),
          leaf_size_(leaf_per_list * list_length_),
          graph_{RowSketch(x, std::move(rows), context)},
          space_{graph_.sketch, x},
          n_(graph_.sketch.size()),
          context_(context),
          listed_(uninitialized<Matrix<Id>>(n_, list_length_)),
          distances_(uninitialized<Matrix<ShortDouble>>(n_, list_length_)) {}

    SearchGraph build() && {
        make_partitions();
        for (Index p = 0; p < partition_count; ++p) meet_in_leaves(*graph_.partitions[p], p == 0);
        link_distant();
        link_close();
        std::vector<char> is_unsettled(n_, true);
        for (int round = 0; round < most_rounds; ++round) {
            improve_lists(is_unsettled);
            link_close();
            if (double(std::ranges::count(is_unsettled, true)) < unsettled_share * double(n_))
                break;
        }
        graph_.vertices.assign(space_.images.rows.rows(), -1);
        for (Id v = 0; v < n_; ++v) graph_.vertices[graph_.sketch.row(v)] = v;
        return std::move(graph_);
    }

private:
    /// More partitions or larger leaves gain less than the same time spent on walks.
    static constexpr Index partition_count = 3;
    static constexpr Index leaf_per_list = 6;
    /// Lists that keep changing for longer belong to rows without any structure.
    static constexpr int most_rounds = 5;
    /// Below this share of unsettled lists, another round gains less than it takes.
    static constexpr double unsettled_share = 2.0 / 3;

    /// The vertices are renamed in the first one's order, so that neighbours lie close in memory.
    void make_partitions() {
        for (Index p = 0; p < partition_count; ++p) {
            if (graph_.sketch.is_coded())
                graph_.partitions.push_back(
                    std::make_unique<PivotTree>(space_, leaf_size_, p, context_));
            else
                graph_.partitions.push_back(
                    std::make_unique<ColumnGroups>(space_, leaf_size_, p, context_));
            if (p > 0) continue;
            Partition& first = *graph_.partitions[0];
            graph_.sketch.renumber(first.order(), context_);
            first.renumber(inverse_order(first.order()));
        }
    }

    void load_list(Id v, GraphWalk& walk) const {
        for (Index i = 0; i < list_length_; ++i) {
            walk.mark(listed_(v, i));
            walk.pool.append(distances_(v, i), listed_(v, i));
        }
        walk.pool.trim();
    }

    void store_list(Id v, const CandidatePool& pool) {
        for (Index i = 0; i < list_length_; ++i) {
            listed_(v, i) = pool.vertex(i);
            distances_(v, i) = pool.short_distance(i);
        }
    }

    void meet_in_leaves(const Partition& partition, bool is_first) {
        walks_.run(context_, partition.leaf_count(), [&](Index l, GraphWalk& walk) {
            const std::span<const Id> leaf = partition.leaf(l);
            const Index size = std::ssize(leaf);
            Rows pairs(size, size);
            for (Index i = 0; i < size; ++i) {
                prefetch(&listed_(leaf[i], 0));
                prefetch(&distances_(leaf[i], 0));
                walk.probe.aim_at(space_, leaf[i]);
                walk.probe.estimate(leaf.first(i), &pairs(i, 0));
                for (Index j = 0; j < i; ++j) pairs(j, i) = pairs(i, j);
                pairs(i, i) = infinity;
            }
            std::vector<Index> closer(size + 1);
            for (Index i = 0; i < size; ++i) {
                walk.begin(graph_.sketch, {list_length_});
                if (!is_first) load_list(leaf[i], walk);
                const double limit = walk.pool.limit();
                Index count = 0;
                for (Index j = 0; j < size; ++j) {
                    closer[count] = j;
                    count += pairs(i, j) < limit;
                }
                for (const Index j : std::span(closer).first(count))
                    walk.adopt(shortened(pairs(i, j)), leaf[j]);
                store_list(leaf[i], walk.pool);
            }
        });
    }

    /// In each partition, a vertex that stands within some distance: a leaf's in the first, and
    /// several times further in each next one.
    void link_distant() {
        constexpr int growth_bits = 4;
        graph_.links.distant = uninitialized<Matrix<Id>>(n_, partition_count);
        for (Index t = 0; t < partition_count; ++t) {
            const std::vector<Id>& order = graph_.partitions[t]->order();
            const Index span = std::min(leaf_size_ << growth_bits * t, n_);
            parallel_ranges(context_, n_, points_per_task, [&](Range part) {
                for (Index i = part.begin; i < part.end; ++i) {
                    const Index first = std::clamp<Index>(i - span / 2, 0, n_ - span);
                    graph_.links.distant(order[i], t) = order[first + mix_bits(t * n_ + i) % span];
                }
            });
        }
    }

    /// Links each vertex to the nearest of those that it lists, and that list it.
    void link_close() {
        const auto listing = transpose<ShortDouble>(EvenLists(listed_, distances_), context_);
        Links& links = graph_.links;
        if (links.radius.empty()) links.close = uninitialized<Matrix<Id>>(n_, most_links_);
        links.radius.resize(n_);
        for_each_vertex([&](Id v, GraphWalk& walk) {
            walk.begin(graph_.sketch, {most_links_});
            load_list(v, walk);
            for (Index e = listing.starts[v]; e < listing.starts[v + 1]; ++e)
                walk.adopt(listing.values[e], listing.indices[e]);
            store_list(v, walk.pool);
            links.radius[v] = distances_(v, shortest_list - 1);
            for (Index i = 0; i < most_links_; ++i)
                links.close(v, i) = i < walk.pool.size() ? walk.pool.vertex(i) : v;
        });
    }

    /// A walk that replaces most of a list has come a long way, and may have stopped short.
    void improve_lists(std::vector<char>& is_unsettled) {
        for_each_vertex([&](Id v, GraphWalk& walk) {
            if (!is_unsettled[v]) return;
            walk.begin(graph_.sketch, {list_length_});
            walk.probe.aim_at(space_, v);
            walk.mark(v);
            load_list(v, walk);
            walk.follow(graph_.links);
            is_unsettled[v] =
                walk.pool.short_distance(list_length_ - 1) < distances_(v, list_length_ / 2);
            store_list(v, walk.pool);
        });
    }

    template <class Task>
    void for_each_vertex(Task&& task) {
        walks_.run(context_, ceil_div(n_, lists_per_task), [&](Index t, GraphWalk& walk) {
            const Range part = piece(t, lists_per_task, n_);
            for (Index v = part.begin; v < part.end; ++v) task(Id(v), walk);
        });
    }

    Index list_length_, most_links_, leaf_size_;
    SearchGraph graph_;
    SketchedRows space_;
    Index n_;
    const Context& context_;
    Matrix<Id> listed_;
    Matrix<ShortDouble> distances_;
    PerThread<GraphWalk> walks_;
};

}  // namespace lowdim::detail
