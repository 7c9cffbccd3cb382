// `NeighborIndex`, and the searches that keep none.
#pragma once

#include "lowdim/detail/neighbors/approximate_search.hpp"
#include "lowdim/detail/neighbors/search.hpp"
#include "lowdim/detail/support/matching.hpp"

namespace lowdim {
namespace detail {

LOWDIM_DEFINE NeighborIndex one_off(const Data& x, const Metric& metric, NeighborSearch search) {
    NeighborIndex index(borrowed(x), metric, search);
    index.parts().serves_once = true;
    return index;
}

LOWDIM_DEFINE std::shared_ptr<const Images> images_of(const NeighborIndex& index,
                                                      const Context& context) {
    return index.parts().images.get(0, [&] {
        const EuclideanForm form(index.rows(), index.metric(), context);
        const UnitRows unit = form.image(index.rows(), context);
        return Images{form, unit, NeighborIndex(unit.rows, {MetricKind::sqeuclidean})};
    });
}

LOWDIM_DEFINE NeighborIndex measured_once(const NeighborIndex& index, const Context& context) {
    // Past this size (5,792 rows) memory matters more, and the function is asked again.
    constexpr double most_stored_bytes = 1 << 28;
    const Data& x = index.rows();
    if (index.metric().kind != MetricKind::custom ||
        8 * square(double(x.rows())) > most_stored_bytes)
        return index;
    const Context phase = context.phase("distances");
    return one_off(
        Data::owning(to_matrix<double>(distances(x, index.metric(), phase), true, phase)),
        {MetricKind::precomputed});
}

LOWDIM_DEFINE Search checked_search(const NeighborIndex& index, const Data& queries,
                                    const Context& context, const char* name) {
    index.check(context, "the training data");
    const bool precomputed = index.metric().kind == MetricKind::precomputed;
    check_queries(queries, precomputed ? index.rows().rows() : index.rows().cols(), index.metric(),
                  context, name);
    return {index, &queries};
}

LOWDIM_DEFINE Pairs all_distances(const Search& search, const Context& context) {
    if (!has_euclidean_form(search.metric()))
        return distances(search.sought(), search.training(), search.metric(), context);
    const auto images = images_of(search.index, context);
    return images->form.distances(
        search.is_self() ? images->unit : images->form.image(search.sought(), context),
        images->unit);
}

LOWDIM_DEFINE std::vector<Id> matching_rows(const Search& search, const Context& context) {
    const auto matcher =
        search.index.parts().matcher.get(0, [&] { return RowMatcher(search.training(), context); });
    return matcher->matches(search.training(), search.sought(), context);
}

}  // namespace detail

LOWDIM_DEFINE NeighborIndex::NeighborIndex(const Data& rows, Metric metric, NeighborSearch search)
    : rows_(rows.copy()),
      metric_(std::move(metric)),
      search_(search),
      parts_(std::make_shared<detail::IndexParts>()) {}

LOWDIM_DEFINE NeighborIndex::NeighborIndex(const NeighborIndex& built, const Data& same_rows,
                                           const Context& context)
    : rows_(same_rows.copy(context)),
      metric_(built.metric_),
      search_(built.search_),
      parts_(built.parts_) {
    detail::require(rows_.rows() == built.rows_.rows() && rows_.cols() == built.rows_.cols(),
                    "an index can only be moved to a copy of its own rows");
}

LOWDIM_DEFINE void NeighborIndex::check(const Context& context, const char* name) const {
    parts_->checked.get(0, [&] {
        detail::check_samples(rows_, metric_, context, name);
        return true;
    });
}

LOWDIM_DEFINE Neighbors NeighborIndex::nearest(Index k, const Context& context) const {
    check(context);
    return detail::nearest_neighbors({*this}, k, context);
}

LOWDIM_DEFINE Neighbors NeighborIndex::nearest(const Data& queries, Index k,
                                               const Context& context) const {
    return detail::nearest_neighbors(detail::checked_search(*this, queries, context, "queries"), k,
                                     context);
}

LOWDIM_DEFINE double NeighborIndex::recall(Index k, const Context& context) const {
    check(context);
    detail::check_neighborhood({*this}, {.k = k}, true);
    return detail::sampled_recall(*this, k, false, context.phase("neighbors"));
}

LOWDIM_DEFINE double NeighborIndex::query_recall(Index k, const Context& context) const {
    check(context);
    detail::check_neighborhood({*this, &rows_}, {.k = k}, true);
    return detail::sampled_recall(*this, k, true, context.phase("neighbors"));
}

LOWDIM_DEFINE Sparse NeighborIndex::nearest_graph(Index k, const Context& context) const {
    check(context);
    return detail::nearest_lists({*this}, k, context);
}

LOWDIM_DEFINE Sparse NeighborIndex::nearest_graph(const Data& queries, Index k,
                                                  const Context& context) const {
    using namespace detail;
    const Search search = checked_search(*this, queries, context);
    return nearest_lists(same_values(queries, rows_) ? Search{*this} : search, k, context);
}

LOWDIM_DEFINE Sparse NeighborIndex::within(double radius, const Context& context) const {
    check(context);
    return detail::neighbor_lists({*this}, {.radius = radius}, context);
}

LOWDIM_DEFINE Sparse NeighborIndex::within(const Data& queries, double radius,
                                           const Context& context) const {
    return detail::neighbor_lists(detail::checked_search(*this, queries, context, "queries"),
                                  {.radius = radius}, context);
}

LOWDIM_DEFINE Neighbors knn(const Data& x, Index k, const Metric& metric, const Context& context) {
    return detail::one_off(x, metric).nearest(k, context);
}

LOWDIM_DEFINE Neighbors knn(const Data& x, const Data& queries, Index k, const Metric& metric,
                            const Context& context) {
    return detail::one_off(x, metric).nearest(queries, k, context);
}

LOWDIM_DEFINE Sparse radius_neighbors(const Data& x, double radius, const Metric& metric,
                                      const Context& context) {
    return detail::one_off(x, metric).within(radius, context);
}

LOWDIM_DEFINE Sparse radius_neighbors(const Data& x, const Data& queries, double radius,
                                      const Metric& metric, const Context& context) {
    return detail::one_off(x, metric).within(queries, radius, context);
}

}  // namespace lowdim
