// The steps of classical scaling that a fit on blocks takes one by one, and the input of MDS.
#pragma once

#include "lowdim/detail/pairwise/precomputed.hpp"
#include "lowdim/mds.hpp"

namespace lowdim::detail {

/// The dissimilarities among the rows of `x`, or `x` itself, checked, if they are precomputed.
Pairs dissimilarities(const Data& x, const Metric& metric, Gaps gaps, const Context& context);

/// A model whose `transform` gives any row its features under the `landmarks`.
ClassicalMdsModel classical_mds_basis(const Data& landmarks, const ClassicalMdsOptions& options,
                                      const Context& context);

/// The model, without an embedding, from that basis and the summary of all the rows' features.
ClassicalMdsModel classical_mds_from_features(ClassicalMdsModel basis, const Summary& features,
                                              const ClassicalMdsOptions& options,
                                              const Context& context);

}  // namespace lowdim::detail
