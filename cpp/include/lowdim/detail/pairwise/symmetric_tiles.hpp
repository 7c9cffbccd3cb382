// A symmetric n x n matrix as the square tiles of its lower triangle: half the memory, and each
// tile contiguous. Tiles past a memory budget are recomputed whenever they are read.
#pragma once

#include "lowdim/detail/pairwise/pairs.hpp"

namespace lowdim::detail {

/// One tile, padded with zeros to tile_size x tile_size. A diagonal tile holds both its triangles.
struct Tile {
    Range rows, cols;
    double* values;

    bool is_diagonal() const { return rows.begin == cols.begin; }
    View<double> view() const { return {values, rows.size(), cols.size(), tile_size}; }
};

class SymmetricTiles {
public:
    static constexpr Index area = tile_size * tile_size;

    static double bytes(Index n) {
        const double side = double(ceil_div(n, tile_size));
        return 8 * area * side * (side + 1) / 2;
    }

    /// Room for every tile, uninitialised.
    explicit SymmetricTiles(Index n)
        : n_(n), stored_(side() * (side() + 1) / 2), values_(stored_ * area) {}

    /// Computes and keeps as many of the tiles of symmetric `pairs` as fit in `max_bytes`.
    SymmetricTiles(const Pairs& pairs, const Context& context, double max_bytes = infinity)
        : n_(pairs.rows),
          stored_(Index(std::min(bytes(n_), max_bytes) / (8 * area))),
          values_(stored_ * area),
          source_(pairs) {
        for_each(pairs.allowed(context).main_loop(), [&](Tile tile) { compute(tile); });
    }

    Index size() const { return n_; }
    Index side() const { return ceil_div(n_, tile_size); }
    Index padded_size() const { return side() * tile_size; }
    bool is_complete() const { return stored_ == side() * (side() + 1) / 2; }

    /// A stored tile, with i >= j.
    Tile tile(Index i, Index j) const { return at(i, j, values_.data() + number(i, j) * area); }
    /// The tile in the same place as a tile of another matrix.
    Tile tile_like(const Tile& other) const {
        return tile(other.rows.begin / tile_size, other.cols.begin / tile_size);
    }
    /// An entry of a stored tile. Within a diagonal tile, (i, j) and (j, i) are different places.
    double& operator()(Index i, Index j) const {
        if (i / tile_size < j / tile_size) std::swap(i, j);
        return values_[number(i / tile_size, j / tile_size) * area + i % tile_size * tile_size +
                       j % tile_size];
    }

    /// Runs `task(tile)` on the stored tiles.
    template <class Task>
    void for_each(const Context& context, Task&& task) const {
        // Runs of tiles, so that two threads seldom fault in the same huge page.
        constexpr Index tiles_per_page = 16;
        parallel_ranges(context, stored_,
                        std::clamp<Index>(stored_ / most_partial_results, 1,
                                          source_.thread_safe ? tiles_per_page : 1),
                        [&](Range tiles) {
                            for (Index t = tiles.begin; t < tiles.end; ++t) {
                                const Index i = Index((std::sqrt(8 * double(t) + 1) - 1) / 2);
                                task(tile(i, t - number(i, 0)));
                            }
                        });
    }

    /// One pass in which each tile adds to the results of both its rows and its columns.
    /// `task(tile, row_sums, col_sums)` gets tile_size * width doubles for each, laid out as it
    /// likes; for a diagonal tile they are the same memory. Returns those blocks, one after
    /// another.
    template <class Task>
    Vector sweep(Index width, const Context& context, Task&& task) const {
        // Each band costs a copy of the results, and each pair of bands gives a task.
        constexpr Index rows_per_band = 1024;
        constexpr Index fewest_bands = 12;  // tasks for 64 threads
        constexpr Index most_bands = 48;
        const Index band =
            ceil_div(side(), std::clamp<Index>(n_ / rows_per_band, fewest_bands, most_bands));
        const Index bands = ceil_div(side(), band);
        const Index block = tile_size * width;
        const Index length = side() * block;
        // Copy J of the results takes what a band receives from band J, so no two tasks share a
        // place.
        double* const copies = partial_.reserve(bands * length);
        std::vector<std::pair<Index, Index>> pairs;
        for (Index gap = bands - 1; gap >= 0; --gap)
            for (Index j = 0; j + gap < bands; ++j) pairs.emplace_back(j + gap, j);
        const Context loop = is_complete() ? context : source_.allowed(context);
        parallel_for<Buffer<double>>(
            loop, std::ssize(pairs), [&](Index t, Buffer<double>& scratch) {
                const Range down = piece(pairs[t].first, band, side());
                const Range across = piece(pairs[t].second, band, side());
                double* const row_sums = copies + pairs[t].second * length;
                double* const col_sums = copies + pairs[t].first * length;
                std::fill_n(row_sums + down.begin * block, down.size() * block, 0.0);
                std::fill_n(col_sums + across.begin * block, across.size() * block, 0.0);
                for (Index i = down.begin; i < down.end; ++i)
                    for (Index j = across.begin; j < std::min(across.end, i + 1); ++j)
                        task(fetch(i, j, scratch), row_sums + i * block, col_sums + j * block);
            });
        Vector total(length);
        parallel_ranges(context, length, 2 * points_per_task, [&](Range r) {
            std::copy_n(copies + r.begin, r.size(), &total[r.begin]);
            for (Index b = 1; b < bands; ++b)
                total.segment(r.begin, r.size()) +=
                    Eigen::Map<const Vector>(copies + b * length + r.begin, r.size());
        });
        return total;
    }

private:
    static Index number(Index i, Index j) { return i * (i + 1) / 2 + j; }
    Tile at(Index i, Index j, double* values) const {
        return {piece(i, tile_size, n_), piece(j, tile_size, n_), values};
    }

    void compute(const Tile& tile) const {
        if (tile.rows.size() < tile_size) std::fill_n(tile.values, area, 0.0);
        source_.fill(tile.rows, tile.cols, tile.view());
        if (tile.is_diagonal()) mirror_lower(tile.view(), serial());
    }

    Tile fetch(Index i, Index j, Buffer<double>& scratch) const {
        if (number(i, j) < stored_) return tile(i, j);
        const Tile fresh = at(i, j, scratch.reserve(area));
        compute(fresh);
        return fresh;
    }

    Index n_, stored_;
    Buffer<double> values_;
    Pairs source_;
    mutable Buffer<double> partial_;  // kept between sweeps, which therefore must not overlap
};

}  // namespace lowdim::detail
