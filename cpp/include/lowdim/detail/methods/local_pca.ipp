// Choosing the neighbourhoods of local PCA, and running it.
#pragma once

#include "lowdim/detail/graph/bodies.hpp"
#include "lowdim/detail/methods/lattice_period.hpp"
#include "lowdim/detail/methods/local_axes.hpp"

namespace lowdim {
namespace detail {

/// The most columns of points in space, which have lattices and bodies.
inline constexpr Index spatial_dimensions = 3;

/// The sphere should hold a full shell of neighbours even where they are sparsest, and little more.
/// In a lattice it ends a quarter period from the planes, where warmth moves few atoms across it.
inline double shell_radius(const Data& x, double spacing, const Context& context) {
    double period = infinity;
    if (x.cols() <= spatial_dimensions)
        for (const double p : axis_periods(x, spacing, context.phase("periods")))
            period = p < period ? p : period;
    // In spacings: just short of the second neighbours in a row, and past the first full shell.
    constexpr double irregular = 1.9;
    constexpr double least_in_a_lattice = 1.6;
    if (period > 2 * spacing) return irregular * spacing;
    return period / 2 * (std::ceil(least_in_a_lattice * spacing / (period / 2) - 0.5) + 0.5);
}

/// In a sphere of this many spacings a sheet three atoms thick is flat, and one of four is not.
inline constexpr double spacings_across_a_sheet = 3;

/// The share of the first `own` points that are solid within `radius`, from a sample.
inline double solid_share(const Data& points, Index own, double radius, const Context& context) {
    constexpr Index sample_size = 60;
    const std::vector<Index> sample = sample_indices(own, std::min(own, sample_size), 0);
    const Data queries = points.select_rows(sample);
    LocalPca found = room_for_axes(queries.rows(), points.cols(), 1);
    const LocalAxes axes(points, found);
    const auto sink = [&](Index s, std::vector<Candidate> neighbors) {
        std::erase_if(neighbors, [&](Candidate neighbor) { return neighbor.id == sample[s]; });
        axes(sample[s], s, neighbors);
    };
    find_neighbors({one_off(points), &queries}, {.radius = radius}, sink, context);
    return (found.dimension.array() == int(spatial_dimensions)).cast<double>().mean();
}

/// The radius for one body: a shell of neighbours, or more if the body is then seen to be a sheet.
inline double body_radius(const Data& points, Index own, double spacing, const Context& context) {
    // Rims and defects can look solid in any body.
    constexpr double few = 0.1;
    const double shell = shell_radius(points, spacing, context);
    const double wide = spacings_across_a_sheet * spacing;
    const bool is_thick_sheet = points.cols() == spatial_dimensions &&
                                solid_share(points, own, wide, context) <= few &&
                                solid_share(points, own, shell, context) > 0;
    return is_thick_sheet ? wide : shell;
}

/// Analyses the first points, one for each of `rows`, among all the `points`. Without a radius,
/// returns the furthest distance that it used.
inline double analyze_points(const Data& points, std::span<const Index> rows, OptionalIndex count,
                             double radius, LocalPca& result, const Context& context) {
    const Neighborhood wanted{count.value_or(Neighborhood().k), squared_radius(radius), false};
    check_neighborhood({one_off(points)}, wanted, radius == infinity);
    const LocalAxes axes(points, result);
    Vector furthest = Vector::Zero(std::ssize(rows));
    const auto sink = [&](Index i, const std::vector<Candidate>& neighbors) {
        if (i >= std::ssize(rows)) return;
        axes(i, rows[i], neighbors);
        if (radius == infinity)
            furthest[i] = std::max_element(neighbors.begin(), neighbors.end())->distance;
    };
    search_squared({one_off(points)}, wanted, sink, context.phase("local axes"));
    return std::sqrt(furthest.maxCoeff());
}

/// Analyses the first `n` of the `points`, each within its own body. Returns how far it looked.
inline double analyze_bodies(const Data& points, Index n, LocalPca& result,
                             const Context& context) {
    const Components bodies = find_bodies(points, context);
    std::vector<std::vector<Index>> members(bodies.count);
    for (Index i = 0; i < points.rows(); ++i) members[bodies.labels[i]].push_back(i);
    double reach = result.radius = 0;
    for (const std::vector<Index>& rows : members) {
        const Index own = std::ranges::lower_bound(rows, n) - rows.begin();
        if (own == 0) continue;
        const Data body = bodies.count == 1 ? points : points.select_rows(rows);
        const double spacing = neighbor_spacing(body, PeriodicCell({}, body.cols()), context);
        const double radius = body_radius(body, own, spacing, context);
        analyze_points(body, std::span(rows).first(own), {}, radius, result, context);
        result.radius = std::max(result.radius, radius);
        reach = std::max({reach, radius, spacings_across_a_sheet * spacing});
    }
    return reach;
}

}  // namespace detail

LOWDIM_DEFINE LocalPca local_pca(const Data& x, const LocalPcaOptions& options,
                                 const Context& context) {
    using namespace detail;
    check_samples(x, context);
    const Index n = x.rows();
    const Index d = x.cols();
    // All the axes of wide data would take d times its memory.
    constexpr Index most_by_default = 16;
    const Index kept = options.n_components.value_or(std::min(d, most_by_default));
    require(kept >= 1 && kept <= d, "n_components=", kept, " must be between 1 and n_features=", d);
    require_at_least("radius", options.radius.value_or(0), 0);
    require_at_least("n_neighbors", double(options.n_neighbors.value_or(1)), 1);
    require_memory(8 * double(n) * double(kept * (d + 1)), "The local axes",
                   "Ask for fewer components.");
    const PeriodicCell cell(options.cell, d);
    const bool in_space = d <= spatial_dimensions;
    const Data rows = in_space ? Data::owning(x.dense()) : x;
    LocalPca result = room_for_axes(n, d, kept);
    if (in_space && !options.radius && !options.n_neighbors) {
        // About as many points as the widest sphere holds.
        constexpr Index sphere_count = 64;
        with_enough_images(rows, cell, sphere_count, [&](const Data& points) {
            return analyze_bodies(points, n, result, context);
        });
        return result;
    }
    result.radius = options.radius.value_or(infinity);
    if (!options.radius && !options.n_neighbors)
        result.radius = shell_radius(rows, neighbor_spacing(rows, cell, context), context);
    std::vector<Index> all(n);
    std::iota(all.begin(), all.end(), 0);
    const auto analyze = [&](const Data& points) {
        return analyze_points(points, all, options.n_neighbors, result.radius, result, context);
    };
    if (result.radius < infinity)
        analyze(cell.with_images(rows, result.radius * image_slack));
    else
        with_enough_images(rows, cell, *options.n_neighbors + 1, analyze);
    return result;
}

LOWDIM_DEFINE Vector lattice_period(const Data& x, const Context& context) {
    using namespace detail;
    check_samples(x, context);
    const double spacing = neighbor_spacing(x, PeriodicCell({}, x.cols()), context);
    return axis_periods(x, spacing, context.phase("periods"));
}

}  // namespace lowdim
