// The definitions for centred_kernel.hpp.
#pragma once

#include "lowdim/detail/axes/rounding.hpp"
#include "lowdim/detail/dense/krylov.hpp"
#include "lowdim/detail/dense/mirrored_rows.hpp"
#include "lowdim/detail/spectral/centred_kernel.hpp"

namespace lowdim::detail {

LOWDIM_DEFINE CentredKernel::CentredKernel(const SymmetricTiles& tiles, TileContent content,
                                           const Context& context, double rounding)
    : tiles_(tiles), content_(content), n_(tiles.size()), rounding_(rounding) {
    Vector diagonal(n_);
    means_ = tiles
                 .sweep(1, context,
                        [&](const Tile& tile, double* rows, double* cols) {
                            for (Index i = 0; i < tile.rows.size(); ++i) {
                                const Row row = kernel_row(tile, i);
                                rows[i] += row.sum();
                                if (tile.is_diagonal())
                                    diagonal[tile.rows.begin + i] = row[i];
                                else
                                    Eigen::Map<Row>(cols) += row;
                            }
                        })
                 .head(n_) /
             double(n_);
    require(means_.allFinite(), "the kernel or the squared distances overflow; rescale the data");
    offsets_ = Vector::Zero(tiles.padded_size());
    offsets_.head(n_) = means_.array() - means_.mean() / 2;
    trace_ = (diagonal - means_).sum();
}

LOWDIM_DEFINE double CentredKernel::rounding_level(const Vector& eigenvalues) const {
    const double norm = std::max(eigenvalues.stableNorm(), -trace_);
    // Independent errors of size e in the entries have a norm of 2 e sqrt(n). Each entry may
    // carry a few roundings, and some rows are larger than the rest.
    constexpr double margin = 16;
    const double n = double(n_);
    const double typical_entry = means_.cwiseAbs().maxCoeff() + norm / n;
    return noise() + 2 * arithmetic_error * norm +
           margin * rounding_ * typical_entry * std::sqrt(n);
}

LOWDIM_DEFINE SymmetricOperator CentredKernel::as_operator() const {
    return {
        n_,
        [this](const Rows& x, const Context& c) { return centered(times(centered(x, c), c), c); },
        stored_product_cost(n_)};
}

LOWDIM_DEFINE Columns CentredKernel::dense(const Context& context) const {
    auto all = uninitialized<Columns>(n_, n_);
    tiles_.sweep(0, context, [&](const Tile& tile, double*, double*) {
        for (Index i = 0; i < tile.rows.size(); ++i)
            all.row(tile.rows.begin + i).segment(tile.cols.begin, tile.cols.size()) =
                centred_row(tile, i).head(tile.cols.size());
    });
    return all;
}

LOWDIM_DEFINE double CentredKernel::norm(const Context& context) const {
    const double scale = normalizing_scale(means_.cwiseAbs().maxCoeff());
    const Vector sums = tiles_.sweep(1, context, [&](const Tile& tile, double* rows, double*) {
        for (Index i = 0; i < tile.rows.size(); ++i)
            rows[i] += (tile.is_diagonal() ? 1 : 2) *
                       (scale * centred_row(tile, i).head(tile.cols.size())).square().sum();
    });
    return std::sqrt(sums.sum()) / scale;
}

LOWDIM_DEFINE CentredKernel::Row CentredKernel::kernel_row(const Tile& tile, Index i) const {
    const Eigen::Map<const Row> stored(tile.values + i * tile_size);
    if (content_ == TileContent::kernel) return stored;
    return -0.5 * stored.square();
}

LOWDIM_DEFINE CentredKernel::Row CentredKernel::centred_row(const Tile& tile, Index i) const {
    return kernel_row(tile, i) - offsets_.segment<tile_size>(tile.cols.begin).array() -
           offsets_[tile.rows.begin + i];
}

/// A group of a tile's rows. The one at `next` is fetched from memory meanwhile.
inline void add_tile_rows(const double* rows, const double* next, Index count, VectorRows down,
                          VectorRows across) {
    add_mirrored_rows({rows, mirrored_group, count, tile_size}, down, across,
                      [next](Index j) { return next + mirrored_group * j; });
}

LOWDIM_DEFINE Rows CentredKernel::times(const Rows& x, const Context& context) const {
    constexpr int lanes = Doubles::size;
    constexpr int group = mirrored_group;
    const Index width = round_up(x.cols(), lanes);
    const Index slab = tile_size * lanes;
    // Runs `copy(i, c, place, count)` for each vector's worth of each row.
    const auto for_each_place = [&](auto copy) {
        parallel_ranges(context, n_, block_rows_per_task, [&](Range rows) {
            for (Index i = rows.begin; i < rows.end; ++i)
                for (Index c = 0; c < x.cols(); c += lanes)
                    copy(i, c,
                         i / tile_size * tile_size * width + c / lanes * slab +
                             i % tile_size * lanes,
                         std::min<Index>(lanes, x.cols() - c));
        });
    };
    Vector packed(tiles_.padded_size() * width);
    packed.tail(tile_size * width).setZero();
    for_each_place([&](Index i, Index c, Index place, Index count) {
        Doubles::load_first(&x(i, c), count).store(&packed[place]);
    });
    const Vector sums =
        tiles_.sweep(width, context, [&](const Tile& tile, double* y_rows, double* y_cols) {
            Eigen::Array<double, group * tile_size, 1> squared;
            double discarded[tile_size * lanes];
            if (tile.is_diagonal()) std::fill_n(discarded, slab, 0.0);
            const double* x_rows = &packed[tile.rows.begin * width];
            const double* x_cols = &packed[tile.cols.begin * width];
            for (Index i = 0; i < tile.rows.size(); i += group) {
                const double* rows = tile.values + i * tile_size;
                const double* const next = rows + group * tile_size;
                if (content_ == TileContent::distances) {
                    squared = -0.5 * decltype(squared)::Map(rows).square();
                    rows = squared.data();
                }
                for (Index at = 0; at < tile_size * width; at += slab)
                    add_tile_rows(rows, next, tile.cols.size(),
                                  {x_rows + at + i * lanes, y_rows + at + i * lanes},
                                  {x_cols + at, tile.is_diagonal() ? discarded : y_cols + at});
            }
        });
    Rows result(n_, x.cols());
    for_each_place([&](Index i, Index c, Index place, Index count) {
        std::copy_n(&sums[place], count, &result(i, c));
    });
    return result;
}

}  // namespace lowdim::detail
