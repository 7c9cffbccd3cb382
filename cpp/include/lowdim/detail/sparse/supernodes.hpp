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
};

struct FactorStructure {
    std::vector<Id> order, place;  ///< Position to original index, and back.
    std::vector<Supernode> nodes;
    /// Supernodes by height in the elimination tree. Those of one level are independent.
    std::vector<std::vector<Id>> levels;
    Index entries = 0;
    double operations = 0;
};

/// A narrow block gains so much from growing that it may be a third zeros; a wide one, a tenth.
inline bool has_few_zeros(Index zeros, Index stored, Index width) {
    constexpr Index narrow = 12;
    return zeros * (width < narrow ? 3 : 10) <= stored;
}

/// A column's rows are its own and its children's. It joins the supernode before it while that
/// stores few explicit zeros, since wide blocks multiply much faster than narrow ones.
inline void find_supernodes(SparseView a, FactorStructure& s, const Context& context) {
    const Id n = Id(a.rows);
    std::vector<std::vector<Id>> children(n);
    std::vector<Id> member_of(n, -1);
    std::vector<Id> seen_in(n, -1);
    std::vector<Id> rows;
    Index zeros = 0;
    const auto close = [&] {
        Supernode& node = s.nodes.back();
        std::ranges::sort(node.rows);
        if (std::ssize(node.rows) > node.cols.size())
            children[node.rows[node.cols.size()]].push_back(Id(s.nodes.size() - 1));
    };
    for (Id j = 0; j < n; ++j) {
        poll_now_and_then(context, j);
        rows.clear();
        const auto add = [&](Id i) {
            if (i >= j && std::exchange(seen_in[i], j) != j) rows.push_back(i);
        };
        add(j);
        for (Index e = a.starts[s.order[j]]; e < a.starts[s.order[j] + 1]; ++e)
            add(s.place[a.indices[e]]);
        for (const Id child : children[j])
            for (const Id i : s.nodes[child].rows) add(i);
        const Id open = Id(s.nodes.size()) - 1;
        if (j > 0 && member_of[j] == open) {
            Supernode& node = s.nodes.back();
            const Index width = node.cols.size();
            const Index extra =
                std::ranges::count_if(rows, [&](Id i) { return member_of[i] != open; });
            const Index stored = (width + 1) * (std::ssize(node.rows) + extra);
            if (width < cholesky_panel && has_few_zeros(zeros + extra * width, stored, width)) {
                for (const Id i : rows)
                    if (std::exchange(member_of[i], open) != open) node.rows.push_back(i);
                zeros += extra * width;
                ++node.cols.end;
                continue;
            }
            for (const Id i : node.rows) add(i);
        }
        if (j > 0) close();
        s.nodes.push_back({{j, j + 1}, rows});
        for (const Id i : rows) member_of[i] = open + 1;
        zeros = 0;
    }
    close();
}

/// Plans the factorisation of a symmetric matrix, given with both triangles.
inline FactorStructure analyze_pattern(SparseView a, const Context& context) {
    FactorStructure s;
    s.order = elimination_order(a, context);
    s.place = inverse_order(s.order);
    find_supernodes(a, s, context);
    std::vector<Id> owner(a.rows);
    std::vector<Id> height(s.nodes.size(), 0);
    for (Id i = 0; i < std::ssize(s.nodes); ++i)
        std::fill_n(owner.begin() + s.nodes[i].cols.begin, s.nodes[i].cols.size(), i);
    for (Id i = 0; i < std::ssize(s.nodes); ++i) {
        Supernode& node = s.nodes[i];
        const Index count = std::ssize(node.rows);
        const Index width = node.cols.size();
        node.offset = std::exchange(s.entries, s.entries + count * width);
        s.operations += double(width) * square(double(count));
        if (height[i] == std::ssize(s.levels)) s.levels.emplace_back();
        s.levels[height[i]].push_back(i);
        for (Index first = width, last = width; first < count; first = last) {
            const Id target = owner[node.rows[first]];
            while (last < count && owner[node.rows[last]] == target) ++last;
            s.nodes[target].sources.push_back({i, {first, last}});
            s.nodes[target].source_values += (last - first) * width;
            height[target] = std::max(height[target], height[i] + 1);
        }
    }
    return s;
}

}  // namespace lowdim::detail
