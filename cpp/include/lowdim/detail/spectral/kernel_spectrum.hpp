// The positive spectrum of a centred kernel, and the embedding that it defines. Kernel PCA,
// classical MDS and Isomap all end here.
#pragma once

#include "lowdim/detail/dense/krylov.hpp"
#include "lowdim/detail/spectral/centred_kernel.hpp"

namespace lowdim::detail {

enum class EigenSolver {
    automatic,  ///< The cheaper of the two; dense also when the Krylov solver turns out dearer.
    dense,      ///< n^3 work and several n x n matrices.
    krylov,     ///< Passes over the triangle. As exact as dense.
};

struct SpectrumOptions {
    EigenSolver solver = EigenSolver::automatic;
    /// The relative residual at which the Krylov solver stops; 0 means machine precision.
    double tolerance = 0;
    /// The most restarts of the Krylov solver.
    Index max_restarts = 1000;
};

struct KernelSpectrum {
    /// Descending. Those that are negative, or lost in rounding, are zero.
    Vector eigenvalues;
    /// Unit columns whose largest entry is positive.
    Columns eigenvectors;
    /// The mean of each training row's kernel values.
    Vector kernel_means;
    /// With landmarks: what is subtracted from each coordinate, to centre all the rows.
    Vector offsets = {};
    /// The lowest of the computed eigenvalues, before any became zero.
    double lowest_eigenvalue = 0;

    /// The training rows' coordinates, V sqrt(Lambda).
    Rows coordinates() const { return eigenvectors * eigenvalues.cwiseSqrt().asDiagonal(); }

    /// Subtracts the offsets from the coordinates of some rows.
    Rows shifted(Rows places) const {
        if (offsets.size() > 0) places.rowwise() -= offsets.transpose();
        return places;
    }
    void keep(Index count) {
        eigenvalues.conservativeResize(count);
        if (offsets.size() > 0) offsets.conservativeResize(count);
        eigenvectors.conservativeResize(Eigen::NoChange, count);
    }
    /// Throws unless it can place rows by their kernel values with `rows` others.
    void check(Index rows) const {
        const Index k = eigenvalues.size();
        require_sound(eigenvalues.allFinite() && (eigenvalues.array() >= 0).all(), "eigenvalues");
        require_sound(rows > 0 && eigenvectors.rows() == rows && eigenvectors.cols() == k &&
                          eigenvectors.allFinite(),
                      "eigenvectors");
        require_sound(kernel_means.size() == rows && kernel_means.allFinite() &&
                          (offsets.size() == 0 || offsets.size() == k) && offsets.allFinite(),
                      "kernel means");
    }
    Index rank() const { return (eigenvalues.array() > 0).count(); }
};

/// The kernel -d^2 / 2 of some distances.
inline Pairs distance_kernel(const Pairs& distances) {
    return distances.mapped([](Doubles d) { return -0.5 * d * d; });
}

/// H V / sqrt(Lambda). A new row with kernel values k has the coordinates (k - means) times this.
inline Rows projection_weights(ConstView eigenvectors, const Vector& eigenvalues) {
    const Vector scales = (eigenvalues.array() > 0).select(eigenvalues.array().rsqrt(), 0.0);
    return centered(eigenvectors.map() * scales.asDiagonal());
}

/// The coordinates of new rows, from their `kernel` values with the training rows.
inline Rows project_kernel(const Pairs& kernel, const KernelSpectrum& spectrum,
                           const Context& context) {
    const Pairs centred = kernel.then([&](Range, Range cols, View<double> out) {
        out.map().rowwise() -= spectrum.kernel_means.segment(cols.begin, cols.size()).transpose();
    });
    return spectrum.shifted(
        product(centred, projection_weights(spectrum.eigenvectors, spectrum.eigenvalues), context));
}

inline bool prefers_dense(Index n, Index k, const SpectrumOptions& options) {
    if (options.solver != EigenSolver::automatic) return options.solver == EigenSolver::dense;
    return symmetric_eigen_cost(n, k) < krylov_cost({.size = n, .cost = 3 * square(double(n))}, k);
}

/// The memory that `kernel_spectrum` takes beside the tiles, to be checked before making them.
inline double spectrum_bytes(Index n, Index k, const SpectrumOptions& options) {
    return prefers_dense(n, k, options) ? symmetric_eigen_bytes(n, k)
                                        : 8 * double(n) * double(5 * k + 500);
}

/// The `k` largest eigenpairs, by value.
inline KernelSpectrum kernel_spectrum(const CentredKernel& kernel, Index k,
                                      const SpectrumOptions& options, const Context& context) {
    require_at_least("tol", options.tolerance, 0);
    const Context phase = context.phase("eigenvectors");
    const Index n = kernel.means().size();
    const auto solve = [&]() -> Eigenpairs {
        if (!prefers_dense(n, k, options)) {
            // `noise` is a worst case, and residuals usually get far below it.
            constexpr double pessimism = 1000;
            KrylovOptions krylov{.tolerance = options.tolerance,
                                 .noise = kernel.noise() / pessimism,
                                 .max_restarts = options.max_restarts};
            if (options.solver == EigenSolver::krylov ||
                !fits_in_memory(symmetric_eigen_bytes(n, k)))
                return converged_krylov(kernel.as_operator(), k, krylov, phase);
            krylov.max_cost = symmetric_eigen_cost(n, k);
            if (KrylovResult pairs = try_krylov(kernel.as_operator(), k, krylov, phase);
                pairs.converged)
                return pairs;
        }
        return symmetric_eigen(kernel.dense(phase), k, phase);
    };
    Eigenpairs pairs = solve();
    fix_signs(pairs.vectors);
    KernelSpectrum spectrum{std::move(pairs.values), std::move(pairs.vectors), kernel.means()};
    spectrum.lowest_eigenvalue = spectrum.eigenvalues.minCoeff();
    const double level = kernel.rounding_level(spectrum.eigenvalues);
    // Values may have been through float32 and a square root before they came here.
    constexpr double stray_positive = 1e-6;
    require(kernel.trace() >= -double(n) * kernel.noise() - level ||
                spectrum.eigenvalues[0] > -stray_positive * kernel.trace(),
            "the centred kernel has negative eigenvalues and no positive one, so there is nothing "
            "to embed. If it holds distances, use ClassicalMDS, or turn them into similarities");
    spectrum.eigenvalues = (spectrum.eigenvalues.array() > level).select(spectrum.eigenvalues, 0.0);
    return spectrum;
}

}  // namespace lowdim::detail
