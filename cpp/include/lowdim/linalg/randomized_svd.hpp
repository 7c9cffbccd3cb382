// The leading singular triplets by randomized subspace iteration (Halko, Martinsson and Tropp).
#pragma once

#include "lowdim/linalg/krylov.hpp"
#include "lowdim/linalg/svd.hpp"
#include "lowdim/linalg/tall_matrix.hpp"
#include "lowdim/support/random.hpp"

namespace lowdim {

struct RandomizedOptions {
    /// Extra directions in the sketch. More make the trailing values more accurate.
    Index n_oversamples = 10;
    /// Power iterations, which matter where the spectrum decays slowly. By default 7 when fewer
    /// than a tenth of the values are wanted, and 4 otherwise.
    OptionalIndex n_iter = {};
    std::uint64_t seed = 0;
};

namespace detail {

/// An orthonormal basis of the columns: by whitening twice where they are far from dependent,
/// which is all matrix products, and by Householder reflections otherwise.
inline Rows column_basis(Rows y, const Context& context) {
    // Whitening errs by eps over the least share in the Gram matrix's spectrum. Above the first
    // share a second pass mends that, and above the second there is nothing to mend.
    constexpr double independent = 1e-10;
    constexpr double well_conditioned = 1e-2;
    for (int pass = 0; pass < 2; ++pass) {
        const auto gram = product<Columns>(y.transpose(), y, context);
        const Eigenpairs axes = symmetric_eigen(gram, y.cols(), context);
        if (!(axes.values.minCoeff() > independent * axes.values[0]))
            return orthonormalized(y, context);
        const Columns whitening =
            axes.vectors * axes.values.cwiseSqrt().cwiseInverse().asDiagonal();
        y = product(y, whitening, context);
        if (axes.values.minCoeff() > well_conditioned * axes.values[0]) break;
    }
    return y;
}

/// The power iterations for `k` of the `most` values there are.
inline Index power_iterations(const RandomizedOptions& options, Index k, Index most) {
    // Under a tenth of the values, a pass is cheap beside the exact routes, and more are taken.
    const Index iterations = options.n_iter.value_or(10 * k < most ? 7 : 4);
    require_at_least("n_iter", double(iterations), 0);
    return iterations;
}

/// A basis of S^q G, for a random G of `k` columns and the oversamples. G itself if q is 0.
inline Rows power_sketch(const SymmetricOperator& s, Index k, Index q,
                         const RandomizedOptions& options, const Context& context) {
    require_at_least("n_oversamples", double(options.n_oversamples), 0);
    const Index width = k + std::min(options.n_oversamples, s.size - k);
    Rows sketch = Random(options.seed).matrix(s.size, width);
    for (Index i = 0; i < q; ++i) {
        const Context step = context.at(double(i) / double(q + 1));
        sketch = s.apply(sketch, step);
        sketch = column_basis(sketch * normalizing_scale(sketch.cwiseAbs().maxCoeff()), step);
    }
    return sketch;
}

/// With Q spanning M (M^T M)^q G for a random G, the SVD of the small Q^T M approximates M's.
/// The result's v has a column for every direction of the sketch.
template <class T>
Svd sketched_svd_in(const TallMatrix& m, Index k, const RandomizedOptions& options,
                    const Context& context) {
    const auto scatter_times = [&m](const Rows& b, const Context& c) {
        return m.gram_times<T>(b, c);
    };
    const Rows sketch = power_sketch({m.cols(), scatter_times}, k,
                                     power_iterations(options, k, m.cols()), options, context);
    const Rows range = column_basis(m.times<T>(sketch, context), context);
    const Svd small = tall_svd(m.transposed_times<T>(range, context), false, context);
    return {product<Columns>(range, small.v.leftCols(k), context), small.values.head(k), small.u};
}

/// Float is kept only if it can resolve the smallest wanted value.
inline Svd sketched_svd(const TallMatrix& m, Index k, const RandomizedOptions& options,
                        bool try_float, const Context& context) {
    const Context phase = context.phase("power iterations");
    if (try_float) {
        // Down to this share of the first, a singular value keeps four of float's digits.
        constexpr double resolved_in_float = 1e-3;
        Svd result = sketched_svd_in<float>(m, k, options, phase);
        if (result.values[k - 1] > resolved_in_float * result.values[0]) return result;
    }
    return sketched_svd_in<double>(m, k, options, phase);
}

}  // namespace detail

/// An approximation of the `k` leading singular triplets of dense or sparse `a`.
inline Svd randomized_svd(const Data& a, Index k, const RandomizedOptions& options = {},
                          const Context& context = {}) {
    const double size = check_samples(a, context, "A").magnitude().maxCoeff();
    require(k >= 1 && k <= std::min(a.rows(), a.cols()), "n_components must be between 1 and ",
            std::min(a.rows(), a.cols()), ", not ", k);
    const TallMatrix m(a, Vector::Zero(a.cols()), Vector::Ones(a.cols()), context);
    Svd result = detail::sketched_svd(m, k, options, suits_float(a, size), context);
    result.v.conservativeResize(Eigen::NoChange, k);
    if (m.is_transposed()) result.u.swap(result.v);
    result.fix_signs();
    return result;
}

}  // namespace lowdim
