// The definitions for scores.hpp.
#pragma once

#include "lowdim/detail/axes/moments.hpp"
#include "lowdim/detail/neighbors/ranks.hpp"
#include "lowdim/detail/neighbors/search.hpp"
#include "lowdim/scores.hpp"

namespace lowdim {
namespace detail {

inline void check_embedding(const Data& x, const Data& embedding, const Metric& metric,
                            const Context& context) {
    check_samples(x, metric, context);
    check_samples(embedding, context, "the embedding");
    require(embedding.rows() == x.rows(), "the embedding has ", embedding.rows(),
            " rows, but X has ", x.rows());
    require(metric.kind != MetricKind::precomputed || !x.sparse(),
            "a score needs all the distances, not a sparse matrix");
}

/// 1 less the scaled sum of how far past k each row's nearest in `shown` rank in `ranked`.
inline double rank_score(const Data& shown, const Metric& shown_metric, const Data& ranked,
                         const Metric& metric, Index k, const Context& context) {
    const Index n = shown.rows();
    require(2 * k < n, "n_neighbors (", k, ") should be less than n_samples / 2 (", double(n) / 2,
            ")");
    const Matrix<Id> nearest =
        nearest_neighbors({one_off(shown, shown_metric)}, k, context).indices;
    const Index penalty =
        (neighbor_ranks(one_off(ranked, metric), nearest, context).cast<Index>().array() - k)
            .max(Index(0))
            .sum();
    return 1 - 2 * double(penalty) / (double(n) * double(k) * double(2 * n - 3 * k - 1));
}

/// The moments of the data's distances (first) and the embedding's (second).
struct DistanceMoments {
    Index count = 0;
    Eigen::Vector2d mean = {0, 0};
    Eigen::Vector2d squares = {0, 0};  ///< About the means, as is `product`.
    double product = 0;
    double squared_error = 0;
    Eigen::Vector2d mean_remainder = {0, 0};

    void add(const DistanceMoments& more) {
        if (more.count == 0) return;
        product += more.product + join_moments(*this, more).prod();
        squared_error += more.squared_error;
    }
};

inline DistanceMoments distance_moments(const Data& x, const Data& embedding, const Metric& metric,
                                        const Context& context) {
    check_embedding(x, embedding, metric, context);
    const Index n = x.rows();
    const Pairs given = distances(x, metric, context);
    const Pairs shown = distances(embedding, {}, context);
    std::vector<DistanceMoments> parts(ceil_div(n, tile_size));
    parallel_for(given.allowed(context).phase("distances").main_loop(), std::ssize(parts),
                 [&](Index down) {
                     Rows a(tile_size, tile_size);
                     Rows b(tile_size, tile_size);
                     const Range rows = piece(down, tile_size, n);
                     for (Index across = 0; across <= down; ++across) {
                         const Range cols = piece(across, tile_size, n);
                         given.fill(rows, cols, a.topLeftCorner(rows.size(), cols.size()));
                         shown.fill(rows, cols, b.topLeftCorner(rows.size(), cols.size()));
                         for (Index i = across == down; i < rows.size(); ++i) {
                             const Index count = across == down ? i : cols.size();
                             const auto p = a.row(i).head(count).array();
                             const auto q = b.row(i).head(count).array();
                             const double mp = p.mean();
                             const double mq = q.mean();
                             parts[down].add({count,
                                              {mp, mq},
                                              {(p - mp).square().sum(), (q - mq).square().sum()},
                                              ((p - mp) * (q - mq)).sum(),
                                              (p - q).square().sum()});
                         }
                     }
                 });
    DistanceMoments total;
    for (const DistanceMoments& part : parts) total.add(part);
    return total;
}

}  // namespace detail

LOWDIM_DEFINE double trustworthiness(const Data& x, const Data& embedding, Index k,
                                     const Metric& metric, const Context& context) {
    using namespace detail;
    check_embedding(x, embedding, metric, context);
    return rank_score(embedding, {}, x, metric, k, context);
}

LOWDIM_DEFINE double continuity(const Data& x, const Data& embedding, Index k, const Metric& metric,
                                const Context& context) {
    using namespace detail;
    check_embedding(x, embedding, metric, context);
    return rank_score(x, metric, embedding, {}, k, context);
}

LOWDIM_DEFINE double neighbor_recall(const Data& x, const Data& embedding, Index k,
                                     const Metric& metric, const Context& context) {
    using namespace detail;
    check_embedding(x, embedding, metric, context);
    const Matrix<Id> given = nearest_neighbors({one_off(x, metric)}, k, context).indices;
    const Matrix<Id> shown = nearest_neighbors({one_off(embedding)}, k, context).indices;
    std::vector<Index> near_to(x.rows(), -1);
    Index kept = 0;
    for (Index i = 0; i < x.rows(); ++i) {
        for (const Id j : given.row(i)) near_to[j] = i;
        for (const Id j : shown.row(i)) kept += near_to[j] == i;
    }
    return double(kept) / double(given.size());
}

LOWDIM_DEFINE double stress(const Data& x, const Data& embedding, bool rescale,
                            const Metric& metric, const Context& context) {
    using namespace detail;
    const DistanceMoments m = distance_moments(x, embedding, metric, context);
    const double given = m.squares[0] + double(m.count) * square(m.mean[0]);
    const double shown = m.squares[1] + double(m.count) * square(m.mean[1]);
    require(given > 0, "stress needs at least two different rows in X");
    if (!rescale || shown == 0) return std::sqrt(m.squared_error) / std::sqrt(given);
    const double shared = m.product + double(m.count) * m.mean.prod();
    return std::sqrt(std::max(1 - square(shared / std::sqrt(given) / std::sqrt(shown)), 0.0));
}

LOWDIM_DEFINE double residual_variance(const Data& x, const Data& embedding, const Metric& metric,
                                       const Context& context) {
    using namespace detail;
    const DistanceMoments m = distance_moments(x, embedding, metric, context);
    // The rounding of a distance over many columns.
    constexpr double distance_error = 64 * epsilon;
    require(m.squares[0] > double(m.count) * square(distance_error * m.mean[0]),
            "the distances in X are all equal, so they have no variance to explain");
    if (m.squares[1] == 0) return 1;
    return std::max(1 - square(m.product / std::sqrt(m.squares[0]) / std::sqrt(m.squares[1])), 0.0);
}

}  // namespace lowdim
