// Kernel principal component analysis, and pre-images by kernel ridge regression.
#pragma once

#include "lowdim/detail/dense/cholesky.hpp"
#include "lowdim/detail/methods/landmarks.hpp"
#include "lowdim/detail/methods/linear_kernel.hpp"
#include "lowdim/detail/pairwise/kernels.hpp"
#include "lowdim/detail/pairwise/metrics.hpp"

namespace lowdim::detail {

struct KernelPcaOptions {
    /// At most one per row. By default, every component with a positive eigenvalue.
    OptionalIndex n_components = {};
    Kernel kernel = {};
    /// Drop the components whose eigenvalue is zero or negative, instead of giving zero columns.
    bool remove_zero_eig = false;
    SpectrumOptions eigen = {};
    /// Bytes of the kernel matrix to keep; the rest is recomputed in each pass, with the same
    /// result. By default a quarter of the available memory.
    std::optional<double> max_memory = {};
    /// Approximate the kernel through this many rows (Nystrom), in n x landmarks work.
    LandmarkOptions landmarks = {};
};

/// The spectrum of the centred kernel among the rows of `x`.
inline KernelSpectrum kernel_pca_spectrum(const Data& x, const KernelPcaOptions& options,
                                          const Context& context) {
    check_samples(x, context);
    const Index n = x.rows();
    const Index k = std::min(options.n_components.value_or(n), n);
    require_at_least("n_components", double(k), 1);
    require(options.max_memory.value_or(0) >= 0, "max_memory cannot be negative");
    KernelSpectrum spectrum;
    if (options.kernel.kind == KernelKind::linear) {
        spectrum = linear_spectrum(x, options.n_components ? k : std::min(n, x.cols()), context);
    } else {
        const double whole = SymmetricTiles::bytes(n);
        // The solver, the caller and other processes need the rest.
        constexpr double memory_share = 0.25;
        const double budget = options.max_memory         ? *options.max_memory
                              : whole < small_allocation ? whole
                                                         : memory_share * available_memory();
        require_memory(std::min(whole, budget) + spectrum_bytes(n, k, options.eigen),
                       message("Kernel PCA of ", n, " rows with ", k, " components"),
                       use_landmarks);
        const Context phase = context.phase("kernel");
        const SymmetricTiles tiles(kernel_values(x, options.kernel, phase), phase, budget);
        const double rounding =
            options.kernel.kind == KernelKind::precomputed ? x.rounding() : rounding_of<double>;
        spectrum = kernel_spectrum(CentredKernel(tiles, TileContent::kernel, phase, rounding), k,
                                   options.eigen, context);
    }
    return spectrum;
}

/// The coordinates of new rows.
inline Rows kernel_pca_transform(const Data& training, const Kernel& kernel,
                                 const KernelSpectrum& spectrum, const Data& queries,
                                 const Context& context) {
    const bool precomputed = kernel.kind == KernelKind::precomputed;
    spectrum.check(precomputed ? spectrum.eigenvectors.rows() : training.rows());
    if (precomputed)
        check_rows(queries, spectrum.eigenvectors.rows(), context);
    else
        check_queries(training, queries, {}, context);
    if (kernel.kind == KernelKind::linear)
        return project_linear(training, spectrum, queries, context);
    return project_kernel(kernel_values(queries, training, kernel, context), spectrum,
                          context.phase("projection"));
}

/// The features that a set of landmark rows gives, with `kernel_pca_transform`, to any row.
inline KernelSpectrum kernel_pca_basis(const Data& landmarks, const KernelPcaOptions& options,
                                       const Context& context) {
    require(options.kernel.kind != KernelKind::precomputed, landmarks_need_rows);
    return feature_basis(kernel_pca_spectrum(landmarks, {.kernel = options.kernel}, context),
                         options.n_components.value_or(1));
}

inline KernelFit fit_kernel_pca(const Data& x, const KernelPcaOptions& options,
                                const Context& context) {
    std::vector<Index> landmarks =
        choose_landmarks(x.rows(), options.n_components.value_or(1), options.landmarks);
    KernelFit fit;
    if (landmarks.empty()) {
        fit = exact_fit(kernel_pca_spectrum(x, options, context));
    } else {
        check_samples(x, context);
        require_at_least("n_components", double(options.n_components.value_or(1)), 1);
        const Data rows = x.select_rows(landmarks);
        const KernelSpectrum basis = kernel_pca_basis(rows, options, context);
        fit = landmark_fit(basis, std::move(landmarks), x.rows(),
                           options.n_components.value_or(basis.eigenvalues.size()), context,
                           [&](const KernelSpectrum& spectrum, Range block) {
                               return kernel_pca_transform(rows, options.kernel, spectrum,
                                                           x.select_rows(block), context);
                           });
    }
    if (options.remove_zero_eig || !options.n_components) {
        fit.keep(fit.rank());
        fit.points.conservativeResize(Eigen::NoChange, fit.rank());
    }
    return fit;
}

/// A map from coordinates back to rows: mean + K(y, embedding) * coefficients.
struct PreImage {
    Vector mean;
    Rows coefficients;

    /// `kernel` needs its gamma settled by `for_width`, as the embedding is narrower than the data.
    Rows apply(const Data& embedding, const Kernel& kernel, const Data& y,
               const Context& context = {}) const {
        require_sound(coefficients.rows() == embedding.rows() &&
                          coefficients.cols() == mean.size() && coefficients.allFinite() &&
                          mean.allFinite() && embedding.dense().allFinite(),
                      "pre-image map");
        auto rows = zeros<Rows>(y.rows(), mean.size());
        if (embedding.cols() > 0 || y.cols() > 0) {
            check_rows(y, embedding.cols(), context);
            rows = product(kernel_values(y, embedding, kernel, context), coefficients,
                           context.phase("pre-images"));
        }
        rows.rowwise() += mean.transpose();
        return rows;
    }
};

/// Refuses a pre-image map that cannot fit in memory. Call it before the fit that precedes one.
inline void require_pre_image_memory(Index rows, Index cols) {
    require_memory(8 * double(rows) * double(rows + cols),
                   message("The pre-image map of ", rows, " rows"), use_landmarks);
}

/// Solves (K(embedding) + alpha I) coefficients = x - mean. The ridge shrinks towards the mean.
inline PreImage fit_pre_image(const Data& x, const Data& embedding, const Kernel& kernel,
                              double alpha, const Context& context = {}) {
    const Index n = x.rows();
    require(kernel.kind != KernelKind::precomputed,
            "Cannot fit_inverse_transform with a precomputed kernel");
    require(embedding.rows() == n, "the embedding must have a row for each row of X");
    require_at_least("alpha", alpha, 0);
    require_pre_image_memory(n, x.cols());
    const Context phase = context.phase("pre-images");
    PreImage map{check_samples(x, context).mean, zeros<Rows>(n, x.cols())};
    if (embedding.cols() == 0) return map;
    x.read({0, n}, Range{0, x.cols()}, View<double>(map.coefficients), map.mean.data());
    const auto regularized = [&] {
        Rows k = to_matrix<double>(kernel_values(embedding, kernel, phase), true, phase);
        k.diagonal().array() += alpha;
        return k;
    };
    if (Rows l = regularized();
        alpha > double(n) * epsilon * l.diagonal().maxCoeff() && cholesky(l, phase)) {
        cholesky_solve(l, map.coefficients, phase);
        return map;
    }
    // An indefinite or singular system gets its least-squares solution.
    require_memory(symmetric_eigen_bytes(n, n), "The pre-image map of an indefinite kernel",
                   use_landmarks);
    const Eigenpairs pairs = symmetric_eigen(regularized(), n, phase);
    const auto values = pairs.values.array();
    const Vector inverses = (values.abs() > double(n) * epsilon * values.abs().maxCoeff())
                                .select(values.inverse(), 0.0);
    const Rows scaled =
        inverses.asDiagonal() * product(pairs.vectors.transpose(), map.coefficients, phase);
    map.coefficients = product(pairs.vectors, scaled, phase);
    return map;
}

template <class T>
struct KernelPca : KernelFit {
    Matrix<T> embedding;  ///< The training rows' coordinates.
    Kernel kernel;        ///< With its gamma settled.
    Data training;  ///< A copy of the rows, or of the landmarks; empty for a precomputed kernel.

    /// The coordinates of new rows.
    Matrix<T> transform(const Data& x, const Context& context = {}) const {
        return kernel_pca_transform(training, kernel, *this, x, context).template cast<T>();
    }
};

/// Kernel PCA of the rows of `x`. An indefinite kernel yields its positive spectrum.
template <class X>
KernelPca<ScalarOf<X>> kernel_pca(const X& x, const KernelPcaOptions& options = {},
                                  const Context& context = {}) {
    const Data data(x);
    const KernelFit fit = fit_kernel_pca(data, options, context);
    return {
        fit, fit.points.cast<ScalarOf<X>>(), options.kernel.for_width(data.cols()),
        options.kernel.kind == KernelKind::precomputed ? Data() : kept_rows(data, fit.landmarks)};
}

}  // namespace lowdim::detail
