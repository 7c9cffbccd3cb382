// Chebyshev polynomials of a sparse M, which may be given as a product of two sparser factors.
#pragma once

#include "lowdim/detail/sparse/product.hpp"
#include "lowdim/detail/support/csr.hpp"

namespace lowdim::detail {

class ChebyshevFilter {
public:
    /// The columns that one pass takes. Their cost follows the bytes, whatever a vector holds.
    static constexpr int narrow = 4;
    static constexpr int wide = 8;

    /// M = second * first, or `second` alone if `first` has no rows. No eigenvalue is above `top`.
    /// A step waits for the memory, so it takes the rows in an `order` that keeps linked ones
    /// close. No sum changes its terms' order, and so no bit of the result depends on it.
    ChebyshevFilter(SparseView first, SparseView second, std::vector<Id> order, double top,
                    const Context& context)
        : top_(top), order_(std::move(order)) {
        // Rows of one length in a run spare the product a mispredicted branch each.
        parallel_ranges(context, second.rows, lists_per_task, [&](Range rows) {
            std::ranges::stable_sort(order_.begin() + rows.begin, order_.begin() + rows.end, {},
                                     [&](Id i) { return second.entries(i); });
        });
        place_ = inverse_order(order_);
        if (first.rows == 0) {
            second_ = renumbered(second, order_, place_, context);
            return;
        }
        std::vector<Id> middle_order = identity_order(first.rows);
        std::ranges::stable_sort(middle_order, {},
                                 [&](Id i) { return place_[first.columns(i)[0]]; });
        first_ = renumbered(first, middle_order, place_, context);
        second_ = renumbered(second, order_, inverse_order(middle_order), context);
    }

    /// What a step reads, with each row counted as a few entries.
    Index entries() const {
        constexpr Index entries_per_row = 4;
        return first_.starts.back() + second_.starts.back() + entries_per_row * second_.rows();
    }

    /// T_degree(S) x for S = ((top + cut) I - 2 M) / (top - cut), by T_{j+1} = 2 S T_j - T_{j-1}.
    Rows apply(const Rows& x, double cut, Index degree, const Context& context) const {
        if (x.cols() % wide == 0) return apply_by<wide>(x, cut, degree, context);
        if (x.cols() % narrow == 0) return apply_by<narrow>(x, cut, degree, context);
        Rows padded = Rows::Zero(x.rows(), round_up(x.cols(), narrow));
        padded.leftCols(x.cols()) = x;
        return apply(padded, cut, degree, context).leftCols(x.cols());
    }

private:
    template <int Width>
    Rows apply_by(const Rows& x, double cut, Index degree, const Context& context) const {
        Rows current = rows_in<Width>(x, order_, context);
        auto previous = uninitialized<Rows>(x.rows(), x.cols());
        parallel_ranges(context, x.rows(), block_rows_per_task, [&](Range rows) {
            previous.middleRows(rows.begin, rows.size()).setZero();
        });
        Rows middle(first_.rows(), x.cols());
        // One stretch per thread, whose rows then tend to stay in its cache from step to step.
        const auto stretch = [&](Index rows) {
            return std::max(lists_per_task, ceil_div(rows, context.thread_count()));
        };
        for (Index j = 0; j < degree; ++j, current.swap(previous)) {
            parallel_ranges(context, middle.rows(), stretch(middle.rows()),
                            [&](Range rows) { multiply_first<Width>(rows, current, middle); });
            const double weight = (j == 0 ? 1 : 2) / (top_ - cut);
            parallel_ranges(context, x.rows(), stretch(x.rows()), [&](Range rows) {
                recur<Width>(rows, middle.rows() > 0 ? middle : current, -2 * weight, current,
                             weight * (top_ + cut), previous);
            });
        }
        return rows_in<Width>(current, place_, context);
    }

    template <int Width>
    static Rows rows_in(const Rows& x, const std::vector<Id>& order, const Context& context) {
        auto result = uninitialized<Rows>(x.rows(), x.cols());
        parallel_ranges(context, x.rows(), block_rows_per_task, [&](Range rows) {
            for (Index i = rows.begin; i < rows.end; ++i)
                for (Index c = 0; c < x.cols(); c += Width)
                    result.row(i).segment<Width>(c) = x.row(order[i]).segment<Width>(c);
        });
        return result;
    }

    template <int Width>
    void multiply_first(Range rows, const ConstView x, const View<double> image) const {
        const SparseView a = first_;
        for (Index c = 0; c < x.cols; c += Width)
            for (Index i = rows.begin; i < rows.end; ++i)
                sparse_row_times<Width>(a, i, x.data + c, x.cols, image.row(i) + c);
    }

    /// previous = scale * second * middle + shift * current - previous.
    template <int Width>
    void recur(Range rows, const ConstView middle, double scale, const ConstView current,
               double shift, const View<double> previous) const {
        using Lanes = Vec<double, Width>;
        const SparseView a = second_;
        for (Index c = 0; c < middle.cols; c += Width)
            for (Index i = rows.begin; i < rows.end; ++i) {
                double image[Width];
                sparse_row_times<Width>(a, i, middle.data + c, middle.cols, image);
                LOWDIM_UNROLL for (int l = 0; l < Width; l += Lanes::size) {
                    double* const own = previous.row(i) + c + l;
                    const Lanes rest =
                        shift * Lanes::load(current.row(i) + c + l) - Lanes::load(own);
                    fma(scale, Lanes::load(image + l), rest).store(own);
                }
            }
    }

    double top_;
    std::vector<Id> order_, place_;
    FixedSparse first_, second_;
};

}  // namespace lowdim::detail
