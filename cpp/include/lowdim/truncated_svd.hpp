// The leading singular vectors of rows that are not centred, as in latent semantic analysis.
#pragma once

#include "lowdim/pca.hpp"

namespace lowdim {

struct TruncatedSvdOptions {
    /// At most the number of columns. There are never more components than rows.
    Index n_components = 2;
    /// The rest are as for PCA.
    PcaSolver solver = PcaSolver::automatic;
    double tolerance = 0;
    RandomizedOptions randomized = {};
};

struct TruncatedSvdModel {
    /// Orthonormal rows, by falling singular value. The largest entry of each is positive.
    Rows components;
    Vector singular_values;
    /// The variance of each coordinate, over n. The first is often not the largest, since its
    /// component follows the mean.
    Vector explained_variance;
    /// Those, as shares of the rows' total variance.
    Vector explained_variance_ratio;
    /// The training rows' coordinates. Only `truncated_svd` computes them.
    Rows embedding = {};

    /// The coordinates of new rows, as double or float.
    template <class T = double>
    Matrix<T> transform(const Data& x, const Context& context = {}) const;
    /// The rows that have these coordinates.
    Rows inverse_transform(const Data& y, const Context& context = {}) const;
};

/// The truncated singular value decomposition of `x`, dense or sparse.
TruncatedSvdModel truncated_svd(const Data& x, const TruncatedSvdOptions& options = {},
                                const Context& context = {});

/// As `truncated_svd`, without the pass that computes `embedding`.
TruncatedSvdModel fit_truncated_svd(const Data& x, const TruncatedSvdOptions& options = {},
                                    const Context& context = {});

template <detail::FloatMatrix X>
InFloat<TruncatedSvdModel> truncated_svd(const X& x, const TruncatedSvdOptions& options = {},
                                         const Context& context = {}) {
    const Data rows(x);
    InFloat<TruncatedSvdModel> model{fit_truncated_svd(rows, options, context), {}};
    model.embedding = model.transform(rows, context);
    return model;
}

}  // namespace lowdim

#ifndef LOWDIM_COMPILED
#include "lowdim/detail/methods/truncated_svd.ipp"
#endif
