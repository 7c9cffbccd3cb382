// Metrics and kernels, and their matrices.
#pragma once

#include "lowdim/linalg.hpp"

namespace lowdim {

/// A user's function of pairs: sets out(i, j) for row i of `a` and row j of `b`. It is called on
/// the calling thread only.
using PairFunction = Callback<void(ConstView a, ConstView b, View<double> out)>;

enum class MetricKind {
    euclidean,
    sqeuclidean,
    manhattan,
    chebyshev,
    minkowski,
    cosine,       ///< 1 - cos(angle). A zero row is at distance 1 from every other row.
    correlation,  ///< The cosine distance of rows less their means.
    precomputed,  ///< The input holds distances: entry (i, j) is from row i to training row j.
    custom,
    haversine,   ///< The angle between points on a sphere, given as latitude and longitude in
                 ///< radians.
    seuclidean,  ///< Euclidean, with each column in units of its standard deviation.
    mahalanobis,
    braycurtis,  ///< sum |x - y| / sum |x + y|
    canberra,    ///< sum |x - y| / (|x| + |y|)
    hamming,     ///< The share of the columns that differ.
    // The rest compare the sets of columns that are not zero.
    jaccard,
    dice,
    rogerstanimoto,
    russellrao,
    sokalsneath,
    yule,
};

struct Metric {
    MetricKind kind = MetricKind::euclidean;
    double p = 2;                ///< The exponent of `minkowski`.
    PairFunction function = {};  ///< The distances of `custom`.
    /// Whether `function` takes rows with NaN for missing values.
    bool takes_nan = false;
    /// Whether a call of `function` costs more than a few pairs do. It then gets whole blocks, in
    /// which a pair may stand twice and a row may meet itself.
    bool whole_blocks = false;
    /// What `seuclidean` needs: a row with the columns' variances, of which an infinite one leaves
    /// its column out. And what `mahalanobis` needs: the inverse of their covariance.
    std::optional<OwnedData> scales = {};

    /// The kind, with the Minkowski exponents that have faster kernels replaced by those.
    MetricKind resolved() const;
};

/// The matrix of distances among the rows of `x`.
template <class T = double>
Matrix<T> distance_matrix(const Data& x, const Metric& metric = {}, const Context& context = {});

/// The matrix of distances from the rows of `x` to the rows of `y`.
template <class T = double>
Matrix<T> distance_matrix(const Data& x, const Data& y, const Metric& metric = {},
                          const Context& context = {});

enum class KernelKind {
    linear,       ///< x.y
    poly,         ///< (gamma x.y + coef0)^degree
    rbf,          ///< exp(-gamma |x - y|^2)
    laplacian,    ///< exp(-gamma |x - y|_1)
    sigmoid,      ///< tanh(gamma x.y + coef0)
    cosine,       ///< x.y / (|x| |y|), and 0 for a zero row
    precomputed,  ///< The input holds the values: entry (i, j) is for row i and training row j.
    custom,
};

struct Kernel {
    KernelKind kind = KernelKind::linear;
    std::optional<double> gamma = {};  ///< By default 1 / the number of columns.
    double degree = 3;
    double coef0 = 1;
    PairFunction function = {};  ///< The values of `custom`.
    bool whole_blocks = false;   ///< As in `Metric`.

    /// The same kernel, with the default gamma settled for rows of this width.
    Kernel for_width(Index cols) const {
        return {kind, gamma.value_or(1 / double(cols)), degree, coef0, function, whole_blocks};
    }
};

/// The kernel matrix of the rows of `x`.
template <class T = double>
Matrix<T> kernel_matrix(const Data& x, const Kernel& kernel = {}, const Context& context = {});

/// The kernel matrix between the rows of `x` and the rows of `y`.
template <class T = double>
Matrix<T> kernel_matrix(const Data& x, const Data& y, const Kernel& kernel = {},
                        const Context& context = {});

}  // namespace lowdim

#ifndef LOWDIM_COMPILED
#include "lowdim/detail/pairwise/all.ipp"
#endif
