// How an approximate search goes: on which graph and how broadly, or exactly after all. A sample
// shows what each way finds and what it costs.
#pragma once

#include <map>

#include "lowdim/detail/neighbors/distinct_rows.hpp"
#include "lowdim/detail/neighbors/recall_sample.hpp"
#include "lowdim/detail/neighbors/search.hpp"
#include "lowdim/detail/neighbors/search_costs.hpp"
#include "lowdim/detail/support/cache.hpp"

namespace lowdim::detail {

/// A sample's recall must be two of its standard errors above this.
inline constexpr double promised_recall = 0.98;

struct SearchPlan {
    std::shared_ptr<const SearchGraph> graph = {};  ///< None for the exact search.
    Index breadth = 0;
    double recall = 1;
};

/// What a `NeighborIndex` keeps for approximate searches. Each part is made when first needed.
class ApproximateParts {
public:
    ApproximateParts(const Data& x, MetricKind kind, const Context& context)
        : contiguous_(x.has_contiguous_rows() ? std::optional<Data>()
                                              : x.kept_by(nullptr).copy(context)),
          maps_(row_maps(contiguous_.value_or(x), kind, goes_by_entries(x), context)),
          distinct_(images(x), context),
          costs_(x, kind, std::ssize(distinct_.rows())) {}

    /// Each function takes the index's rows, since nothing here may point into them.
    RowImages images(const Data& x) const { return {contiguous_.value_or(x), maps_}; }
    const DistinctRows& distinct() const { return distinct_; }

    /// For finding a row's nearest `others`.
    SearchPlan plan(const Data& x, Index others, Seeker seeker, const Context& context) const {
        std::unique_lock guard(lock_);
        const Cache& cache = plans_[{others, seeker}];
        guard.unlock();
        return *cache.get(0, [&] { return choose(images(x), others, seeker, context); });
    }

    /// An exact index over the distinct rows.
    NeighborIndex distinct_index(const Data& x, const Metric& metric) const {
        return *distinct_index_.get(0, [&] {
            const std::vector<Index> rows(distinct_.rows().begin(), distinct_.rows().end());
            return NeighborIndex(x.select_rows(rows), metric);
        });
    }

private:
    /// Longer lists lead out of larger clumps, and find more for their work in many dimensions.
    static constexpr Index scales[] = {1, 3};

    SearchPlan choose(const RowImages& x, Index others, Seeker seeker,
                      const Context& context) const {
        // With fewer, the sample is much of the rows, and a widened walk meets them all.
        constexpr Index fewest_rows = 4000;
        constexpr Index rows_per_candidate = 64;
        const Index n = std::ssize(distinct_.rows());
        if (n < fewest_rows) return {};
        // A new row has no links of its own to start from.
        const Index least_breadth =
            std::max(others + 1, shortest_list * (seeker == Seeker::query ? 2 : 1));
        if (rows_per_candidate * least_breadth > n || cost_on(0, least_breadth) > costs_.exact())
            return {};
        const double exact_cost = costs_.exact(close_share(x, others, context));
        std::optional<RecallSample> sample;
        for (std::size_t s = 0; cost_on(s, least_breadth) <= exact_cost; ++s) {
            const auto graph = graphs_[s].get(0, [&] {
                return SearchGraphBuilder(x, distinct_.rows(), scales[s], context).build();
            });
            if (!sample) sample.emplace(SketchedRows{graph->sketch, x}, others, context);
            const double next_way = std::min(exact_cost, cost_on(s + 1, least_breadth));
            for (Index breadth = least_breadth; rows_per_candidate * breadth <= n;
                 breadth += breadth / 2) {
                const auto [recall, error, work] =
                    sample->try_search(*graph, x, seeker, breadth, context);
                if (costs_.walk(work) > next_way) break;
                if (recall - 2 * error >= promised_recall) return {graph, breadth, recall};
            }
        }
        return {};
    }

    /// Measured before any graph is built, on one row in every few. A row's nearest among those is
    /// about as far as one of that many times the rank among all.
    double close_share(const RowImages& x, Index others, const Context& context) const {
        // Denser, it takes a share of the search's time. Sparser, it has too few rows to sample.
        constexpr Index densest = 4;
        constexpr Index sparsest = 16;
        const Index n = std::ssize(distinct_.rows());
        const Index thinning = std::clamp(others, densest, sparsest);
        std::vector<Id> rows;
        for (const Index i : sample_indices(n, n / thinning, 0))
            rows.push_back(distinct_.rows()[i]);
        const RowSketch sketch(x, std::move(rows), context);
        const SketchedRows space{sketch, x};
        return RecallSample(space, ceil_div(others, thinning), context).close_share(space);
    }

    /// The least that building a graph and searching on it takes.
    double cost_on(std::size_t s, Index breadth) const {
        if (s == std::size(scales)) return infinity;
        // Rows that defeat one graph need long walks on the next too.
        constexpr Index hardness = 4;
        return costs_.graph(scales[s]) +
               costs_.least_walk(breadth * scales[s] * (s > 0 ? hardness : 1));
    }

    std::optional<Data> contiguous_;
    std::vector<RowMap> maps_;
    DistinctRows distinct_;
    SearchCosts costs_;
    Cache graphs_[std::size(scales)];
    Cache distinct_index_;
    mutable std::mutex lock_;
    mutable std::map<std::pair<Index, Seeker>, Cache> plans_;
};

}  // namespace lowdim::detail
