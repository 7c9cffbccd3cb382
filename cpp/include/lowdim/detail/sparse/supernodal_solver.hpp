// The two triangular solves with a supernodal factor L, for a vector of right-hand sides at a time.
#pragma once

#include "lowdim/detail/sparse/supernodes.hpp"

namespace lowdim::detail {

class SupernodalSolver {
public:
    SupernodalSolver(const FactorStructure& structure, double* values)
        : s_(structure), values_(values) {}

    /// (L L^T)^-1 B, in the matrix's own order.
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

    View<double> block(const Supernode& node) const { return node.block_in(values_); }

    /// A solve takes this many rows of a block at once, which then share the vectors that they
    /// load.
    static constexpr int group = 4;

    /// It waits for the memory, so it fetches the factor this far ahead.
    static constexpr Index values_ahead = 256;
    static constexpr Index values_per_line = 8;

    /// And this many cache lines of a source, before it turns to that.
    static constexpr int first_lines = 16;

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
    static constexpr Index values_per_share = 1 << 15;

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
        const std::vector<Index> starts =
            starts_of(std::ssize(level), [&](Index i) { return parts_of(s_.nodes[level[i]]); });
        Rows sums(starts.back(), cholesky_panel * lanes);
        parallel_for(context, starts.back(), [&](Index t) {
            const Index i = std::ranges::upper_bound(starts, t) - starts.begin() - 1;
            sums.row(t).setZero();
            gather(s_.nodes[level[i]], t - starts[i], starts[i + 1] - starts[i], &sums(t, 0));
        });
        parallel_for(context, std::ssize(level), [&](Index i) {
            const Supernode& node = s_.nodes[level[i]];
            Eigen::Map<Eigen::RowVectorXd> own(x + node.cols.begin * lanes,
                                               node.cols.size() * lanes);
            for (Index t = starts[i]; t < starts[i + 1]; ++t) own += sums.row(t).head(own.size());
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
                    prefetch_lines<first_lines>(block(s_.nodes[next.node]).row(next.rows.begin));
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
            in_groups({0, l.cols}, [&](Index first, auto count) {
                double* const unknowns = own + first * lanes;
                subtract_dots<count>(l.block({first, first + count}, {0, first}), own,
                                     [&](int r) { return unknowns + r * lanes; });
                for (Index r = first; r < first + count; ++r) {
                    double* const unknown = own + r * lanes;
                    subtract_dots<1>(l.block({r, r + 1}, {first, r}), unknowns,
                                     [&](int) { return unknown; });
                    (Doubles::load(unknown) * (1 / l(r, r))).store(unknown);
                }
            });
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
            // The groups go from the last row up, against the direction that is fetched ahead.
            in_groups({0, l.cols}, [&](Index from_end, auto count) {
                const Index first = l.cols - from_end - count;
                double* const unknowns = own + first * lanes;
                for (Index r = std::max<Index>(first - group, 0); r < first; ++r)
                    for (Index c = 0; c <= r; c += values_per_line) prefetch(l.row(r) + c);
                for (Index r = first + count - 1; r >= first; --r) {
                    double* const unknown = own + r * lanes;
                    (Doubles::load(unknown) * (1 / l(r, r))).store(unknown);
                    subtract_rows<1>(
                        l.block({r, r + 1}, {first, r}), [&](int) { return unknown; }, unknowns);
                }
                subtract_rows<count>(
                    l.block({first, first + count}, {0, first}),
                    [&](int r) { return unknowns + r * lanes; }, own);
            });
        };
        solve_level(level, x, context, parts_of, gather, finish);
    }

    const FactorStructure& s_;
    double* values_;
};

}  // namespace lowdim::detail
