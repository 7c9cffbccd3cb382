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
    Doubles fixed[2 * std::max(Dims, 1)];
    std::vector<Doubles> dynamic(Dims ? 0 : 2 * dims);
    Doubles* const own = Dims ? fixed : dynamic.data();
    Doubles* const sums = own + dims;
    for (Index i = 0; i < tile.rows.size(); ++i) {
        Doubles first = 0.0;
        Doubles second = 0.0;
        for (Index c = 0; c < dims; ++c) {
            own[c] = y(tile.rows.begin + i, c);
            sums[c] = 0.0;
        }
        const Index count = tile.is_diagonal() ? i : tile_size;
        for (Index j = 0; j < count; j += Doubles::size) {
            Doubles squared = 0.0;
            for (Index c = 0; c < dims; ++c) {
                const Doubles gap = own[c] - Doubles::load(across + c * stride + j);
                squared = fma(gap, gap, squared);
            }
            PairTerms terms = law(i * tile_size + j, squared);
            if (j + Doubles::size > count) {
                const Doubles inside = Doubles::ramp(double(j)) < double(count);
                terms = {inside & terms.coefficient, inside & terms.first, inside & terms.second};
            }
            first += terms.first;
            second += terms.second;
            for (Index c = 0; c < dims; ++c) {
                const Doubles force =
                    terms.coefficient * (own[c] - Doubles::load(across + c * stride + j));
                double* const reaction = col_sums + c * tile_size + j;
                sums[c] += force;
                (Doubles::load(reaction) - force).store(reaction);
            }
        }
        for (Index c = 0; c < dims; ++c) row_sums[c * tile_size + i] += sums[c].sum();
        row_sums[dims * tile_size + i] += first.sum();
        row_sums[(dims + 1) * tile_size + i] += second.sum();
    }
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
        tiles.sweep(dims + 2, context, [&](const Tile& tile, double* rows, double* cols) {
            if (dims == 2) return tile_forces<2>(tile, padded, law_for(tile), rows, cols);
            tile_forces<0>(tile, padded, law_for(tile), rows, cols);
        });
    PairForces result{Rows(n, dims), 0, 0};
    for (Index i = 0; i < n; ++i) {
        const double* const own = &sums[i / tile_size * tile_size * (dims + 2) + i % tile_size];
        for (Index c = 0; c < dims; ++c) result.forces(i, c) = own[c * tile_size];
        result.first += own[dims * tile_size];
        result.second += own[(dims + 1) * tile_size];
    }
    return result;
}

}  // namespace lowdim::detail
