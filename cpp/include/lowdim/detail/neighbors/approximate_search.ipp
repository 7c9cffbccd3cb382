// The definitions for approximate_search.hpp.
#pragma once

#include "lowdim/detail/neighbors/approximate_search.hpp"
#include "lowdim/detail/neighbors/search.hpp"
#include "lowdim/detail/neighbors/search_plan.hpp"

namespace lowdim::detail {

/// These two measure between images that are stored, and have an index of their own.
inline bool has_stored_images(const Metric& metric) {
    return metric.kind == MetricKind::seuclidean || metric.kind == MetricKind::mahalanobis;
}

inline std::shared_ptr<const ApproximateParts> approximate_parts(const NeighborIndex& index,
                                                                 const Context& context) {
    return index.parts().approximate.get(
        0, [&] { return ApproximateParts(index.rows(), index.metric().resolved(), context); });
}

class DistinctSearch {
public:
    DistinctSearch(const Search& search, Index k, NeighborSearch way, const NeighborSink& sink,
                   const Context& context)
        : search_(search),
          kind_(search.metric().resolved()),
          kept_(k + search.is_self()),
          way_(way),
          sink_(sink),
          context_(context),
          parts_(approximate_parts(search.index, context)),
          distinct_(parts_->distinct()),
          training_(parts_->images(search.training())) {}

    void run() const {
        if (!search_.is_self()) return for_queries();
        for (const Id row : distinct_.undirected()) report_undirected(row);
        const SearchPlan plan = plan_for(Seeker::vertex);
        if (!plan.graph) return exactly_among_themselves();
        const RowSketch& sketch = plan.graph->sketch;
        for_each(sketch.size(), [&](Index v, SettledSearch& walk) {
            report(sketch.row(Id(v)), in_own_units(walk.for_vertex(*plan.graph, training_, Id(v),
                                                                   kept_, plan.breadth)));
        });
    }

private:
    /// A query that equals a training row takes that row's walk, and so gets its result.
    void for_queries() const {
        const Data& queries = search_.sought();
        const std::vector<RowMap> maps =
            row_maps(queries, kind_, goes_by_entries(search_.training()), context_);
        const RowImages images{queries, maps};
        const std::vector<Id> matches = matching_rows(search_, context_);
        std::vector<Index> known, unknown;
        for (Index i = 0; i < queries.rows(); ++i) {
            if (!images.has_direction(i))
                report_undirected(i);
            else
                (matches[i] >= 0 ? known : unknown).push_back(i);
        }
        const auto search_for = [&](const std::vector<Index>& rows, Seeker seeker) {
            if (rows.empty()) return;
            const SearchPlan plan = plan_for(seeker);
            if (!plan.graph) return exactly_for(rows);
            const SearchGraph& graph = *plan.graph;
            for_each(std::ssize(rows), [&](Index r, SettledSearch& walk) {
                const Index i = rows[r];
                report(i,
                       in_own_units(
                           seeker == Seeker::vertex
                               ? walk.for_vertex(graph, training_, graph.vertices[matches[i]],
                                                 kept_, plan.breadth)
                               : walk.for_query(graph, training_, images, i, kept_, plan.breadth)));
            });
        };
        search_for(known, Seeker::vertex);
        search_for(unknown, Seeker::query);
    }

    SearchPlan plan_for(Seeker seeker) const {
        if (way_ == NeighborSearch::exact) return {};
        const Index others = std::max<Index>(kept_ - (seeker == Seeker::vertex), 1);
        return parts_->plan(search_.training(), others, seeker, context_);
    }

    template <class Task>
    void for_each(Index count, Task&& task) const {
        parallel_ranges<SettledSearch>(context_.main_loop(), count, problems_per_task,
                                       [&](Range part, SettledSearch& walk) {
                                           for (Index i = part.begin; i < part.end; ++i)
                                               task(i, walk);
                                       });
    }

    void exactly_among_themselves() const {
        if (distinct_.are_all()) return find_exactly(search_, {.k = kept_ - 1}, sink_, context_);
        const Index count = std::ssize(distinct_.rows());
        const auto with_itself = [&](Index i, std::vector<Candidate> found) {
            found.push_back({0, Id(i)});
            sort_nearest(found, kept_);
            report(distinct_.rows()[i], with_own_rows(found));
        };
        if (count == 1) with_itself(0, {});
        if (count <= 1) return;
        find_exactly({parts_->distinct_index(search_.training(), search_.metric())},
                     {.k = std::min(kept_, count) - 1}, with_itself, context_);
    }

    void exactly_for(const std::vector<Index>& rows) const {
        const Index count = std::ssize(distinct_.rows());
        const auto for_row = [&](Index r, std::vector<Candidate> found) {
            report(rows[r], with_own_rows(found));
        };
        if (count == 0) {
            for (Index r = 0; r < std::ssize(rows); ++r) for_row(r, {});
            return;
        }
        const Data& all = search_.sought();
        const Data queries = std::ssize(rows) == all.rows() ? all : all.select_rows(rows);
        const NeighborIndex index =
            distinct_.are_all() ? search_.index
                                : parts_->distinct_index(search_.training(), search_.metric());
        find_exactly({index, &queries}, {.k = std::min(kept_, count)}, for_row, context_);
    }

    /// From places among the distinct rows.
    std::vector<Candidate>& with_own_rows(std::vector<Candidate>& found) const {
        for (Candidate& candidate : found) candidate.id = distinct_.rows()[candidate.id];
        return found;
    }

    /// From squared distances between images. A root can make two of them equal.
    std::vector<Candidate>& in_own_units(std::vector<Candidate>& found) const {
        if (kind_ == MetricKind::sqeuclidean) return found;
        for (Candidate& candidate : found)
            candidate.distance = kind_ == MetricKind::euclidean ? std::sqrt(candidate.distance)
                                                                : candidate.distance / 2;
        if (!std::is_sorted(found.begin(), found.end())) sort_nearest(found, kept_);
        return found;
    }

    /// Takes a row's nearest distinct rows. Among the training rows, its copies have the same.
    void report(Index row, std::vector<Candidate>& found) const {
        distinct_.put_back(found, kept_);
        if (!search_.is_self()) return sink_(row, found);
        for (Id copy = Id(row); copy >= 0; copy = distinct_.next_copy(copy))
            report_others(copy, found);
    }

    void report_others(Id row, std::vector<Candidate>& found) const {
        const auto own = std::ranges::find(found.begin(), found.end() - 1, row, &Candidate::id);
        const Candidate left_out = *own;
        const auto place = found.erase(own) - found.begin();
        sink_(row, found);
        found.insert(found.begin() + place, left_out);
    }

    /// All the rows tie, so the first ones win.
    void report_undirected(Index row) const {
        poll_now_and_then(context_, row);
        std::vector<Candidate> found(kept_);
        for (Id j = 0; j < kept_; ++j) found[j] = {DistinctRows::undirected_distance, j};
        if (search_.is_self())
            report_others(Id(row), found);
        else
            sink_(row, found);
    }

    const Search& search_;
    MetricKind kind_;
    Index kept_;  // with the row itself, if it is a training row
    NeighborSearch way_;
    const NeighborSink& sink_;
    const Context& context_;
    std::shared_ptr<const ApproximateParts> parts_;
    const DistinctRows& distinct_;
    RowImages training_;
};

LOWDIM_DEFINE bool may_approximate(const NeighborIndex& index) {
    using enum MetricKind;
    if (index.search() != NeighborSearch::approximate) return false;
    const MetricKind kind = index.metric().resolved();
    const Data& x = index.rows();
    if (!x.sparse() && x.cols() > most_bytes) return false;
    return x.cols() > tree_dimensions &&
           (kind == euclidean || kind == sqeuclidean || kind == cosine || kind == correlation ||
            has_stored_images(index.metric()));
}

LOWDIM_DEFINE void search_distinct_rows(const Search& search, Index k, NeighborSearch way,
                                        const NeighborSink& sink, const Context& context) {
    if (!has_stored_images(search.metric()))
        return DistinctSearch(search, k, way, sink, context).run();
    const auto images = images_of(search.index, context);
    const Data queries =
        search.is_self() ? Data() : images->form.image(search.sought(), context).rows;
    const auto distance = [&](double squared) { return images->form.distance(squared); };
    search_distinct_rows({images->index, search.is_self() ? nullptr : &queries}, k, way,
                         converting(sink, infinity, distance), context);
}

LOWDIM_DEFINE double sampled_recall(const NeighborIndex& index, Index k, bool for_queries,
                                    const Context& context) {
    if (!may_approximate(index)) return 1;
    const NeighborIndex walked =
        has_stored_images(index.metric()) ? images_of(index, context)->index : index;
    const Seeker seeker = for_queries ? Seeker::query : Seeker::vertex;
    return approximate_parts(walked, context)->plan(walked.rows(), k, seeker, context).recall;
}

}  // namespace lowdim::detail
