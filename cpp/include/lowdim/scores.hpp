// Scores for an embedding. Pairs are visited a tile at a time, so memory is linear in n.
// `metric` applies to the data; the embedding is always Euclidean.
#pragma once

#include "lowdim/neighbors.hpp"

namespace lowdim {

/// Up to 1: are each row's `k` nearest in the embedding also near in the data? (Venna and Kaski)
double trustworthiness(const Data& x, const Data& embedding, Index k = 5, const Metric& metric = {},
                       const Context& context = {});

/// Up to 1: are each row's `k` nearest in the data also near in the embedding?
double continuity(const Data& x, const Data& embedding, Index k = 5, const Metric& metric = {},
                  const Context& context = {});

/// The share of each row's `k` nearest in the data that are among its `k` nearest in the embedding.
double neighbor_recall(const Data& x, const Data& embedding, Index k = 10,
                       const Metric& metric = {}, const Context& context = {});

/// sqrt(sum (d - delta)^2 / sum delta^2), for the embedding's distances d and the data's delta.
/// With `rescale`, the embedding is first given the size that fits best.
double stress(const Data& x, const Data& embedding, bool rescale = false, const Metric& metric = {},
              const Context& context = {});

/// 1 - r^2, for the correlation r between the data's distances and the embedding's.
double residual_variance(const Data& x, const Data& embedding, const Metric& metric = {},
                         const Context& context = {});

}  // namespace lowdim

#ifndef LOWDIM_COMPILED
#include "lowdim/detail/methods/scores.ipp"
#endif
