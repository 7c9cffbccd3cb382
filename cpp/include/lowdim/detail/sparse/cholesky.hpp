// Left-looking supernodal Cholesky. A block pulls its updates from finished blocks in a fixed
// order, so threads never write to the same place.
#pragma once

#include <atomic>

#include "lowdim/detail/sparse/supernodes.hpp"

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
        Rows result(b.rows(), b.cols());
        Rows x(b.rows(), lanes);
        for (Index first = 0; first < b.cols(); first += lanes) {
            const Index count = std::min<Index>(lanes, b.cols() - first);
            parallel_ranges(context, b.rows(), points_per_task, [&](Range rows) {
                for (Index i = rows.begin; i < rows.end; ++i)
                    Doubles::load_first(&b(s_.order[i], first), count).store(&x(i, 0));
            });
            for (const auto& level : s_.levels) forward(level, x.data(), context);
            for (Index l = std::ssize(s_.levels) - 1; l >= 0; --l)
                backward(s_.levels[l], x.data(), context);
            parallel_ranges(context, b.rows(), points_per_task, [&](Range rows) {
                for (Index i = rows.begin; i < rows.end; ++i)
                    Doubles::load(&x(i, 0)).store_first(&result(s_.order[i], first), count);
            });
        }
        return result;
    }

private:
    static constexpr int lanes = Doubles::size;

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

    View<double> block(const Supernode& node) const {
        return {values_.data() + node.offset, std::ssize(node.rows), node.cols.size(),
                node.cols.size()};
    }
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

    /// A solve takes this many rows of a block at once, which then share the vectors that they
    /// load.
    static constexpr int group = 4;

    /// It waits for the memory, so it fetches the factor this far ahead.
    static constexpr Index values_ahead = 256;

    /// Calls `visit(first, count)` over `rows`, with the count as a type: a group, or one.
    template <class Visit>
    static LOWDIM_INLINE void in_groups(Range rows, Visit&& visit) {
        Index r = rows.begin;
        for (; r + group <= rows.end; r += group) visit(r, std::integral_constant<int, group>());
        for (; r < rows.end; ++r) visit(r, std::integral_constant<int, 1>());
    }

    /// to(r) -= the sum over c of l(r, c) x[c], for the R rows of `l`.
    template <int R, class To>
    static LOWDIM_INLINE void subtract_dots(ConstView l, const double* x, To to) {
        Doubles sums[R];
        LOWDIM_UNROLL for (int r = 0; r < R; ++r) { sums[r] = 0.0; }
        for (Index c = 0; c < l.cols; ++c) {
            prefetch(l.data + values_ahead + R * c);
            const Doubles known = Doubles::load(x + c * lanes);
            LOWDIM_UNROLL for (int r = 0; r < R; ++r) {
                sums[r] = fma(l.row(r)[c], known, sums[r]);
            }
        }
        LOWDIM_UNROLL for (int r = 0; r < R; ++r) { (Doubles::load(to(r)) - sums[r]).store(to(r)); }
    }

    /// sums[c] -= the sum over r of l(r, c) known(r), for the R rows of `l`.
    template <int R, class Known>
    static LOWDIM_INLINE void subtract_rows(ConstView l, Known known, double* sums) {
        Doubles negated[R];
        LOWDIM_UNROLL for (int r = 0; r < R; ++r) { negated[r] = 0.0 - Doubles::load(known(r)); }
        for (Index c = 0; c < l.cols; ++c) {
            prefetch(l.data + values_ahead + R * c);
            Doubles sum = Doubles::load(sums + c * lanes);
            LOWDIM_UNROLL for (int r = 0; r < R; ++r) { sum = fma(l.row(r)[c], negated[r], sum); }
            sum.store(sums + c * lanes);
        }
    }

    /// A level of fewer supernodes, as near the root, shares out the work within each.
    static constexpr Index wide_level = 32;
    /// The values of the factor that make such a share.
    static constexpr Index values_per_share = 1 << 14;

    /// Runs `gather(node, part, parts, sums)` for each of the `parts_of(node)` parts, and then
    /// `finish(node)`. A part subtracts its terms from `sums`, which stand for the node's own
    /// unknowns in `x`.
    template <class PartsOf, class Gather, class Finish>
    void solve_level(const std::vector<Id>& level, double* x, const Context& context,
                     PartsOf parts_of, Gather gather, Finish finish) const {
        if (std::ssize(level) >= wide_level)
            return parallel_for(context, std::ssize(level), [&](Index i) {
                const Supernode& node = s_.nodes[level[i]];
                gather(node, 0, 1, x + node.cols.begin * lanes);
                finish(node);
            });
        std::vector<Index> starts = {0};
        for (const Id i : level) starts.push_back(starts.back() + parts_of(s_.nodes[i]));
        Rows sums(starts.back(), cholesky_panel * lanes);
        parallel_for(context, starts.back(), [&](Index t) {
            const Index i = std::ranges::upper_bound(starts, t) - starts.begin() - 1;
            sums.row(t).setZero();
            gather(s_.nodes[level[i]], t - starts[i], starts[i + 1] - starts[i], &sums(t, 0));
        });
        parallel_for(context, std::ssize(level), [&](Index i) {
            const Supernode& node = s_.nodes[level[i]];
            for (Index t = starts[i]; t < starts[i + 1]; ++t)
                for (Index c = 0; c < node.cols.size() * lanes; ++c)
                    x[node.cols.begin * lanes + c] += sums(t, c);
            finish(node);
        });
    }

    /// A level's share of L y = b, for a vector of right-hand sides.
    void forward(const std::vector<Id>& level, double* x, const Context& context) const {
        const auto parts_of = [&](const Supernode& node) {
            return std::clamp<Index>(node.source_values / values_per_share, 1,
                                     most_partial_results);
        };
        const auto gather = [&](const Supernode& node, Index part, Index parts, double* sums) {
            for (Index s = part; s < std::ssize(node.sources); s += parts) {
                const Supernode::Source& source = node.sources[s];
                const Supernode& from = s_.nodes[source.node];
                const View<double> l = block(from);
                if (s + parts < std::ssize(node.sources)) {
                    const Supernode::Source& next = node.sources[s + parts];
                    prefetch_lines<16>(block(s_.nodes[next.node]).row(next.rows.begin));
                }
                in_groups(source.rows, [&](Index first, auto count) {
                    const auto to = [&](int r) {
                        return sums + (from.rows[first + r] - node.cols.begin) * lanes;
                    };
                    subtract_dots<count>(l.row_range({first, first + count}),
                                         x + from.cols.begin * lanes, to);
                });
            }
        };
        const auto finish = [&](const Supernode& node) {
            const View<double> l = block(node);
            double* const own = x + node.cols.begin * lanes;
            for (Index c = 0; c < l.cols; ++c) {
                double* const unknown = own + c * lanes;
                subtract_dots<1>(l.block({c, c + 1}, {0, c}), own, [&](int) { return unknown; });
                (Doubles::load(unknown) * (1 / l(c, c))).store(unknown);
            }
        };
        solve_level(level, x, context, parts_of, gather, finish);
    }

    /// Its share of L^T x = y.
    void backward(const std::vector<Id>& level, double* x, const Context& context) const {
        const auto parts_of = [&](const Supernode& node) {
            return std::max<Index>(std::ssize(node.rows) * node.cols.size() / values_per_share, 1);
        };
        const auto gather = [&](const Supernode& node, Index part, Index parts, double* sums) {
            const View<double> l = block(node);
            const Range below = piece(part, ceil_div(l.rows - l.cols, parts), l.rows - l.cols);
            in_groups({l.cols + below.begin, l.cols + below.end}, [&](Index first, auto count) {
                const auto known = [&](int r) { return x + Index(node.rows[first + r]) * lanes; };
                subtract_rows<count>(l.row_range({first, first + count}), known, sums);
            });
        };
        const auto finish = [&](const Supernode& node) {
            const View<double> l = block(node);
            double* const own = x + node.cols.begin * lanes;
            for (Index r = l.cols - 1; r >= 0; --r) {
                double* const unknown = own + r * lanes;
                (Doubles::load(unknown) * (1 / l(r, r))).store(unknown);
                subtract_rows<1>(l.block({r, r + 1}, {0, r}), [&](int) { return unknown; }, own);
            }
        };
        solve_level(level, x, context, parts_of, gather, finish);
    }

    FactorStructure s_;
    Buffer<double> values_;
};

}  // namespace lowdim::detail
