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
            std::vector<std::pair<const Supernode*, Range>> slabs;
            for (const Id i : s_.levels[level]) {
                const Index count = std::ssize(s_.nodes[i].rows);
                const Index parts = ceil_div(count, lists_per_task);
                for (Index p = 0; p < parts; ++p)
                    slabs.emplace_back(&s_.nodes[i], piece(p, ceil_div(count, parts), count));
            }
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
        Rows x = Rows::Zero(b.rows(), lanes);
        for (Index first = 0; first < b.cols(); first += lanes) {
            const Index count = std::min<Index>(lanes, b.cols() - first);
            parallel_ranges(context, b.rows(), points_per_task, [&](Range rows) {
                for (Index i = rows.begin; i < rows.end; ++i)
                    std::copy_n(&b(s_.order[i], first), count, &x(i, 0));
            });
            for (const auto& level : s_.levels) forward(level, x.data(), context);
            for (Index l = std::ssize(s_.levels) - 1; l >= 0; --l)
                backward(s_.levels[l], x.data(), context);
            parallel_ranges(context, b.rows(), points_per_task, [&](Range rows) {
                for (Index i = rows.begin; i < rows.end; ++i)
                    std::copy_n(&x(i, 0), count, &result(s_.order[i], first));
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
            const View<double> update = scratch.update.shaped(last - first, source.rows.size());
            scratch.factor.pack(block(from).row_range(source.rows).transposed());
            scratch.factor.multiply(
                block(from).row_range({first - from.rows.begin(), last - from.rows.begin()}),
                update);
            const Id* const columns = &from.rows[source.rows.begin];
            const bool contiguous = columns[update.cols - 1] - columns[0] == update.cols - 1;
            for (Index r = 0; r < update.rows; ++r) {
                double* __restrict to =
                    target.row(position[first[r]]) + (columns[0] - node.cols.begin);
                const double* const part = update.row(r);
                if (contiguous)
                    for (Index c = 0; c < update.cols; ++c) to[c] -= part[c];
                else
                    for (Index c = 0; c < update.cols; ++c) to[columns[c] - columns[0]] -= part[c];
            }
        }
    }

    static LOWDIM_INLINE Doubles dot(const double* row, const double* x, Index count) {
        Doubles even = 0.0;
        Doubles odd = 0.0;
        Index p = 0;
        for (; p + 2 <= count; p += 2) {
            even = fma(row[p], Doubles::load(x + p * lanes), even);
            odd = fma(row[p + 1], Doubles::load(x + (p + 1) * lanes), odd);
        }
        return p < count ? fma(row[p], Doubles::load(x + p * lanes), even) + odd : even + odd;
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
                for (Index r = source.rows.begin; r < source.rows.end; ++r) {
                    double* const to = sums + (from.rows[r] - node.cols.begin) * lanes;
                    (Doubles::load(to) - dot(l.row(r), x + from.cols.begin * lanes, l.cols))
                        .store(to);
                }
            }
        };
        const auto finish = [&](const Supernode& node) {
            const View<double> l = block(node);
            double* const own = x + node.cols.begin * lanes;
            for (Index c = 0; c < l.cols; ++c)
                ((Doubles::load(own + c * lanes) - dot(l.row(c), own, c)) / l(c, c))
                    .store(own + c * lanes);
        };
        solve_level(level, x, context, parts_of, gather, finish);
    }

    /// sums[c] -= row[c] * known, for `count` vectors.
    static LOWDIM_INLINE void subtract_row(const double* row, const double* known, Index count,
                                           double* sums) {
        const Doubles negated = 0.0 - Doubles::load(known);
        for (Index c = 0; c < count; ++c)
            fma(row[c], negated, Doubles::load(sums + c * lanes)).store(sums + c * lanes);
    }

    /// Its share of L^T x = y.
    void backward(const std::vector<Id>& level, double* x, const Context& context) const {
        const auto parts_of = [&](const Supernode& node) {
            return std::max<Index>(std::ssize(node.rows) * node.cols.size() / values_per_share, 1);
        };
        const auto gather = [&](const Supernode& node, Index part, Index parts, double* sums) {
            const View<double> l = block(node);
            const Range below = piece(part, ceil_div(l.rows - l.cols, parts), l.rows - l.cols);
            for (Index r = l.cols + below.begin; r < l.cols + below.end; ++r)
                subtract_row(l.row(r), x + Index(node.rows[r]) * lanes, l.cols, sums);
        };
        const auto finish = [&](const Supernode& node) {
            const View<double> l = block(node);
            double* const own = x + node.cols.begin * lanes;
            for (Index r = l.cols - 1; r >= 0; --r) {
                (Doubles::load(own + r * lanes) / l(r, r)).store(own + r * lanes);
                subtract_row(l.row(r), own + r * lanes, r, own);
            }
        };
        solve_level(level, x, context, parts_of, gather, finish);
    }

    FactorStructure s_;
    Buffer<double> values_;
};

}  // namespace lowdim::detail
