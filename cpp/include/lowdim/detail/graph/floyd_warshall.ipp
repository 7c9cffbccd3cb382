// The definitions for floyd_warshall.hpp.
#pragma once

#include "lowdim/detail/graph/floyd_warshall.hpp"

namespace lowdim::detail {

struct MinPlusRule {
    static constexpr double neutral = infinity;
    LOWDIM_INLINE Doubles step(Doubles best, Doubles a, Doubles b) const {
        return min(best, a + b);
    }
    LOWDIM_INLINE Doubles merge(Doubles c, Doubles best) const { return min(c, best); }
};

inline void close_block(View<double> d) {
    for (Index k = 0; k < d.rows; ++k)
        for (Index i = 0; i < d.rows; ++i) {
            if (i == k) continue;
            double* __restrict row = d.row(i);
            const double* const via = d.row(k);
            const double first_leg = row[k];
            for (Index j = 0; j < d.cols; ++j) row[j] = std::min(row[j], first_leg + via[j]);
        }
}

LOWDIM_DEFINE void floyd_warshall(SymmetricTiles& d, const Context& context) {
    const MinPlusRule rule;
    Rows panel(d.size(), tile_size);
    std::vector<PackedFactor<double>> packed(d.side());
    std::vector<char> is_reached(d.side());
    for (Index k = 0; k < d.side(); ++k) {
        const Context step = context.at(double(k) / double(d.side()));
        const View<double> pivot = d.tile(k, k).view();
        const View<double> p = panel.leftCols(pivot.cols);
        close_block(pivot);
        const PackedFactor<double> closed(pivot);
        parallel_for(step, d.side(), [&](Index i) {
            const View<double> legs = d.tile(std::max(i, k), std::min(i, k)).view();
            is_reached[i] = (legs.map().array() < infinity).any();
            if (!is_reached[i]) return;
            const View<double> part = p.row_range(piece(i, tile_size, d.size()));
            closed.multiply(i < k ? legs.transposed() : legs, part, Write::replace, rule);
            packed[i].pack(part.transposed());
        });
        d.for_each(step, [&](const Tile& tile) {
            const Index j = tile.cols.begin / tile_size;
            if (is_reached[tile.rows.begin / tile_size] && is_reached[j])
                packed[j].multiply(p.row_range(tile.rows), tile.view(), Write::merge, rule);
        });
    }
}

}  // namespace lowdim::detail
