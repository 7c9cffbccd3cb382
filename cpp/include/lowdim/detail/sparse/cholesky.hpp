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
            for (Index i = 0; i < b.rows(); ++i)
                std::copy_n(&b(s_.order[i], first), count, &x(i, 0));
            for (const auto& level : s_.levels)
                parallel_for(context, std::ssize(level),
                             [&](Index i) { forward(s_.nodes[level[i]], x.data()); });
            for (auto level = s_.levels.rbegin(); level != s_.levels.rend(); ++level)
                parallel_for(context, std::ssize(*level),
                             [&](Index i) { backward(s_.nodes[(*level)[i]], x.data()); });
            for (Index i = 0; i < b.rows(); ++i)
                std::copy_n(&x(i, 0), count, &result(s_.order[i], first));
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

    /// A supernode's share of L y = b, for a vector of right-hand sides.
    void forward(const Supernode& node, double* x) const {
        for (const Supernode::Source& source : node.sources) {
            const Supernode& from = s_.nodes[source.node];
            const View<double> l = block(from);
            for (Index r = source.rows.begin; r < source.rows.end; ++r) {
                double* const to = x + Index(from.rows[r]) * lanes;
                (Doubles::load(to) - dot(l.row(r), x + from.cols.begin * lanes, l.cols)).store(to);
            }
        }
        const View<double> l = block(node);
        double* const own = x + node.cols.begin * lanes;
        for (Index c = 0; c < l.cols; ++c)
            ((Doubles::load(own + c * lanes) - dot(l.row(c), own, c)) / l(c, c))
                .store(own + c * lanes);
    }

    /// Its share of L^T x = y.
    void backward(const Supernode& node, double* x) const {
        const View<double> l = block(node);
        double* const own = x + node.cols.begin * lanes;
        for (Index r = l.rows - 1; r >= 0; --r) {
            double* const known = x + Index(node.rows[r]) * lanes;
            if (r < l.cols) (Doubles::load(known) / l(r, r)).store(known);
            const Doubles negated = 0.0 - Doubles::load(known);
            const double* const row = l.row(r);
            for (Index c = 0, count = std::min(r, l.cols); c < count; ++c)
                fma(row[c], negated, Doubles::load(own + c * lanes)).store(own + c * lanes);
        }
    }

    FactorStructure s_;
    Buffer<double> values_;
};

}  // namespace lowdim::detail
