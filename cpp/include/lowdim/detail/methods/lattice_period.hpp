// The lengths that are natural to a point cloud: its neighbour spacing and its lattice periods.
#pragma once

#include "lowdim/detail/dense/fourier.hpp"
#include "lowdim/detail/neighbors/periodic.hpp"
#include "lowdim/detail/neighbors/search.hpp"
#include "lowdim/detail/support/random.hpp"

namespace lowdim::detail {

/// Images are made a little beyond the reach, so that rounding loses none on its edge.
inline constexpr double image_slack = 1 + 1e-9;

/// Runs `search(points)` on `x` and enough of its images for neighbourhoods of `count` points.
/// It returns the furthest distance that it used, and is run again if that passed the images.
template <class Search>
void with_enough_images(const Data& x, const PeriodicCell& cell, Index count, Search&& search) {
    for (double margin = cell.repeats() ? cell.reach_of(count, x.rows()) : infinity;;) {
        const Data points = cell.with_images(x, margin);
        const double reached =
            points.rows() < count && cell.repeats() ? 2 * margin : search(points);
        if (reached <= margin) return;
        margin = reached * image_slack;
    }
}

/// The distance within which 19 in 20 points have two neighbours; 0 if all are in one place.
inline double neighbor_spacing(const Data& x, const PeriodicCell& cell, const Context& context) {
    // Enough to leave a hundred points beyond the quantile.
    const Index sample_size = std::min<Index>(x.rows(), 2000);
    const std::vector<Index> sample = sample_indices(x.rows(), sample_size, 0);
    std::vector<double> spacings;
    // Duplicates tell nothing about the spacing, so the search widens until it gets past most.
    for (Index count = 3;; count *= 4) {
        with_enough_images(x, cell, count, [&](const Data& points) {
            const Data queries = points.select_rows(sample);
            const Index k = std::min(count, points.rows());
            const Vector last =
                nearest_neighbors({one_off(points), &queries}, k, context).distances.col(k - 1);
            spacings.assign(last.begin(), last.end());
            return last.maxCoeff();
        });
        std::erase(spacings, 0.0);
        if (2 * spacings.size() > sample.size() || count >= sample_size) break;
    }
    std::ranges::sort(spacings);
    return spacings.empty() ? 0 : spacings[(spacings.size() - 1) * 19 / 20];
}

/// The period of the density along one axis, or NaN. Planes of atoms a distance p apart make
/// |mean exp(2 pi i f x)| peak at the multiples of f = 1 / p; the lowest strong peak is taken.
inline double axis_period(const Vector& x, double spacing, const Context& context) {
    constexpr double none = std::numeric_limits<double>::quiet_NaN();
    constexpr double padding = 8;
    std::vector<double> sample;
    constexpr Index sample_size = 4000;
    for (const Index i : sample_indices(x.size(), std::min(x.size(), sample_size), 0))
        sample.push_back(x[i]);
    std::ranges::sort(sample);
    // A few stray points must not stretch the range, and a huge range is cut to its middle.
    constexpr std::size_t points_per_stray = 200;
    constexpr double most_bins = 1 << 17;
    constexpr double bins_per_spacing = 40;  // eight for the shortest period
    const std::size_t strays = sample.size() / points_per_stray;
    const double bin = spacing / bins_per_spacing;
    const double middle = sample[sample.size() / 2];
    const double most = bin * most_bins;
    const double low = std::max(sample[strays], middle - most);
    const double high = std::min(sample.rbegin()[strays], middle + most);
    if (!(spacing > 0 && high - low > spacing / 2)) return none;
    const double start = low - spacing / 4;
    const double bins = std::ceil((high - low + spacing / 2) / bin);
    std::vector<std::complex<double>> density(std::bit_ceil(std::size_t(padding * bins)));
    double count = 0;
    for (const double value : x) {
        const double at = (value - start) / bin;
        const double share = at - std::floor(at);
        if (!(at >= 0 && at < bins)) continue;
        density[std::size_t(at)] += 1 - share;
        density[std::size_t(at) + 1] += share;
        ++count;
    }
    const double length = bin * double(density.size());
    const auto spectrum = fourier_transform(std::move(density), context);
    // The planes of a crystal lie from a fifth of the spacing to twelve times it apart, and a
    // period must fit about twice.
    constexpr double most_planes_per_spacing = 5;
    constexpr double most_spacings_per_period = 12;
    constexpr double fewest_periods = 1.8;
    const double longest =
        std::min(most_spacings_per_period * spacing, (high - low) / fewest_periods);
    const Index first = 1 + Index(length / longest);
    const Index last = Index(most_planes_per_spacing * length / spacing);
    if (last - first < Index(padding)) return none;
    std::vector<double> heights;
    for (Index f = first - 1; f <= last; ++f) heights.push_back(std::abs(spectrum[f]) / count);
    std::vector<double> sorted = heights;
    std::ranges::sort(sorted);
    // A peak must stand above the side lobes of a stronger one, the floor, and chance.
    constexpr double side_lobe = 0.4;
    constexpr double weakest_peak = 0.15;
    constexpr double above_median = 2.5;
    constexpr double deviations = 4;
    const double least =
        std::max({side_lobe * sorted.back(), weakest_peak, above_median * sorted[sorted.size() / 2],
                  deviations / std::sqrt(count)});
    for (std::size_t i = 1; i + 1 < heights.size(); ++i) {
        const double before = heights[i - 1];
        const double peak = heights[i];
        const double after = heights[i + 1];
        if (peak >= least && peak > before && peak >= after)
            return length / (double(first - 1 + Index(i)) +
                             (after - before) / (2 * (2 * peak - before - after)));
    }
    return none;
}

inline Vector axis_periods(const Data& x, double spacing, const Context& context) {
    Vector periods(x.cols());
    Vector column(x.rows());
    for (Index c = 0; c < x.cols(); ++c) {
        x.read({0, x.rows()}, Range{c, c + 1}, View<double>(column));
        periods[c] = axis_period(column, spacing, context);
    }
    return periods;
}

}  // namespace lowdim::detail
