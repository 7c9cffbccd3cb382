// Rules that choose the number of components from a descending spectrum.
#pragma once

#include <numbers>

#include "lowdim/detail/support/numbers.hpp"

namespace lowdim::detail {

/// The fewest components whose share of `total` exceeds `fraction`; all of them if none do.
inline Index rank_for_fraction(const Vector& spectrum, double total, double fraction) {
    double share = 0;
    for (Index k = 0; k < spectrum.size(); ++k)
        if (total <= 0 || (share += spectrum[k] / total) > fraction) return k + 1;
    return spectrum.size();
}

/// The rank with the most evidence under probabilistic PCA, for `n` samples: Laplace's
/// approximation in Minka, "Automatic choice of dimensionality for PCA" (2000).
inline Index rank_by_evidence(const Vector& spectrum, Index samples) {
    using std::log, std::numbers::pi;
    if (spectrum[0] <= 0) return 1;
    // Zeros need a logarithm, so they stand far below the smallest real value.
    const double least = (spectrum.array() > 0).select(spectrum, infinity).minCoeff();
    const double zero = epsilon * least / spectrum[0];
    const Vector lambda = (spectrum / spectrum[0]).cwiseMax(zero);
    const Index d = lambda.size();
    const double n = double(samples);
    // The curvature for turning axis i towards a later j is n (l_i - l_j) (1 / m_j - 1 / l_i), with
    // m_j = l_j for a kept axis and the noise for another. Between tied axes it vanishes, but an
    // angle spans only pi, which is the width of a Gaussian of curvature 2 / pi.
    constexpr double tie = 1e-9;  // the digits that an eigenvalue is trusted to
    std::vector<Index> untied(d);
    double prior = 0;
    double kept_logs = 0;
    double curvature = 0;
    double best = -infinity;
    Index best_rank = 1;
    for (Index k = 1; k < d && lambda[k - 1] > zero; ++k) {
        const Index last = k - 1;
        const double freedom = double(d - last) / 2;
        prior += std::lgamma(freedom) - freedom * log(pi) - log(2.0);
        kept_logs += log(lambda[last]);
        for (untied[last] = k;
             untied[last] < d && lambda[untied[last]] >= lambda[last] * (1 - tie);)
            ++untied[last];
        curvature += double(untied[last] - k) * log(2 / pi);
        for (Index j = untied[last]; j < d; ++j) curvature += log(n * (lambda[last] - lambda[j]));
        const double noise = lambda.tail(d - k).mean();
        double across = 0;
        for (Index i = 0; i < k; ++i) {
            if (untied[i] <= last) curvature += log(1 / lambda[last] - 1 / lambda[i]);
            if (untied[i] < d)
                across += double(d - std::max(k, untied[i])) * log(1 / noise - 1 / lambda[i]);
        }
        const double rank = double(k);
        const double angles = double(d) * rank - rank * (rank + 1) / 2;
        const double evidence = prior - n / 2 * (kept_logs + double(d - k) * log(noise)) +
                                (angles + rank) / 2 * log(2 * pi) - (curvature + across) / 2 -
                                rank / 2 * log(n);
        if (evidence > best) {
            best = evidence;
            best_rank = k;
        }
    }
    return best_rank;
}

}  // namespace lowdim::detail
