// The images of rows under the Euclidean, cosine and correlation metrics, read from the rows as
// they are needed. Unlike `UnitRows`, they take no copy, and sparse rows stay sparse.
#pragma once

#include "lowdim/detail/dense/eigh.hpp"
#include "lowdim/detail/support/csr.hpp"
#include "lowdim/pairwise.hpp"

namespace lowdim::detail {

/// A row's image is (x * power - mean) * scale. The power of two keeps its squares in range.
struct RowMap {
    double power = 1;
    double mean = 0;
    double scale = 1;  ///< Zero for a row that has no direction.

    double operator()(double value) const { return (value * power - mean) * scale; }
};

/// The map to unit length of a row that has `cols` columns, and zeros apart from its `stored` ones.
inline RowMap unit_map(const Eigen::ArrayXd& stored, Index cols, bool centre) {
    if (stored.size() == 0) return {.scale = 0};
    const double zeros = double(cols - stored.size());
    const double low = zeros > 0 ? std::min(stored.minCoeff(), 0.0) : stored.minCoeff();
    const double high = zeros > 0 ? std::max(stored.maxCoeff(), 0.0) : stored.maxCoeff();
    if (low == high && (centre || low == 0)) return {.scale = 0};
    const double power = normalizing_scale(std::max(high, -low));
    const double mean = centre ? (stored * power).sum() / double(cols) : 0;
    const double squares = (stored * power - mean).square().sum() + zeros * square(mean);
    return {power, mean, 1 / std::sqrt(squares)};
}

/// Each row's map; none under a Euclidean metric.
inline std::vector<RowMap> row_maps(const Data& x, MetricKind kind, bool by_entries,
                                    const Context& context) {
    if (kind != MetricKind::cosine && kind != MetricKind::correlation) return {};
    std::vector<RowMap> maps(x.rows());
    const SparseView* const sparse = by_entries ? x.sparse() : nullptr;
    const Index grain = sparse ? lists_per_task : grain_for(x.cols());
    parallel_ranges(context, x.rows(), grain, [&](Range rows) {
        Eigen::ArrayXd stored;
        for (Index i = rows.begin; i < rows.end; ++i) {
            if (sparse) {
                stored = Vector::Map(sparse->values + sparse->starts[i], sparse->entries(i));
            } else {
                stored.resize(x.cols());
                x.read({i, i + 1}, Range{0, x.cols()}, View<double>(stored.transpose()));
            }
            maps[i] = unit_map(stored, x.cols(), kind == MetricKind::correlation);
        }
    });
    return maps;
}

struct RowImages {
    Data rows;
    std::span<const RowMap> maps;

    RowMap map(Index i) const { return maps.empty() ? RowMap() : maps[i]; }
    bool has_direction(Index i) const { return map(i).scale != 0; }

    void read(Index i, Eigen::ArrayXd& image) const {
        image.resize(rows.cols());
        rows.read({i, i + 1}, Range{0, rows.cols()}, View<double>(image.transpose()));
        if (!maps.empty()) image = (image * maps[i].power - maps[i].mean) * maps[i].scale;
    }

    /// The squared distances from another `image` to those of some rows, by direct differences.
    /// Dense rows must be contiguous.
    void measure(const Eigen::ArrayXd& image, std::span<const Id> chosen, double* out,
                 Eigen::ArrayXd& scratch) const {
        rows.visit([&](auto source) {
            if constexpr (std::is_same_v<decltype(source), SparseView>) {
                for (std::size_t i = 0; i < chosen.size(); ++i) {
                    RowImages{rows, {}}.read(chosen[i], scratch);
                    out[i] = squared_gap(image, scratch.data(), scratch.data(), chosen[i]);
                }
            } else {
                for (const Id row : chosen) prefetch_lines<4>(source.row(row));
                for (std::size_t i = 0; i < chosen.size(); ++i) {
                    const Id next = chosen[std::min(i + 1, chosen.size() - 1)];
                    out[i] = squared_gap(image, source.row(chosen[i]), source.row(next), chosen[i]);
                }
            }
        });
    }

private:
    /// To the image of `row`, which has these `values`. It fetches the `next` ones meanwhile.
    template <class E>
    double squared_gap(const Eigen::ArrayXd& image, const E* values, const E* next, Id row) const {
        constexpr int vectors = 4;
        constexpr Index step = vectors * Doubles::size;
        const RowMap own = map(row);
        // Fused by hand, or the compiler would round differently for each element type.
        const auto add_square = [&](Doubles sum, Doubles from, Doubles value) {
            const Doubles gap = maps.empty()
                                    ? from - value
                                    : fma(fma(value, own.power, -own.mean), -own.scale, from);
            return fma(gap, gap, sum);
        };
        const Index whole = image.size() / step * step;
        Doubles sums[vectors] = {0.0, 0.0, 0.0, 0.0};
        for (Index c = 0; c < whole; c += step) {
            prefetch_lines<ceil_div(step * sizeof(E), 64)>(next + c);
            double doubles[step];
            LOWDIM_UNROLL for (int l = 0; l < step; ++l) { doubles[l] = double(values[c + l]); }
            LOWDIM_UNROLL for (int v = 0; v < vectors; ++v) {
                const Index first = v * Doubles::size;
                sums[v] = add_square(sums[v], Doubles::load(&image[c + first]),
                                     Doubles::load(doubles + first));
            }
        }
        Doubles rest = 0.0;
        for (Index c = whole; c < image.size(); ++c)
            rest = add_square(rest, image[c], double(values[c]));
        return ((sums[0] + sums[1]) + (sums[2] + sums[3])).sum() + rest.first();
    }
};

/// The squared distance between the images of two sparse rows, by direct differences.
inline double squared_distance(SparseView a, Index i, RowMap map_a, SparseView b, Index j,
                               RowMap map_b) {
    double sum = 0;
    Index unmet = a.cols;
    merge_rows(a, i, b, j, 0, [&](Id, double x, double y) {
        sum += square(map_a(x) - map_b(y));
        --unmet;
    });
    return sum + double(unmet) * square(map_a(0.0) - map_b(0.0));
}

}  // namespace lowdim::detail
