// About how long each way of searching takes.
#pragma once

#include "lowdim/detail/neighbors/row_sketch.hpp"

namespace lowdim::detail {

/// Times are per sought row, in nanoseconds as they were measured. Only their ratios matter.
class SearchCosts {
public:
    SearchCosts(const Data& x, MetricKind kind, Index distinct) {
        const double cols = double(x.cols());
        const double entries = x.sparse() ? double(x.sparse()->entries()) / double(x.rows()) : cols;
        estimate_ = per_step + (goes_by_entries(x) ? per_entry * entries : per_byte * cols);
        by_columns_ =
            kind != MetricKind::correlation && both_very_sparse(x, x, sparse_for_products);
        const double pair = by_columns_
                                ? per_sparse_pair + per_shared_column * shared_columns(*x.sparse())
                                : per_dense_pair + per_dense_column * cols;
        all_pairs_ = pair * double(distinct);
    }

    /// Of dense rows, it scans only the share of the pairs that are close.
    double exact(double close_share = 1) const {
        constexpr double estimates_per_row = 300;
        return by_columns_
                   ? all_pairs_
                   : std::min(all_pairs_, walk(estimates_per_row) + close_share * all_pairs_);
    }
    /// A long walk has a large pool to keep in order, too.
    double walk(double estimates) const {
        constexpr double twice_as_slow = 4000;
        return estimates * (estimate_ + per_step * estimates / twice_as_slow);
    }
    /// Of a graph whose lists are `scale` times the shortest, with its sample.
    double graph(Index scale) const {
        constexpr double estimates_per_scale = 400;
        // Very sparse rows are mostly text, on which a graph often turns out to be in vain.
        constexpr double risk_of_text = 4;
        return (by_columns_ ? risk_of_text : 1) *
               walk(estimates_per_scale * double(scale) * std::sqrt(double(scale)));
    }
    /// On easy data.
    double least_walk(Index breadth) const {
        constexpr double estimates_per_candidate = 12;
        return walk(estimates_per_candidate * double(breadth));
    }

private:
    static constexpr double per_step = 22;
    static constexpr double per_byte = 0.05;
    static constexpr double per_entry = 2;
    static constexpr double per_dense_pair = 0.3;
    static constexpr double per_dense_column = 0.012;
    static constexpr double per_sparse_pair = 1;
    static constexpr double per_shared_column = 1.2;

    /// Of two random rows, from a sample of pairs.
    static double shared_columns(SparseView x) {
        constexpr Index pairs = 256;
        Random random;
        const auto draw = [&] { return Index(random.uniform() * double(x.rows)); };
        Index shared = 0;
        for (Index p = 0; p < pairs; ++p) {
            const Index i = draw();
            merge_rows(x, i, x, draw(), 0,
                       [&](Id, double a, double b) { shared += a != 0 && b != 0; });
        }
        return double(shared) / double(pairs);
    }

    double estimate_, all_pairs_;
    bool by_columns_;
};

}  // namespace lowdim::detail
