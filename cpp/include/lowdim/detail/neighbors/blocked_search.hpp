// The two sides of a search as blocks in common units, and the error of their float products.
#pragma once

#include "lowdim/detail/dense/eigh.hpp"
#include "lowdim/detail/neighbors/index_parts.hpp"
#include "lowdim/detail/neighbors/point_blocks.hpp"

namespace lowdim::detail {

/// The training rows as blocks, and the origin and the unit that queries must share with them.
struct TrainingBlocks {
    Vector centre;
    double scale;
    PointBlocks points;
    /// Candidates are measured row by row, so rows that are not contiguous are copied.
    std::optional<Data> rows;
};

inline TrainingBlocks training_blocks(const Data& x, const Context& context) {
    // Small differences stay clear of underflow, and squares are still far from overflow.
    constexpr double headroom = 1024;
    const Vector centre = typical_row(x);
    const double reach = summarize_columns(x, context).magnitude_about(centre);
    const double scale = headroom * normalizing_scale(std::max(reach, smallest_difference));
    std::optional<Data> rows;
    if (!x.has_contiguous_rows()) rows = x.kept_by(nullptr).copy(context);
    return {centre, scale, PointBlocks(rows ? *rows : x, centre, scale, context), rows};
}

/// Both sides of a search as blocks, in common units.
class BlockedSearch {
public:
    BlockedSearch(const Search& search, const Context& context)
        : search_(search), training_(search.index.parts().blocks.get(0, [&] {
              return training_blocks(search.training(), context);
          })) {
        if (search.is_self()) return;
        // In the blocks' units. The squares of any number of such coordinates still add up in
        // float.
        constexpr double furthest_query = 1e12;
        const double reach =
            summarize_columns(*search.queries, context).magnitude_about(training_->centre);
        if (reach * training_->scale < furthest_query)
            queries_.emplace(*search.queries, training_->centre, training_->scale, context);
    }

    /// False if a query is too far from the training rows for their units.
    bool holds_queries() const { return search_.is_self() || queries_; }

    const Search& search() const { return search_; }
    const PointBlocks& training() const { return training_->points; }
    const PointBlocks& sought() const { return queries_ ? *queries_ : training(); }
    Index dims() const { return search_.training().cols(); }

    /// A half squared distance from float products errs by less than this times the half norms.
    float error() const {
        constexpr Index other_roundings = 16;  // of the points, their norms and the sums
        return float(dims() + other_roundings) * float(rounding_of<float>);
    }
    static constexpr float underflow = float(tiny_float);
    float upper_bound(Index position, Index other, float lower_bound) const {
        return lower_bound + underflow +
               2 * error() * (sought().half_norms()[position] + training().half_norms()[other]);
    }
    /// Half a squared distance of the data in the blocks' units, rounded up.
    float in_block_units(double squared) const {
        return float(squared * square(training_->scale) / 2 * (1 + float_slack)) + underflow;
    }

    struct Scratch {
        Buffer<double> own, other;
    };
    const double* sought_row(Index position, Scratch& scratch) const {
        return (search_.is_self() ? training_rows() : search_.sought())
            .row(sought().id(position), scratch.own);
    }
    /// From the data's own values, by direct differences.
    LOWDIM_INLINE double squared_distance(const double* own, Id row, Scratch& scratch) const {
        const double* const other = training_rows().row(row, scratch.other);
        Doubles sums = 0.0;
        Index c = 0;
        for (; c + Doubles::size <= dims(); c += Doubles::size) {
            const Doubles gap = Doubles::load(own + c) - Doubles::load(other + c);
            sums = fma(gap, gap, sums);
        }
        for (; c < dims(); ++c) {
            const Doubles gap = (Doubles::ramp(0) < 1.0) & (own[c] - other[c]);
            sums = fma(gap, gap, sums);
        }
        return sums.sum();
    }

private:
    const Data& training_rows() const {
        return training_->rows ? *training_->rows : search_.training();
    }

    Search search_;
    std::shared_ptr<const TrainingBlocks> training_;
    std::optional<PointBlocks> queries_;
};

}  // namespace lowdim::detail
