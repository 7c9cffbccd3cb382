// Exact Euclidean neighbours among very sparse rows. A sought row adds up its products with a whole
// band of rows, through the lists of its own columns.
#pragma once

#include "lowdim/detail/neighbors/index_parts.hpp"
#include "lowdim/detail/pairwise/sparse_pairs.hpp"

namespace lowdim::detail {

class SparseSearch {
public:
    /// A band's sums stay in the second-level cache. Shorter lists would not repay finding them.
    static constexpr Index band_rows = 16384;

    SparseSearch(SparseView x, const Context& context)
        : bands_(column_indices(x, band_rows, context)), squares_(row_sums(x, square<double>)) {
        squares_.resize(round_up(x.rows, Doubles::size));
    }

    /// Reports squared distances for some of the sought `rows`, which share each band while it is
    /// in the cache. `search` is among the rows that this was made from.
    void run(const Search& search, Range rows, Neighborhood wanted,
             const NeighborSink& sink) const {
        const Sparse own = nonzeros_of(search.sought(), rows);
        const std::vector<double> own_squares = row_sums(own, square<double>);
        std::vector<Collector> found(rows.size());
        for (Collector& collector : found) collector.reset(wanted);
        std::vector<double> overlaps(std::min(band_rows, std::ssize(squares_)), 0.0);
        for (Index band = 0; band < std::ssize(bands_); ++band)
            for (Index i = 0; i < rows.size(); ++i) {
                const Sought sought{own, i, own_squares[i], search.is_self() ? rows.begin + i : -1};
                add_overlaps(sought, band, overlaps.data());
                offer_band(sought, *search.training().sparse(), band, overlaps.data(), found[i]);
            }
        for (Index i = 0; i < rows.size(); ++i) sink(rows.begin + i, found[i].result());
    }

private:
    struct Sought {
        SparseView rows;
        Index row;
        double square;
        Index itself;  ///< Its number among the training rows, or -1.
    };

    void add_overlaps(const Sought& sought, Index band, double* overlaps) const {
        const Index first = band * band_rows;
        bands_[band].prefetch_entries(sought.rows.columns(sought.row));
        bands_[band].for_each_shared(sought.rows, sought.row, [&](Id j, double own, double other) {
            overlaps[j - first] = add_overlap(SquaredRule(), overlaps[j - first], own, other);
        });
    }

    /// It leaves the `overlaps` cleared.
    void offer_band(const Sought& sought, SparseView x, Index band, double* overlaps,
                    Collector& found) const {
        const double own_square = sought.square;
        const Range rows = piece(band, band_rows, x.rows);
        const double* const squares = squares_.data() + rows.begin;
        Doubles worst = found.worst().distance;
        for (Index c = 0; c < rows.size(); c += Doubles::size) {
            const Doubles alone = own_square + Doubles::load(squares + c);
            const Doubles rest = alone - Doubles::load(overlaps + c);
            for (unsigned open = (rest <= max(worst, cancelled_share * alone)).bits(); open;
                 open &= open - 1) {
                const Index at = c + std::countr_zero(open);
                const Id j = Id(rows.begin + at);
                if (j >= x.rows || j == sought.itself) continue;
                found.offer({less_overlap(own_square + squares[at], overlaps[at], sought.rows,
                                          sought.row, x, j, SquaredRule()),
                             j});
                worst = found.worst().distance;
            }
            Doubles(0.0).store(overlaps + c);
        }
    }

    std::vector<ColumnIndex> bands_;
    std::vector<double> squares_;  // padded to whole vectors
};

inline void search_sparse(const Search& search, Neighborhood wanted, const NeighborSink& sink,
                          const Context& context) {
    const auto kept = search.index.parts().columns.get(
        0, [&] { return SparseSearch(*search.training().sparse(), context); });
    parallel_ranges(context.main_loop(), search.sought().rows(), problems_per_task,
                    [&](Range rows) { kept->run(search, rows, wanted, sink); });
}

}  // namespace lowdim::detail
