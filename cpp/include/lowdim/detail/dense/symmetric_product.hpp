// A stored symmetric matrix times a few vectors.
#pragma once

#include "lowdim/detail/dense/mirrored_rows.hpp"
#include "lowdim/detail/dense/product.hpp"

namespace lowdim::detail {

/// The parts of X and of the result that a tile of this side meets stay in the nearest cache.
inline constexpr Index symmetric_side = 96;

/// A tile with contiguous rows, in whole groups. The next group is fetched meanwhile.
inline void add_mirrored_tile(ConstView tile, VectorRows down, VectorRows across) {
    for (Index i = 0; i < tile.rows; i += mirrored_group) {
        const double* const next =
            i + mirrored_group < tile.rows ? tile.row(i + mirrored_group) : tile.data + tile.cols;
        const auto ahead = [&](std::size_t j) {
            return next + j % mirrored_group * tile.row_stride +
                   j / mirrored_group * mirrored_group;
        };
        add_mirrored_rows(tile.row_range({i, i + mirrored_group}),
                          {down.x + i * Doubles::size, down.y + i * Doubles::size}, across, ahead);
    }
}

inline ConstView padded_tile(ConstView tile, Rows& room) {
    room.setZero(symmetric_side, symmetric_side);
    for (Index r = 0; r < tile.rows; ++r) std::copy_n(tile.row(r), tile.cols, &room(r, 0));
    return room;
}

/// A diagonal tile's triangle, with the diagonal halved, since that is its own mirror image.
inline ConstView padded_triangle(ConstView tile, bool is_lower, Rows& room) {
    room.setZero(symmetric_side, symmetric_side);
    for (Index r = 0; r < tile.rows; ++r) {
        const Range own = is_lower ? Range{0, r + 1} : Range{r, tile.cols};
        std::copy_n(tile.row(r) + own.begin, own.size(), &room(r, own.begin));
        room(r, r) /= 2;
    }
    return room;
}

/// A * X. In `x` and in the result, each vector's worth of columns is `height` rows, in whole
/// tiles.
inline Rows symmetric_lanes_product(ConstView lower, const Rows& x, Index height,
                                    const Context& context) {
    constexpr Index side = symmetric_side;
    // Each band of tiles costs a copy of the result.
    constexpr Index most_bands = 64;
    const Index n = lower.rows;
    const Index tiles = ceil_div(n, side);
    const Index band = ceil_div(tiles, most_bands);
    // Bands run along the contiguous direction: they are rows to the diagonal, or columns from it.
    const bool by_rows = lower.col_stride == 1;
    const ConstView stored = by_rows ? lower : lower.transposed();
    std::vector<Rows> parts(ceil_div(tiles, band));
    parallel_for(context, std::ssize(parts), [&](Index task) {
        // The longest first.
        const Index p = by_rows ? std::ssize(parts) - 1 - task : task;
        Rows& sums = parts[p] = Rows::Zero(x.rows(), x.cols());
        const auto at = [&](Index row) { return VectorRows{&x(row, 0), &sums(row, 0)}; };
        Rows padded;
        for (Index i = p * band; i < std::min((p + 1) * band, tiles); ++i)
            for (Index j = by_rows ? 0 : i; j < (by_rows ? i + 1 : tiles); ++j) {
                ConstView tile = stored.block(piece(i, side, n), piece(j, side, n));
                if (i == j)
                    tile = padded_triangle(tile, by_rows, padded);
                else if (tile.rows < side)
                    tile = padded_tile(tile, padded);
                for (Index top = 0; top < x.rows(); top += height)
                    add_mirrored_tile(tile, at(top + i * side), at(top + j * side));
            }
    });
    return sum_of(std::move(parts), context);
}

/// A * X, for the symmetric A of which `lower` has the lower triangle.
inline Rows symmetric_product(ConstView lower, const Rows& x, const Context& context) {
    const Index n = x.rows();
    const Index height = round_up(n, symmetric_side);
    const Index count = ceil_div(x.cols(), Doubles::size);
    Rows stacked = Rows::Zero(count * height, Doubles::size);
    for (Index p = 0; p < count; ++p) {
        const Range cols = piece(p, Doubles::size, x.cols());
        copy(ConstView(x).col_range(cols), stacked.block(p * height, 0, n, cols.size()), context);
    }
    stacked = symmetric_lanes_product(lower, stacked, height, context);
    Rows result(n, x.cols());
    for (Index p = 0; p < count; ++p) {
        const Range cols = piece(p, Doubles::size, x.cols());
        copy(stacked.block(p * height, 0, n, cols.size()), View<double>(result).col_range(cols),
             context);
    }
    return result;
}

}  // namespace lowdim::detail
