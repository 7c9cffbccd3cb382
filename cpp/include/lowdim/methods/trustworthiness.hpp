// How well an embedding's neighbourhoods agree with the data's (Venna and Kaski).
#pragma once

#include "lowdim/neighbors/search.hpp"

namespace lowdim {

/// 1 if each row's `k` nearest in the embedding are among its `k` nearest in `x`, and less the
/// further down `x`'s ranking they stand. Ranks are counted a strip at a time, so memory is linear
/// in n.
inline double trustworthiness(const Data& x, const Data& embedding, Index k = 5,
                              const Metric& metric = {}, const Context& context = {}) {
    const Index n = x.rows();
    check_samples(x, context);
    require(embedding.rows() == n, "the embedding has ", embedding.rows(), " rows, but X has ", n);
    require(2 * k < n, "n_neighbors (", k, ") should be less than n_samples / 2 (", double(n) / 2,
            ")");
    require(metric.kind != MetricKind::precomputed || !x.sparse(),
            "ranks need all the distances, not a sparse matrix");
    const Matrix<Id> shown = knn(embedding, k, {}, context).indices;
    std::atomic<Index> penalty = 0;
    for_each_strip(distances(x, metric, context), context.phase("ranks"),
                   [&](Range rows, View<double> strip) {
                       Index sum = 0;
                       for (Index i = rows.begin; i < rows.end; ++i) {
                           double* const row = strip.row(i - rows.begin);
                           row[i] = infinity;
                           for (const Id j : shown.row(i)) {
                               // Of equally distant rows, the lower index ranks first.
                               const double own = row[j];
                               Index rank = 1;
                               for (Index other = 0; other < j; ++other) rank += row[other] <= own;
                               for (Index other = j + 1; other < n; ++other)
                                   rank += row[other] < own;
                               sum += std::max<Index>(rank - k, 0);
                           }
                       }
                       penalty += sum;
                   });
    return 1 - 2 * double(penalty) / (double(n) * double(k) * double(2 * n - 3 * k - 1));
}

}  // namespace lowdim
