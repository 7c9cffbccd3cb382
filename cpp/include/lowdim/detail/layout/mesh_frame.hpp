// Where the nodes of a mesh over a map in the plane lie.
#pragma once

#include "lowdim/detail/layout/tsne_objective.hpp"
#include "lowdim/detail/support/parallel.hpp"

namespace lowdim::detail {

/// The least and the greatest of each coordinate, for two points or more.
inline std::pair<Eigen::Array2f, Eigen::Array2f> bounds_of(const Points& y,
                                                           const Context& context) {
    using Corners = Eigen::Array<float, 2, Eigen::Dynamic>;
    Corners lows(2, ceil_div(y.rows(), points_per_task));
    Corners highs(2, lows.cols());
    parallel_ranges(context, y.rows(), points_per_task, [&](Range rows) {
        // Two points at a time fill a vector. The last may count twice.
        const auto pair = [&](Index i) { return Eigen::Array4f::Map(y.data() + 2 * i); };
        Eigen::Array4f least = pair(rows.end - 2);
        Eigen::Array4f most = least;
        for (Index i = rows.begin; i + 1 < rows.end; i += 2) {
            least = least.min(pair(i));
            most = most.max(pair(i));
        }
        lows.col(rows.begin / points_per_task) = least.reshaped(2, 2).rowwise().minCoeff();
        highs.col(rows.begin / points_per_task) = most.reshaped(2, 2).rowwise().maxCoeff();
    });
    return {lows.rowwise().minCoeff(), highs.rowwise().maxCoeff()};
}

/// The first axis goes across the mesh's rows.
struct MeshFrame {
    Eigen::Array2f low, extent;
    double spacing;

    /// None for a map that has no size, or no finite one.
    static std::optional<MeshFrame> around(const Points& y, MapKernel kernel,
                                           const Context& context) {
        const auto [low, high] = bounds_of(y, context);
        const Eigen::Array2d sides = (high - low).cast<double>();
        if (!sides.allFinite() || sides.maxCoeff() < tiny_float) return {};
        // In units of the kernel's core: a finer mesh gains nothing, and a coarser one blurs it.
        constexpr double finest = 0.25;
        constexpr double coarsest = 0.5;
        // A small map gets enough rows to share among threads.
        constexpr double fewest_cells = 64;
        const double core = std::sqrt(2 * kernel.scale / (kernel.power + 1));
        const double cell_per_point = std::sqrt(sides.prod() / double(y.rows()));
        const double wanted = std::min(std::clamp(cell_per_point / core, finest, coarsest),
                                       sides.maxCoeff() / core / fewest_cells);
        // The nodes stay in place from step to step, or the errors would change like noise. So the
        // spacing goes by half octaves, and the first node is at a multiple of it.
        const double spacing = core * std::exp2(std::round(2 * std::log2(wanted)) / 2);
        const Eigen::Array2f origin =
            (spacing * (low.cast<double>() / spacing).floor()).cast<float>().min(low);
        return MeshFrame{origin, high - origin, spacing};
    }

    /// A point touches four nodes along each axis, and its place may be rounded up.
    double nodes(int axis) const { return std::floor(double(extent[axis]) / spacing) + 5; }
};

}  // namespace lowdim::detail
