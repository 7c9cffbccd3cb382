// Principal component analysis.
#pragma once

#include "lowdim/in_float.hpp"
#include "lowdim/summary.hpp"

namespace lowdim {

/// All are exact, apart from `randomized`.
enum class PcaSolver {
    automatic,   ///< The cheaper of `covariance` and `krylov`.
    covariance,  ///< The covariance of tall data, or the Gram matrix of wide data.
    krylov,      ///< Passes over the data. For few components, or sparse data.
    full,        ///< QR and SVD.
    randomized,  ///< An approximation whose accuracy depends on `PcaOptions::randomized`.
};

struct PcaOptions {
    /// How many components to keep. By default min(rows, columns), unless a rule below chooses.
    OptionalIndex n_components = {};
    /// Keep the fewest components that explain more than this share of the variance.
    std::optional<double> variance_fraction = {};
    /// Choose the number by Minka's maximum-likelihood rule. Needs rows >= columns.
    bool mle = false;
    /// Scale each coordinate to unit variance.
    bool whiten = false;
    PcaSolver solver = PcaSolver::automatic;
    /// The relative residual at which the Krylov solver stops; 0 means machine precision.
    double tolerance = 0;
    RandomizedOptions randomized = {};
};

struct PcaModel {
    Vector mean;
    /// Orthonormal rows, by falling variance. The largest entry of each is positive.
    Rows components;
    /// The variance along each component, with n - 1 in the denominator.
    Vector explained_variance;
    /// The mean variance of the components that were left out, of the min(rows, columns) there are.
    double noise_variance = 0;
    /// Whether coordinates are scaled to unit variance. Those of no variance are then zero.
    bool whiten = false;
    /// Each component's share of the total variance.
    Vector explained_variance_ratio;
    /// The singular values of the centred data.
    Vector singular_values;
    /// The training rows' coordinates. Only `pca` computes them.
    Rows embedding;

    /// The coordinates of new rows, as double or float.
    template <class T = double>
    Matrix<T> transform(const Data& x, const Context& context = {}) const;
    /// As `transform`, for rows whose values a fit has checked already.
    template <class T = double>
    Matrix<T> coordinates(const Data& x, const Context& context = {}) const;

    /// The rows that have these coordinates.
    Rows inverse_transform(const Data& y, const Context& context = {}) const;
    /// Each row's mean squared difference from its reconstruction.
    Vector reconstruction_error(const Data& x, const Context& context = {}) const;
    /// Each row's log density under probabilistic PCA; minus infinity if the model is singular.
    Vector log_likelihood(const Data& x, const Context& context = {}) const;
    /// The model's covariance: its variances along the components, and the noise across them.
    Rows covariance(const Context& context = {}) const;
    /// The inverse of the covariance.
    Rows precision(const Context& context = {}) const;
};

/// Principal component analysis of the rows of `x`, dense or sparse.
PcaModel pca(const Data& x, const PcaOptions& options = {}, const Context& context = {});

/// As `pca`, without the pass that computes `embedding`.
PcaModel fit_pca(const Data& x, const PcaOptions& options = {}, const Context& context = {});

template <detail::FloatMatrix X>
InFloat<PcaModel> pca(const X& x, const PcaOptions& options = {}, const Context& context = {}) {
    const Data rows(x);
    InFloat<PcaModel> model{fit_pca(rows, options, context), {}};
    model.embedding = model.coordinates<float>(rows, context);
    return model;
}

/// The PCA of the summarised rows. The solver options play no part.
PcaModel pca_from_summary(const Summary& summary, const PcaOptions& options = {},
                          const Context& context = {});

}  // namespace lowdim

#ifndef LOWDIM_COMPILED
#include "lowdim/detail/methods/pca.ipp"
#endif
