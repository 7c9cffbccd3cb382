// One fused vector pass over all pairs of points, for SMACOF and exact t-SNE.
#pragma once

#include "lowdim/detail/pairwise/symmetric_tiles.hpp"

namespace lowdim::detail {

/// What a vector of pairs contributes: the coefficients c_ij, and terms of two running totals.
struct PairTerms {
    Doubles coefficient, first, second;
};

struct PairForces {
    Rows forces;           ///< Row i is the sum over j of c_ij (y_i - y_j).
    double first, second;  ///< The totals over the pairs i > j.
};

/// `Dims` is the number of coordinates where it is known when compiling, else 0.
template <int Dims, class Law>
void tile_forces(const Tile& tile, const Columns& y, Law law, double* row_sums, double* col_sums) {
    const Index dims = Dims ? Dims : y.cols();
    const Index stride = y.rows();
    const double* const across = y.data() + tile.cols.begin;
    Doubles fixed[3 * std::max(Dims, 1)];
    std::vector<Doubles> dynamic(Dims ? 0 : 3 * dims);
    Doubles* const own = Dims ? fixed : dynamic.data();
    Doubles* const sums = own + dims;
    Doubles* const gaps = sums + dims;
    Doubles first = 0.0;
    Doubles second = 0.0;
    for (Index i = 0; i < tile.rows.size(); ++i) {
        for (Index c = 0; c < dims; ++c) {
            own[c] = y(tile.rows.begin + i, c);
            sums[c] = 0.0;
        }
        // Takes the pairs from column j on, with their terms passed through `masked`.
        const auto add_pairs = [&](Index j, auto masked) {
            for (Index c = 0; c < dims; ++c)
                gaps[c] = own[c] - Doubles::load(across + c * stride + j);
            Doubles squared = gaps[0] * gaps[0];
            for (Index c = 1; c < dims; ++c) squared = fma(gaps[c], gaps[c], squared);
            const PairTerms terms = law(i * tile_size + j, squared);
            first += masked(terms.first);
            second += masked(terms.second);
            const Doubles coefficient = masked(terms.coefficient);
            for (Index c = 0; c < dims; ++c) {
                double* const reaction = col_sums + c * tile_size + j;
                sums[c] = fma(coefficient, gaps[c], sums[c]);
                (Doubles::load(reaction) - coefficient * gaps[c]).store(reaction);
            }
        };
        const Index count = tile.is_diagonal() ? i : tile_size;
        Index j = 0;
        for (; j + Doubles::size <= count; j += Doubles::size) add_pairs(j, std::identity());
        if (j < count) {
            const Doubles inside = Doubles::ramp(double(j)) < double(count);
            add_pairs(j, [inside](Doubles term) { return inside & term; });
        }
        for (Index c = 0; c < dims; ++c) row_sums[c * tile_size + i] += sums[c].sum();
    }
    // The totals take a further coordinate's place.
    row_sums[dims * tile_size] += first.sum();
    row_sums[dims * tile_size + 1] += second.sum();
}

/// `law_for(tile)` returns the law within a tile: a function from an offset into the tile and the
/// squared distances of the pairs there to their `PairTerms`.
template <class LawFor>
PairForces pair_forces(const SymmetricTiles& tiles, const Rows& y, const Context& context,
                       LawFor&& law_for) {
    const Index n = y.rows();
    const Index dims = y.cols();
    Columns padded = Columns::Zero(tiles.padded_size(), dims);
    padded.topRows(n) = y;
    const Vector sums =
        tiles.sweep(dims + 1, context, [&](const Tile& tile, double* rows, double* cols) {
            if (dims == 2) return tile_forces<2>(tile, padded, law_for(tile), rows, cols);
            if (dims == 3) return tile_forces<3>(tile, padded, law_for(tile), rows, cols);
            tile_forces<0>(tile, padded, law_for(tile), rows, cols);
        });
    PairForces result{Rows(n, dims), 0, 0};
    for (Index t = 0; t < tiles.side(); ++t) {
        const Range rows = piece(t, tile_size, n);
        const Eigen::Map<const Columns> own(&sums[rows.begin * (dims + 1)], tile_size, dims + 1);
        result.forces.middleRows(rows.begin, rows.size()) = own.topLeftCorner(rows.size(), dims);
        result.first += own(0, dims);
        result.second += own(1, dims);
    }
    return result;
}

}  // namespace lowdim::detail
