// The definitions for ranks.hpp.
#pragma once

#include "lowdim/detail/neighbors/block_scan.hpp"
#include "lowdim/detail/neighbors/ranks.hpp"
#include "lowdim/detail/pairwise/metrics.hpp"

namespace lowdim::detail {

/// A tally for `scan_all_blocks` that counts the rows nearer than each chosen one.
class RankTally {
public:
    using Scratch = BlockedSearch::Scratch;

    RankTally(const BlockedSearch& space, const Matrix<Id>& chosen, Matrix<Id>& ranks,
              const Context& context)
        : space_(space),
          blocks_(space.training()),
          chosen_(chosen),
          ranks_(ranks),
          exact_(chosen.rows(), chosen.cols()),
          halves_(chosen.rows(), chosen.cols()),
          limits_(round_up(chosen.rows(), PointBlocks::block_size), 0) {
        parallel_ranges<Scratch>(
            context, chosen.rows(), problems_per_task, [&](Range part, Scratch& scratch) {
                for (Index i = part.begin; i < part.end; ++i) {
                    const double* const own = space.sought_row(i, scratch);
                    for (Index c = 0; c < chosen.cols(); ++c) {
                        exact_(i, c) =
                            space.squared_distance(own, chosen(blocks_.id(i), c), scratch);
                        halves_(i, c) = space.in_block_units(exact_(i, c));
                    }
                    limits_[i] = halves_.row(i).maxCoeff();
                }
            });
    }

    const float* limits() const { return limits_.data(); }
    Index first() const { return 0; }

    LOWDIM_INLINE void add(Id i, Id other, float low, Scratch& scratch) {
        const float high = space_.upper_bound(i, other, low) * (1 + float(4 * float_slack)) +
                           BlockedSearch::underflow;
        const float* const halves = &halves_(i, 0);
        Id* const ranks = &ranks_(blocks_.id(i), 0);
        bool open = false;
        for (Index c = 0; c < halves_.cols(); ++c) {
            ranks[c] += high < halves[c];
            open |= (low <= halves[c]) & (halves[c] <= high);
        }
        if (!open) return;
        const Id id = blocks_.id(other);
        const Candidate measured{
            space_.squared_distance(space_.sought_row(i, scratch), id, scratch), id};
        for (Index c = 0; c < halves_.cols(); ++c)
            ranks[c] +=
                halves[c] <= high && measured < Candidate{exact_(i, c), chosen_(blocks_.id(i), c)};
    }

private:
    const BlockedSearch& space_;
    const PointBlocks& blocks_;
    const Matrix<Id>& chosen_;
    Matrix<Id>& ranks_;
    Rows exact_;  // by position, as are the next two
    Matrix<float> halves_;
    std::vector<float> limits_;
};

LOWDIM_DEFINE Matrix<Id> neighbor_ranks(const NeighborIndex& index, const Matrix<Id>& chosen,
                                        const Context& context) {
    const Context phase = context.phase("ranks");
    Matrix<Id> ranks = Matrix<Id>::Ones(chosen.rows(), chosen.cols());
    const NeighborIndex measured = measured_once(index, phase);
    const Data& x = measured.rows();
    Metric metric = measured.metric();
    if (metric.resolved() == MetricKind::euclidean) metric.kind = MetricKind::sqeuclidean;
    // Bounds pay only where a distance costs more than the counting.
    constexpr Index cheap_columns = 64;
    if (metric.kind == MetricKind::sqeuclidean && x.cols() > cheap_columns && !x.sparse()) {
        const BlockedSearch space({index}, phase);
        RankTally tally(space, chosen, ranks, phase);
        scan_all_blocks(space, tally, phase);
        return ranks;
    }

    for_each_strip(distances(x, metric, phase), phase, [&](Range rows, View<double> strip) {
        for (Index i = rows.begin; i < rows.end; ++i) {
            double* const row = strip.row(i - rows.begin);
            row[i] = infinity;
            for (Index c = 0; c < chosen.cols(); ++c) {
                const Index j = chosen(i, c);
                const double own = row[j];
                Index nearer = 0;
                for (Index other = 0; other < j; ++other) nearer += row[other] <= own;
                for (Index other = j + 1; other < strip.cols; ++other) nearer += row[other] < own;
                ranks(i, c) += Id(nearer);
            }
        }
    });
    return ranks;
}

}  // namespace lowdim::detail
