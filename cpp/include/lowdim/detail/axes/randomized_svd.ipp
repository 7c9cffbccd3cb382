// The definitions for randomized_svd.hpp.
#pragma once

#include "lowdim/detail/axes/randomized_svd.hpp"
#include "lowdim/detail/dense/householder.hpp"
#include "lowdim/detail/support/random.hpp"

namespace lowdim {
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
            axes.vectors * square_roots(axes.values).cwiseInverse().asDiagonal();
        y = product(y, whitening, context);
        if (axes.values.minCoeff() > well_conditioned * axes.values[0]) break;
    }
    return y;
}

LOWDIM_DEFINE Index power_iterations(const RandomizedOptions& options, Index k, Index most) {
    // Under a tenth of the values, a pass is cheap beside the exact routes, and more are taken.
    constexpr Index values_per_cheap_pass = 10;
    constexpr Index cheap_passes = 7;
    constexpr Index dear_passes = 4;
    const Index iterations =
        options.n_iter.value_or(values_per_cheap_pass * k < most ? cheap_passes : dear_passes);
    require_at_least("n_iter", double(iterations), 0);
    return iterations;
}

LOWDIM_DEFINE Rows power_sketch(const SymmetricOperator& s, Index k, Index q,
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
    const Svd reduced = tall_svd(m.transposed_times<T>(range, context), false, context);
    return {product<Columns>(range, reduced.v.leftCols(k), context), reduced.values.head(k),
            reduced.u};
}

LOWDIM_DEFINE Svd sketched_svd(const TallMatrix& m, Index k, const RandomizedOptions& options,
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

LOWDIM_DEFINE Svd randomized_svd(const Data& a, Index k, const RandomizedOptions& options,
                                 const Context& context) {
    using namespace detail;
    const double size = check_samples(a, context, "A").magnitude().maxCoeff();
    require(k >= 1 && k <= std::min(a.rows(), a.cols()), "n_components must be between 1 and ",
            std::min(a.rows(), a.cols()), ", not ", k);
    const TallMatrix m(a, Vector::Zero(a.cols()), Vector::Ones(a.cols()), context);
    Svd result = sketched_svd(m, k, options, suits_float(a, size), context);
    result.v.conservativeResize(Eigen::NoChange, k);
    if (m.is_transposed()) result.u.swap(result.v);
    fix_signs(result);
    return result;
}

}  // namespace lowdim
