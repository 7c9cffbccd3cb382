// The steps of a truncated SVD, for rows in memory and for blocks in other processes. Its axes are
// those of a PCA about the origin.
#pragma once

#include "lowdim/truncated_svd.hpp"

namespace lowdim::detail {

/// A summary whose scatter is X^T X. It counts one row more, since PCA takes one for the mean.
Summary about_origin(Summary summary);

/// The options of that PCA, for the summarised rows.
PcaOptions axes_options(const TruncatedSvdOptions& options, const Summary& summary);

/// The scatter of the rows about `mean` along each of the `components`. It adds up over blocks.
/// Taken from the singular values instead, it would cancel under a large mean.
Vector scatter_along(const Data& x, const Vector& mean, const Rows& components,
                     const Context& context);

TruncatedSvdModel model_of_axes(PcaModel axes, const Summary& summary, const Vector& scatter);

}  // namespace lowdim::detail
