// Searching an index's k-d tree, under each metric that goes column by column.
#pragma once

#include <atomic>

#include "lowdim/detail/neighbors/kd_tree.hpp"
#include "lowdim/detail/neighbors/search.hpp"
#include "lowdim/detail/pairwise/difference_rules.hpp"

namespace lowdim::detail {

inline std::shared_ptr<const KdTree> tree_of(const NeighborIndex& index, const Context& context) {
    return index.parts().tree.get(0, [&] { return KdTree(index.rows(), context); });
}

template <class Found, class Rule, class Wanted>
void search_tree(const Search& search, Rule rule, Wanted wanted, const NeighborSink& sink,
                 const Context& context) {
    const auto kept = tree_of(search.index, context);
    const KdTree& tree = *kept;
    parallel_ranges<Found>(context.main_loop(), search.sought().rows(), 4 * KdTree::leaf_size,
                           [&](Range part, Found& found) {
                               Buffer<double> scratch;
                               std::vector<Id> leaves;
                               for (Index i = part.begin; i < part.end; ++i) {
                                   const Id row = search.is_self() ? tree.order()[i] : Id(i);
                                   const double* const query = search.sought().row(row, scratch);
                                   found.reset(wanted);
                                   // Within a fixed radius, the points of a leaf can share one walk
                                   // through the tree.
                                   if (const double radius = found.worst().distance;
                                       search.is_self() && radius < infinity) {
                                       if (i % KdTree::leaf_size == 0)
                                           tree.leaves_within(i, radius, rule, leaves);
                                       tree.search_leaves(query, row, rule, found, leaves);
                                   } else {
                                       tree.search(query, search.is_self() ? row : -1, rule, found);
                                   }
                                   sink(row, found.result());
                               }
                           });
}

template <class Rule>
void search_tree(const Search& search, Rule rule, Neighborhood wanted, const NeighborSink& sink,
                 const Context& context) {
    // Past this, keeping a list in order costs more than selecting from a pile.
    constexpr Index longest_insertion = 128;
    if (wanted.k <= longest_insertion && wanted.radius == infinity)
        return search_tree<NearestSet>(search, rule, wanted.k, sink, context);
    search_tree<Collector>(search, rule, wanted, sink, context);
}

/// The tree ranks by the sum of powers, and the rows that it finds are then measured with care.
/// False if such a sum has left double's range, so that the ranks meant nothing.
[[nodiscard]] inline bool search_tree_by_powers(const Search& search, PowerRule rule,
                                                Neighborhood wanted, const NeighborSink& sink,
                                                const Context& context) {
    constexpr double least_power = 1e-280;
    // Far more than the error of a power that goes through a logarithm.
    constexpr double slack = 1 + 1e-9;
    const auto is_in_range = [](double power) {
        return power > least_power && power < 1 / least_power;
    };
    const double reach = std::pow(wanted.radius, rule.p) * slack;
    if (wanted.radius < infinity && !is_in_range(reach)) return false;
    std::atomic<bool> in_range = true;
    const auto measure = [&](Index row, std::vector<Candidate> found) {
        Buffer<double> left, right;
        Vector gaps;
        const double* const own = search.sought().row(row, left);
        for (Candidate& candidate : found) {
            const double* const other = search.training().row(candidate.id, right);
            const double distance = rule.distance(own, other, search.training().cols(), gaps);
            if (distance > 0 && !is_in_range(candidate.distance)) in_range = false;
            candidate.distance = distance;
        }
        std::erase_if(found,
                      [&](Candidate candidate) { return candidate.distance > wanted.radius; });
        std::sort(found.begin(), found.end());
        sink(row, found);
    };
    search_tree(search, rule, {wanted.k, reach}, measure, context);
    return in_range;
}

/// Collects by the Bray-Curtis distance what a tree offers by the Manhattan distance m. Since
/// sum |q + x| <= 2 |q| + m, a row within r < 1 of q has m <= 2 |q| r / (1 - r).
class BrayCurtisCollector {
public:
    BrayCurtisCollector(const Data& training, const double* query, Collector& found)
        : training_(training), query_(query), found_(found) {
        for (Index c = 0; c < training.cols(); ++c) size_ += std::abs(query[c]);
    }

    Candidate worst() const {
        // More than the roundings of the sums, even where 1 - r cancels.
        constexpr double slack = 1 + 1e-9;
        const double r = found_.worst().distance * slack;
        return {r < 1 ? 2 * size_ * r / (1 - r) : infinity, std::numeric_limits<Id>::max()};
    }

    void offer(Candidate candidate) {
        const double* const row = training_.row(candidate.id, scratch_);
        double total = 0;
        for (Index c = 0; c < training_.cols(); ++c) total += std::abs(query_[c] + row[c]);
        if (candidate.distance > 0) candidate.distance /= total;
        require(candidate.distance < infinity, opposite_rows);
        found_.offer(candidate);
    }

private:
    const Data& training_;
    const double* query_;
    Collector& found_;
    double size_ = 0;
    Buffer<double> scratch_;
};

inline void search_tree_by_bray_curtis(const Search& search, Neighborhood wanted,
                                       const NeighborSink& sink, const Context& context) {
    const auto tree = tree_of(search.index, context);
    parallel_ranges<Collector>(
        context.main_loop(), search.sought().rows(), problems_per_task,
        [&](Range rows, Collector& found) {
            Buffer<double> scratch;
            for (Index i = rows.begin; i < rows.end; ++i) {
                const double* const query = search.sought().row(i, scratch);
                found.reset(wanted);
                BrayCurtisCollector converter(search.training(), query, found);
                tree->search(query, search.is_self() ? Id(i) : -1, AbsoluteRule(), converter);
                sink(i, found.result());
            }
        });
}

/// False if the tree cannot serve the metric.
[[nodiscard]] inline bool search_tree_by_metric(const Search& search, Neighborhood wanted,
                                                const NeighborSink& sink, const Context& context) {
    const auto by = [&](auto rule) {
        search_tree(search, rule, wanted, sink, context);
        return true;
    };
    const double cols = double(search.training().cols());
    const auto share = [cols](double count) { return count / cols; };
    switch (search.metric().resolved()) {
        case MetricKind::manhattan:
            return by(AbsoluteRule());
        case MetricKind::chebyshev:
            return by(LargestRule());
        case MetricKind::canberra:
            return by(CanberraRule());
        case MetricKind::minkowski:
            return search_tree_by_powers(search, PowerRule(search.metric().p), wanted, sink,
                                         context);
        case MetricKind::hamming:
            search_tree(search, MismatchRule(), {wanted.k, std::ceil(wanted.radius * cols)},
                        converting(sink, wanted.radius, share), context);
            return true;
        case MetricKind::braycurtis:
            // Its bound is loose, and so prunes only in few columns.
            if (search.training().cols() > tree_dimensions) return false;
            search_tree_by_bray_curtis(search, wanted, sink, context);
            return true;
        default:
            return false;
    }
}

}  // namespace lowdim::detail
