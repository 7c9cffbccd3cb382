// The scales of the standardised Euclidean and the Mahalanobis metrics.
#pragma once

#include "lowdim/pca.hpp"

namespace lowdim::detail {

/// Each column's variance. One that never varies has no scale, and is left out by an infinite one.
Vector column_scales(const Summary& summary);

/// From a PCA with all its components. Directions without variance are left out, as whitening
/// leaves them out.
Rows inverse_covariance(const PcaModel& all, const Context& context);

/// From a covariance that the caller gives.
Rows inverse_covariance(const Data& covariance, const Context& context);

}  // namespace lowdim::detail
