// The definitions for approximate_search.hpp.
#pragma once

#include "lowdim/detail/neighbors/approximate_search.hpp"
#include "lowdim/detail/neighbors/search.hpp"
#include "lowdim/detail/neighbors/tiled_search.hpp"

namespace lowdim::detail {

class ProbedSearch {
public:
    ProbedSearch(const NeighborIndex& index, Index k, const Context& context)
        : space_({index}, context),
          blocks_(space_.training()),
          k_(k),
          half_norms_(blocks_.count()) {
        Matrix<float> centres(blocks_.count(), space_.dims());
        for (Index b = 0; b < blocks_.count(); ++b)
            centres.row(b) = blocks_.centre(b).cast<float>();
        half_norms_ = centres.rowwise().squaredNorm() / 2;
        centres_.pack(centres.transpose());
    }

    /// The number of probed blocks that holds `recall` of the `exact` neighbours of some `rows`.
    Index probes_for(double recall, std::span<const Index> rows, const Matrix<Id>& exact,
                     const Context& context) const {
        const std::vector<Id> position = inverse_order(blocks_.order());
        std::vector<Id> ranks(rows.size() * exact.cols());
        parallel_for(context, std::ssize(rows), [&](Index s) {
            const Matrix<float> to_centres =
                distances_to_centres({position[rows[s]], position[rows[s]] + 1});
            for (Index c = 0; c < exact.cols(); ++c)
                ranks[s * exact.cols() + c] =
                    Id((to_centres.array() <=
                        to_centres(0, position[exact(s, c)] / PointBlocks::block_size))
                           .count());
        });
        std::ranges::sort(ranks);
        // The last block may be nearly empty, and the others must hold k rows with room to spare.
        const Index fewest = 2 + 2 * k_ / PointBlocks::block_size;
        return std::max<Index>(ranks[std::size_t(recall * double(ranks.size() - 1))], fewest);
    }

    /// The exact search meets each pair once for both its rows, and its bounds skip about half.
    bool beats_exact_search(Index probes) const {
        constexpr Index exact_savings = 4;
        return exact_savings * probes <= blocks_.count();
    }

    /// Close rows probe much the same blocks, so each block is scanned once for all that want it.
    void run(Index probes, const NeighborSink& sink, const Context& context) const {
        parallel_for(context.main_loop(), blocks_.count(), [&](Index own) {
            const Range rows = blocks_.block(own);
            const Matrix<float> to_centres = distances_to_centres(rows);
            std::vector<std::vector<Id>> visitors(blocks_.count());
            Eigen::ArrayXf row(blocks_.count());
            Eigen::ArrayXf closest =
                Eigen::ArrayXf::Constant(blocks_.count(), std::numeric_limits<float>::max());
            std::vector<Id> wanted(blocks_.count() + 1);
            for (Index i = 0; i < rows.size(); ++i) {
                row = to_centres.row(i);
                closest = closest.min(row);
                const float reach =
                    kth_smallest_bound({row.data(), std::size_t(row.size())}, probes);
                Index count = 0;
                for (Id b = 0; b < blocks_.count(); ++b) {
                    wanted[count] = b;
                    count += row[b] <= reach;
                }
                for (const Id b : std::span(wanted).first(count))
                    visitors[b].push_back(Id(rows.begin + i));
            }
            std::vector<Id> order = identity_order(blocks_.count());
            std::erase_if(order, [&](Id b) { return visitors[b].empty(); });

            std::ranges::sort(order, {}, [&](Id b) { return closest[b]; });
            CandidateLists lists(space_, k_, rows);
            CandidateLists::Scratch scratch;
            for (const Id b : order)
                scan_block(space_, visitors[b], blocks_.block(b), false, lists, scratch);
            lists.report(rows, sink, scratch);
        });
    }

private:
    /// Half squared distances less the row's own half norm, which orders them alike.
    Matrix<float> distances_to_centres(Range rows) const {
        Matrix<float> points(rows.size(), space_.dims());
        Matrix<float> result = half_norms_.replicate(rows.size(), 1);
        for (Index i = 0; i < rows.size(); ++i)
            for (Index c = 0; c < points.cols(); ++c)
                points(i, c) = blocks_.coordinates(rows.begin + i)[c * PointBlocks::panel_width];
        centres_.multiply(points, result, Write::merge, {-1});
        return result;
    }

    BlockedSearch space_;
    const PointBlocks& blocks_;
    Index k_;
    Eigen::RowVectorXf half_norms_;
    PackedFactor<float> centres_;
};

LOWDIM_DEFINE ApproximateNeighbors approximate_neighbors(const NeighborIndex& index, Index k,
                                                         const Context& context) {
    constexpr double wanted_recall = 0.97;
    // Enough rows to measure the recall to about half a percent.
    constexpr Index sample_size = 400;
    // With fewer rows per neighbour, most blocks would have to be probed.
    constexpr Index rows_per_neighbor = 40;
    const auto exact_search = [&] {
        return ApproximateNeighbors{nearest_neighbors({index}, k, context)};
    };
    const Data& x = index.rows();
    const MetricKind kind = index.metric().resolved();
    const bool by_images = has_euclidean_form(index.metric());
    if (!(by_images || kind == MetricKind::euclidean || kind == MetricKind::sqeuclidean) ||
        x.cols() <= tree_dimensions || x.rows() < 2 * sample_size + rows_per_neighbor * k ||
        both_very_sparse(x, x, sparse_for_searches))
        return exact_search();
    check_neighborhood({index}, {.k = k}, true);
    const Context phase = context.phase("neighbors");
    const auto images = by_images ? images_of(index, phase) : nullptr;
    if (images && !images->unit.is_zero.isZero()) return exact_search();
    const NeighborIndex& euclidean = images ? images->index : index;

    // Alternate rows of the sample set the number of probes, and check the outcome.
    const std::vector<Index> sample = sample_indices(x.rows(), 2 * sample_size, 0);
    std::vector<Index> halves[2];
    for (Index s = 0; s < 2 * sample_size; ++s) halves[s % 2].push_back(sample[s]);
    const auto exact_for = [&](const std::vector<Index>& rows) {
        const Data queries = euclidean.rows().select_rows(rows);
        Neighbors found = room_for_neighbors(queries.rows(), k + 1);
        const auto write = [&](Index row, const std::vector<Candidate>& own) {
            set_neighbors(found, row, own);
        };
        search_squared({euclidean, &queries}, {.k = k + 1}, write, phase);
        return found;
    };
    const Neighbors setting = exact_for(halves[0]);
    const Neighbors checking = exact_for(halves[1]);
    const ProbedSearch search(euclidean, k, phase);
    const Index probes = search.probes_for(wanted_recall, halves[0], setting.indices, phase);
    if (!search.beats_exact_search(probes)) return exact_search();

    ApproximateNeighbors result{room_for_neighbors(x.rows(), k)};
    search.run(
        probes,
        [&](Index row, const std::vector<Candidate>& found) { set_neighbors(result, row, found); },
        phase);
    // Distances, not indices, are compared, since any of several tied rows will do.
    Index hits = 0;
    constexpr double tie = 1e-12;
    for (Index s = 0; s < sample_size; ++s)
        hits += (result.distances.row(halves[1][s]).array() <= checking.distances(s, k) * (1 + tie))
                    .count();
    result.recall = double(hits) / double(sample_size * k);
    // The exact search's root: Eigen 3.4's differs from it under AVX-512.
    if (kind == MetricKind::euclidean)
        result.distances = result.distances.unaryExpr([](double d) { return std::sqrt(d); });
    if (images)
        result.distances =
            result.distances.unaryExpr([&](double d) { return images->form.distance(d); });
    return result;
}

}  // namespace lowdim::detail
