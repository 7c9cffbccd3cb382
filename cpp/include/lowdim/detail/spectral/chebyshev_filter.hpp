// Chebyshev polynomials of a sparse M, which may be given as a product of two sparser factors.
#pragma once

#include "lowdim/detail/sparse/product.hpp"

namespace lowdim::detail {

class ChebyshevFilter {
public:
    /// M = second * first, or `second` alone if `first` has no rows. No eigenvalue is above `top`.
    ChebyshevFilter(SparseView first, SparseView second, double top)
        : first_(first),
          second_(second),
          top_(top),
          grain_(std::max(lists_per_task, second.rows / most_tasks)),
          by_length_(identity_order(second.rows)) {
        // Rows of one length in a run spare the product a mispredicted branch each.
        for (Index t = 0; t < ceil_div(second.rows, lists_per_task); ++t) {
            const Range rows = piece(t, lists_per_task, second.rows);
            std::ranges::stable_sort(by_length_.begin() + rows.begin, by_length_.begin() + rows.end,
                                     {}, [&](Id i) { return second.entries(i); });
        }
    }

    /// What a step reads, with each row counted as a few entries.
    Index entries() const {
        constexpr Index entries_per_row = 4;
        return (first_.rows > 0 ? first_.entries() : 0) + second_.entries() +
               entries_per_row * second_.rows;
    }

    /// T_degree(S) x for S = ((top + cut) I - 2 M) / (top - cut), by T_{j+1} = 2 S T_j - T_{j-1}.
    Rows apply(const Rows& x, double cut, Index degree, const Context& context) const {
        Rows current = padded_to_lanes(x);
        Rows previous = Rows::Zero(x.rows(), current.cols());
        Rows middle(first_.rows, current.cols());
        for (Index j = 0; j < degree; ++j, current.swap(previous)) {
            parallel_ranges(context, first_.rows, grain_,
                            [&](Range rows) { multiply_first(rows, current, middle); });
            const double weight = (j == 0 ? 1 : 2) / (top_ - cut);
            parallel_ranges(context, second_.rows, grain_, [&](Range rows) {
                recur(rows, first_.rows > 0 ? middle : current, -2 * weight, current,
                      weight * (top_ + cut), previous);
            });
        }
        return current.leftCols(x.cols());
    }

private:
    /// There are thousands of these loops, so each gets few, long tasks.
    static constexpr Index most_tasks = 64;

    void multiply_first(Range rows, const ConstView x, const View<double> image) const {
        const SparseView a = first_;
        for (Index c = 0; c < x.cols; c += Doubles::size)
            for (Index i = rows.begin; i < rows.end; ++i)
                sparse_row_times<1>(a, i, x.data + c, x.cols, image.row(i) + c);
    }

    /// previous = scale * second * middle + shift * current - previous.
    void recur(Range places, const ConstView middle, double scale, const ConstView current,
               double shift, const View<double> previous) const {
        const SparseView a = second_;
        const Id* const order = by_length_.data();
        for (Index c = 0; c < middle.cols; c += Doubles::size)
            for (Index place = places.begin; place < places.end; ++place) {
                const Id i = order[place];
                double image[Doubles::size];
                sparse_row_times<1>(a, i, middle.data + c, middle.cols, image);
                const Doubles rest =
                    shift * Doubles::load(current.row(i) + c) - Doubles::load(previous.row(i) + c);
                fma(scale, Doubles::load(image), rest).store(previous.row(i) + c);
            }
    }

    SparseView first_, second_;
    double top_;
    Index grain_;
    std::vector<Id> by_length_;
};

}  // namespace lowdim::detail
