// t-SNE's kernel as a sum of Gaussians, and each of those as the weights of a mesh's neighbours.
// A Gaussian in the plane is a product of one along each axis, so its weights are two short lists.
#pragma once

#include "lowdim/detail/layout/tsne_objective.hpp"

namespace lowdim::detail {

/// weight exp(-decay d^2).
struct Gaussian {
    double weight, decay;

    double deviation() const { return std::sqrt(0.5 / decay); }
};

/// With u = log(scale decay), q is the integral of exp(power u - e^u) / Gamma(power) exp(-decay
/// d^2) over u. The trapezoid rule converges on it exponentially.
struct GaussianSum {
    std::vector<Gaussian> terms;  ///< From narrow to wide.
    double constant = 0;          ///< Stands for all that are flat up to the `furthest` distance.

    GaussianSum(MapKernel kernel, double furthest) {
        const double power = kernel.power;
        // This leaves a ripple of about half a per cent in the forces.
        const double step = 1 / std::sqrt(std::max((power + 1) / 2, 1.0));
        // A term's pull at short range is its weight times its decay, which peaks here.
        const double peak = std::log(power + 1);
        const auto pull = [&](double u) {
            return std::exp((power + 1) * (u - peak + 1) - std::exp(u));
        };
        constexpr double least_pull = 5e-3;     // as a share of the peak
        constexpr double flat = 0.02;           // the fall of a term over the whole map
        constexpr double least_weight = 1e-12;  // lost in Z even for a billion points
        double u = peak;
        while (pull(u + step) > least_pull) u += step;
        for (;; u -= step) {
            const double weight = step * std::exp(power * u - std::exp(u)) / std::tgamma(power);
            const Gaussian term{weight, std::exp(u) / kernel.scale};
            if (pull(u) < least_pull &&
                (term.decay * square(furthest) < flat || weight < least_weight)) {
                constant = weight / -std::expm1(-power * step);
                return;
            }
            terms.push_back(term);
        }
    }
};

/// A Gaussian and its product with the offset, at the offsets from 0 to `radius` cells.
struct Stencil {
    /// Of the sum of q, and of that of q w (y_i - y_j).
    float kernel_weight, force_weight;
    std::vector<float> even, odd;

    Stencil(Gaussian term, MapKernel kernel, double spacing, Index radius)
        : kernel_weight(float(term.weight)),
          force_weight(float(term.weight * term.decay * kernel.scale / kernel.power)) {
        // Spreading the points and reading the mesh each smooth by a cubic B-spline. These terms
        // of the series of 1 / sinc^8 undo that, in powers of minus the second difference.
        constexpr double series[] = {1, 1.0 / 3, 31.0 / 360, 311.0 / 15120, 0.0047};
        constexpr Index order = std::size(series) - 1;
        const Index half = radius + order;
        const auto offsets = Eigen::ArrayXd::LinSpaced(2 * half + 1, -double(half), double(half));
        const Eigen::ArrayXd bell = (-term.decay * (spacing * offsets).square()).exp();
        const auto sharpened = [&](Eigen::ArrayXd values) {
            Eigen::ArrayXd sum = values.segment(half, radius + 1);
            for (Index k = 1; k <= order; ++k) {
                const Index size = values.size() - 2;
                values =
                    (2 * values.segment(1, size) - values.head(size) - values.tail(size)).eval();
                sum += series[k] * values.segment(half - k, radius + 1);
            }
            return std::vector<float>(sum.begin(), sum.end());
        };
        even = sharpened(bell);
        odd = sharpened(bell * spacing * offsets);
    }

    Index radius() const { return std::ssize(even) - 1; }
};

/// Coarsening a mesh of this many nodes a side would leave mostly margins.
inline constexpr Index widest_top_level = 16;

/// A kernel on a pyramid of meshes: each Gaussian is on the coarsest level that resolves it.
struct MeshStencils {
    double spacing;  ///< Of the finest level.
    double constant;
    std::vector<std::vector<Stencil>> levels;

    MeshStencils(MapKernel kernel, double finest_spacing, Index top)
        : spacing(finest_spacing), levels(top + 1) {
        // The splines carry a Gaussian of this many cells with an error well below 1%.
        constexpr double least_cells = 1.3;
        constexpr double reach = 3.5;       // in deviations
        constexpr double least_radius = 4;  // the sharpening spreads a narrow one
        const GaussianSum sum(kernel, std::ldexp(spacing * widest_top_level, int(top)));
        constant = sum.constant;
        for (const Gaussian term : sum.terms) {
            const double octaves = std::log2(term.deviation() / (least_cells * spacing));
            const int level = int(std::clamp(octaves, 0.0, double(top)));
            const double cell = std::ldexp(spacing, level);
            const double radius = std::clamp(std::round(reach * term.deviation() / cell),
                                             least_radius, double(widest_top_level - 1));
            levels[level].emplace_back(term, kernel, cell, Index(radius));
        }
    }

    Index top() const { return std::ssize(levels) - 1; }
};

}  // namespace lowdim::detail
