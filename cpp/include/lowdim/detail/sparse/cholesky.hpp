// Left-looking supernodal Cholesky. A block pulls its updates from finished blocks in a fixed
// order, so threads never write to the same place.
#pragma once

#include <atomic>

#include "lowdim/detail/sparse/supernodal_solver.hpp"

namespace lowdim::detail {

class SparseCholesky {
public:
    explicit SparseCholesky(FactorStructure structure)
        : s_(std::move(structure)), values_(s_.entries) {}

    /// Factorises A + shift I. False if that is not positive definite.
    [[nodiscard]] bool factorize(SparseView a, double shift, const Context& context) {
        std::atomic<bool> definite = true;
        for (Index level = 0; level < std::ssize(s_.levels) && definite; ++level) {
            const auto slabs = slabs_of(s_.levels[level], context.thread_count());
            const Context step = context.at(double(level) / double(s_.levels.size()));
            parallel_for<Scratch>(step, std::ssize(slabs), [&](Index t, Scratch& scratch) {
                const auto [node, rows] = slabs[t];
                assemble(a, shift, *node, rows, scratch);
                if (rows.begin == 0 && !factorize_block(diagonal_block(*node))) definite = false;
            });
            if (!definite) break;
            parallel_for(step, std::ssize(slabs), [&](Index t) {
                const auto [node, rows] = slabs[t];
                const Range below{std::max(rows.begin, node->cols.size()), rows.end};
                solve_rows(diagonal_block(*node), block(*node).row_range(below));
            });
        }
        return definite;
    }

    /// (A + shift I)^-1 B.
    Rows solve(const Rows& b, const Context& context) const {
        return SupernodalSolver(s_, values_.data()).solve(b, context);
    }

private:
    struct Scratch {
        Buffer<Id> position;
        Buffer<double> update;
        PackedFactor<double> factor;
    };

    /// The tasks of a level. No entry depends on how its block is cut, so that follows the threads.
    std::vector<std::pair<const Supernode*, Range>> slabs_of(const std::vector<Id>& level,
                                                             Index threads) const {
        // Each slab packs its sources again. A taller one would leave the second-level cache.
        constexpr Index slabs_per_thread = 3;
        constexpr Index tallest = 480;
        Index total = 0;
        for (const Id i : level) total += std::ssize(s_.nodes[i].rows);
        const Index height = std::min(tallest, 1 + total / (slabs_per_thread * threads));
        std::vector<std::pair<const Supernode*, Range>> slabs;
        for (const Id i : level) {
            const Index count = std::ssize(s_.nodes[i].rows);
            // The first one must hold the diagonal block.
            const Index even = std::max(
                cholesky_panel, round_up(ceil_div(count, ceil_div(count, height)), block_rows));
            for (Index p = 0; p < ceil_div(count, even); ++p)
                slabs.emplace_back(&s_.nodes[i], piece(p, even, count));
        }
        return slabs;
    }

    View<double> block(const Supernode& node) const { return node.block_in(values_.data()); }
    View<double> diagonal_block(const Supernode& node) const {
        return block(node).row_range({0, node.cols.size()});
    }

    /// Sets some rows of a block to A's entries, less the products of the earlier columns.
    void assemble(SparseView a, double shift, const Supernode& node, Range rows,
                  Scratch& scratch) const {
        const View<double> target = block(node);
        const Id lowest = node.rows[rows.begin];
        const Id highest = node.rows[rows.end - 1];
        Id* const position = scratch.position.reserve(a.rows);
        for (Index r = rows.begin; r < rows.end; ++r) position[node.rows[r]] = Id(r);
        std::fill_n(target.row(rows.begin), rows.size() * target.cols, 0.0);
        for (Index c = 0; c < target.cols; ++c) {
            const Id original = s_.order[node.cols.begin + c];
            if (c + 1 < target.cols) prefetch_row(a, s_.order[node.cols.begin + c + 1]);
            for (Index e = a.starts[original]; e < a.starts[original + 1]; ++e)
                if (const Id i = s_.place[a.indices[e]]; i >= lowest && i <= highest)
                    target(position[i], c) = a.values[e];
            if (rows.begin == 0) target(c, c) += shift;
        }
        for (const Supernode::Source& source : node.sources) {
            const Supernode& from = s_.nodes[source.node];
            const auto first =
                std::lower_bound(from.rows.begin() + source.rows.begin, from.rows.end(), lowest);
            const auto last = std::upper_bound(first, from.rows.end(), highest);
            if (first == last) continue;
            const ConstView terms =
                block(from).row_range({first - from.rows.begin(), last - from.rows.begin()});
            scratch.factor.pack(block(from).row_range(source.rows).transposed());
            const Id* const columns = &from.rows[source.rows.begin];
            const Range across{columns[0] - node.cols.begin,
                               columns[source.rows.size() - 1] + 1 - node.cols.begin};
            const Range down{position[first[0]], position[last[-1]] + 1};
            const bool contiguous = across.size() == source.rows.size();
            if (contiguous && down.size() == terms.rows) {
                scratch.factor.multiply(terms, target.block(down, across), Write::merge,
                                        {.scale = -1});
                continue;
            }
            const View<double> update = scratch.update.shaped(terms.rows, source.rows.size());
            scratch.factor.multiply(terms, update);
            for (Index r = 0; r < update.rows; ++r) {
                double* __restrict to = target.row(position[first[r]]) + across.begin;
                const double* const part = update.row(r);
                if (contiguous)
                    for (Index c = 0; c < update.cols; ++c) to[c] -= part[c];
                else
                    for (Index c = 0; c < update.cols; ++c) to[columns[c] - columns[0]] -= part[c];
            }
        }
    }

    FactorStructure s_;
    Buffer<double> values_;
};

}  // namespace lowdim::detail
