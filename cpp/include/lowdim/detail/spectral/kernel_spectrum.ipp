// The definitions for kernel_spectrum.hpp.
#pragma once

#include "lowdim/detail/dense/krylov.hpp"
#include "lowdim/detail/spectral/kernel_spectrum.hpp"

namespace lowdim::detail {

LOWDIM_DEFINE Rows coordinates_of(const KernelSpectrum& spectrum, const Context& context) {
    const ConstView vectors = spectrum.eigenvectors;
    const Eigen::RowVectorXd roots = square_roots(spectrum.eigenvalues);
    auto places = uninitialized<Rows>(vectors.rows, vectors.cols);
    parallel_ranges(context, vectors.rows, grain_for(4 * vectors.cols), [&](Range rows) {
        auto own = places.middleRows(rows.begin, rows.size());
        copy(vectors.row_range(rows), own, serial());
        own.array().rowwise() *= roots.array();
    });
    return places;
}

LOWDIM_DEFINE Vector inverse_roots(const Vector& eigenvalues) {
    return (eigenvalues.array() > 0).select(square_roots(eigenvalues.array()).inverse(), 0.0);
}

LOWDIM_DEFINE void keep_leading(KernelSpectrum& spectrum, Index count) {
    spectrum.eigenvalues.conservativeResize(count);
    spectrum.eigenvectors.conservativeResize(Eigen::NoChange, count);
    if (spectrum.offsets.size() > 0) spectrum.offsets.conservativeResize(count);
}

LOWDIM_DEFINE void check_component_count(Index k, Index n) {
    require(k >= 1 && k <= n, "n_components=", k, " must be between 1 and n_samples=", n);
}

LOWDIM_DEFINE Pairs distance_kernel(const Pairs& distances) {
    return distances.mapped(KernelOfDistance());
}

LOWDIM_DEFINE void adopt_exact(SpectralModel& model, KernelSpectrum spectrum,
                               const Context& context) {
    model.embedding = coordinates_of(spectrum, context);
    static_cast<KernelSpectrum&>(model) = std::move(spectrum);
}

inline bool prefers_dense(Index n, Index k, const SpectrumOptions& options) {
    if (options.solver != EigenSolver::automatic) return options.solver == EigenSolver::dense;
    return few_eigenpairs_cost(n, k) >= symmetric_eigen_cost(n, k);
}

LOWDIM_DEFINE double spectrum_bytes(Index n, Index k, const SpectrumOptions& options) {
    if (prefers_dense(n, k, options)) return symmetric_eigen_bytes(n, k);
    // The Krylov basis and the result; and the first blocks, with the sweep's copies of one.
    constexpr Index vectors_per_pair = 5;
    constexpr Index other_vectors = 500;
    return 8 * double(n) * double(vectors_per_pair * k + other_vectors);
}

LOWDIM_DEFINE KernelSpectrum kernel_spectrum(const CentredKernel& kernel, Index k,
                                             const SpectrumOptions& options,
                                             const Context& context) {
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
    fix_signs(pairs.vectors, phase);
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
