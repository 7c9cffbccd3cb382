// The structure of a sparse Cholesky factor: a fill-reducing order, and runs of columns that share
// their rows (supernodes) and so can be stored and multiplied as dense blocks.
#pragma once

#include "lowdim/detail/dense/cholesky.hpp"
#include "lowdim/detail/sparse/ordering.hpp"

namespace lowdim::detail {

struct Supernode {
    Range cols;
    /// The rows of its block, ascending. Its own columns come first.
    std::vector<Id> rows;
    Index offset = 0;  ///< Where its row-major block starts among the factor's values.

    /// An earlier supernode, and which of that one's rows are columns of this one.
    struct Source {
        Id node;
        Range rows;
    };
    std::vector<Source> sources = {};
    Index source_values = 0;  ///< The values in all those rows.

    View<double> block_in(double* values) const {
        return {values + offset, std::ssize(rows), cols.size(), cols.size()};
    }
};

struct FactorStructure {
    std::vector<Supernode> nodes;            ///< Each comes after those that update it.
    std::vector<Id> order = {}, place = {};  ///< Position to original index, and back.
    /// Supernodes by height in the elimination tree. Those of one level are independent.
    std::vector<std::vector<Id>> levels = {};
    Index entries = 0;
    double operations = 0;
};

/// The later rows that eliminating a part fills in, ascending: those that its own columns have, and
/// those of its `sides`.
inline std::vector<Id> later_rows(SparseView a, const Dissection& d, Range own,
                                  std::span<const std::vector<Id>> sides, std::vector<char>& seen) {
    std::vector<Id> rows;
    for (const std::vector<Id>& side : sides) {
        std::vector<Id> both;
        std::set_union(rows.begin(), rows.end(), std::ranges::lower_bound(side, own.end),
                       side.end(), std::back_inserter(both));
        rows = std::move(both);
    }
    seen.resize(a.rows, false);
    for (const Id i : rows) seen[i] = true;
    const Index inherited = std::ssize(rows);
    for (Index j = own.begin; j < own.end; ++j) {
        if (j + 1 < own.end) prefetch_columns(a, d.order[j + 1]);
        for (const Id u : a.columns(d.order[j]))
            if (const Id i = d.place[u]; i >= own.end && !seen[i]) {
                seen[i] = true;
                rows.push_back(i);
            }
    }
    for (const Id i : rows) seen[i] = false;
    std::sort(rows.begin() + inherited, rows.end());
    std::inplace_merge(rows.begin(), rows.begin() + inherited, rows.end());
    return rows;
}

/// Each part's own columns are one dense block, cut into panels.
inline std::vector<Supernode> find_supernodes(SparseView a, const Dissection& d,
                                              const Context& context) {
    std::vector<Supernode> nodes;
    std::vector<std::vector<Id>> below;
    PerThread<std::vector<char>> marks;
    for (Index depth = std::ssize(d.depths) - 1; depth >= 0; --depth) {
        const std::vector<Dissection::Part>& parts = d.depths[depth];
        std::vector<std::vector<Id>> later(parts.size());
        marks.run(context, std::ssize(parts), [&](Index p, std::vector<char>& seen) {
            const Range sides = parts[p].sides;
            later[p] = later_rows(a, d, parts[p].own,
                                  std::span(below).subspan(sides.begin, sides.size()), seen);
        });
        const Index first = std::ssize(nodes);
        std::vector<Index> part_of;
        for (Index p = 0; p < std::ssize(parts); ++p)
            for (Index j = parts[p].own.begin; j < parts[p].own.end; j += cholesky_panel) {
                nodes.push_back({{j, std::min(j + cholesky_panel, parts[p].own.end)}, {}});
                part_of.push_back(p);
            }
        parallel_for(context, std::ssize(part_of), [&](Index i) {
            Supernode& node = nodes[first + i];
            const std::vector<Id>& rest = later[part_of[i]];
            const Index within = parts[part_of[i]].own.end - node.cols.begin;
            node.rows.resize(within + rest.size());
            std::iota(node.rows.begin(), node.rows.begin() + within, Id(node.cols.begin));
            std::ranges::copy(rest, node.rows.begin() + within);
        });
        below = std::move(later);
    }
    return nodes;
}

/// Plans the factorisation of a symmetric matrix, given with both triangles.
inline FactorStructure analyze_pattern(SparseView a, const Context& context) {
    Dissection d = dissect(a, context);
    FactorStructure s{.nodes = find_supernodes(a, d, context)};
    s.order = std::move(d.order);
    s.place = std::move(d.place);
    std::vector<Id> owner(a.rows);
    std::vector<Id> height(s.nodes.size(), 0);
    for (Id i = 0; i < std::ssize(s.nodes); ++i)
        std::fill_n(owner.begin() + s.nodes[i].cols.begin, s.nodes[i].cols.size(), i);
    for (Id i = 0; i < std::ssize(s.nodes); ++i) {
        poll_now_and_then(context, i);
        Supernode& node = s.nodes[i];
        const Index count = std::ssize(node.rows);
        const Index width = node.cols.size();
        node.offset = std::exchange(s.entries, s.entries + count * width);
        s.operations += double(width) * square(double(count));
        if (height[i] == std::ssize(s.levels)) s.levels.emplace_back();
        s.levels[height[i]].push_back(i);
        for (Index first = width, last = width; first < count; first = last) {
            const Id target = owner[node.rows[first]];
            const Index end = s.nodes[target].cols.end;
            last = std::ranges::lower_bound(node.rows, end) - node.rows.begin();
            s.nodes[target].sources.push_back({i, {first, last}});
            s.nodes[target].source_values += (last - first) * width;
            height[target] = std::max(height[target], height[i] + 1);
        }
    }
    return s;
}

}  // namespace lowdim::detail
