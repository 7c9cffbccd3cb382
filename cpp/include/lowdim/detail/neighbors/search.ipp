// The definitions for search.hpp.
#pragma once

#include <atomic>

#include "lowdim/detail/neighbors/approximate_search.hpp"
#include "lowdim/detail/neighbors/search.hpp"
#include "lowdim/detail/neighbors/sparse_search.hpp"
#include "lowdim/detail/neighbors/tiled_search.hpp"
#include "lowdim/detail/neighbors/tree_search.hpp"
#include "lowdim/detail/support/csr.hpp"
#include "lowdim/detail/support/matching.hpp"

namespace lowdim::detail {

inline void search_pairs(const Pairs& pairs, bool self, Neighborhood wanted,
                         const NeighborSink& sink, const Context& context) {
    for_each_strip(pairs, context, [&](Range rows, ConstView strip) {
        Collector found;
        for (Index i = rows.begin; i < rows.end; ++i) {
            const double* const row = strip.row(i - rows.begin);
            found.reset(wanted);
            for (Id j = 0; j < strip.cols; ++j)
                if (row[j] <= found.worst().distance && !(self && j == i)) found.offer({row[j], j});
            sink(i, found.result());
        }
    });
}

/// For symmetric pairs that are dear: each is made once, and offered to both its rows.
inline void search_triangle(const Pairs& pairs, Neighborhood wanted, const NeighborSink& sink,
                            const Context& context) {
    constexpr Index side = 2 * tile_size;
    std::vector<Collector> found(pairs.rows);
    for (Collector& own : found) own.reset(wanted);
    Buffer<double> scratch;
    for (Index down = 0; down < ceil_div(pairs.rows, side); ++down)
        for (Index across = 0; across <= down; ++across) {
            const Range r = piece(down, side, pairs.rows);
            const Range c = piece(across, side, pairs.rows);
            context.at(square(double(r.begin) / double(pairs.rows)));
            const View<double> tile = scratch.shaped(r.size(), c.size());
            pairs.fill(r, c, tile);
            for (Index i = r.begin; i < r.end; ++i)
                for (Index j = c.begin; j < std::min(i, c.end); ++j) {
                    found[i].offer({tile(i - r.begin, j - c.begin), Id(j)});
                    found[j].offer({tile(i - r.begin, j - c.begin), Id(i)});
                }
        }
    for (Index i = 0; i < pairs.rows; ++i) sink(i, std::exchange(found[i], {}).result());
}

/// In a sparse matrix of distances, only the stored entries are candidates.
inline void search_stored(const Search& search, Neighborhood wanted, const NeighborSink& sink,
                          const Context& context) {
    const Data& sought = search.sought();
    const bool among = sought.rows() == sought.cols() && same_values(sought, search.training());
    const Data given = among ? graph_with_both_triangles(sought, context) : sought;
    const SparseView graph = *given.sparse();
    const DistanceCleaner clean = graph_cleaner(graph);
    if (among) clean.require_squarable();
    parallel_ranges<Collector>(context, graph.rows, lists_per_task,
                               [&](Range rows, Collector& found) {
                                   for (Index i = rows.begin; i < rows.end; ++i) {
                                       found.reset(wanted);
                                       if (among && !search.is_self()) found.offer({0, Id(i)});
                                       for (Index e = graph.starts[i]; e < graph.starts[i + 1]; ++e)
                                           if (const Id j = graph.indices[e]; !(among && j == i))
                                               found.offer({clean(graph.values[e], i, j), j});
                                       sink(i, found.result());
                                   }
                               });
}

LOWDIM_DEFINE void search_squared(const Search& search, Neighborhood wanted,
                                  const NeighborSink& sink, const Context& context) {
    const Data& x = search.training();
    if (x.cols() <= tree_dimensions)
        return search_tree(search, SquaredRule(), wanted, sink, context);
    if (both_very_sparse(x, x, sparse_for_products))
        return search_sparse(search, wanted, sink, context);
    // With fewer rows per neighbour, bounds rule out too few to repay measuring the rest twice.
    constexpr Index bounded_rows_per_neighbor = 8;
    if (wanted.radius == infinity && bounded_rows_per_neighbor * wanted.k <= x.rows())
        if (const BlockedSearch space(search, context); space.holds_queries())
            return tiled_search(space, wanted.k, sink, context);
    search_pairs(squared_distances(search.sought(), x), search.is_self(), wanted, sink, context);
}

/// For a metric with a Euclidean form. False if a row has no direction, and so no image.
[[nodiscard]] inline bool search_images(const Search& search, Neighborhood wanted,
                                        const NeighborSink& sink, const Context& context) {
    const auto training = images_of(search.index, context);
    const EuclideanForm& form = training->form;
    const UnitRows queries =
        search.is_self() ? training->unit : form.image(search.sought(), context);
    if (!training->unit.is_zero.isZero() || !queries.is_zero.isZero()) return false;
    const auto distance = [&form](double squared) { return form.distance(squared); };
    search_squared({training->index, search.is_self() ? nullptr : &queries.rows},
                   {wanted.k, form.reach(wanted.radius)}, converting(sink, wanted.radius, distance),
                   context);
    return true;
}

/// A structure does not repay its building for a handful of rows, unless more will follow.
inline bool repays_building(const Search& search) {
    constexpr Index few_rows = 64;
    if (search.sought().rows() >= few_rows) return true;
    return !search.index.parts().serves_once && search.training().rows() >= few_rows;
}

inline bool is_by_count(const Search& search, Neighborhood wanted) {
    return wanted.radius == infinity && wanted.k <= search.training().rows() - search.is_self();
}

LOWDIM_DEFINE void find_exactly(const Search& search, Neighborhood wanted, const NeighborSink& sink,
                                const Context& context) {
    const Data& x = search.training();
    const MetricKind kind = search.metric().resolved();
    if (kind == MetricKind::precomputed) {
        if (search.is_self()) require_square(x, "distance");
        if (search.sought().sparse()) return search_stored(search, wanted, sink, context);
    }
    if (kind == MetricKind::custom && search.is_self())
        return search_triangle(distances(x, search.metric(), context), wanted, sink, context);
    if (repays_building(search)) {
        const auto root = [](double squared) { return std::sqrt(squared); };
        if (kind == MetricKind::sqeuclidean) return search_squared(search, wanted, sink, context);
        if (kind == MetricKind::euclidean)
            return search_squared(search, {wanted.k, squared_radius(wanted.radius)},
                                  converting(sink, wanted.radius, root), context);
        if (has_euclidean_form(search.metric())) {
            if (search_images(search, wanted, sink, context)) return;
            if (is_by_count(search, wanted))
                return search_distinct_rows(search, wanted.k, NeighborSearch::exact, sink, context);
        }
        if (x.cols() <= tree_dimensions_without_products &&
            search_tree_by_metric(search, wanted, sink, context))
            return;
    }
    search_pairs(all_distances(search, context), search.is_self(), wanted, sink, context);
}

LOWDIM_DEFINE void find_neighbors(const Search& search, Neighborhood wanted,
                                  const NeighborSink& sink, const Context& context) {
    if (is_by_count(search, wanted) && may_approximate(search.index))
        return search_distinct_rows(search, wanted.k, NeighborSearch::approximate, sink, context);
    find_exactly(search, wanted, sink, context);
}

LOWDIM_DEFINE void check_neighborhood(const Search& search, Neighborhood wanted, bool by_count) {
    const Index n = search.training().rows();
    require(wanted.radius >= 0, "radius must be at least 0, not ", wanted.radius);
    if (!by_count) return;
    require(wanted.k >= 1, "n_neighbors must be at least 1, not ", wanted.k);
    require(wanted.k <= n - search.is_self(), "Expected n_neighbors ",
            search.is_self() ? "<" : "<=", " n_samples, but n_samples = ", n,
            ", n_neighbors = ", wanted.k);
    require_memory(32 * double(search.sought().rows()) * double(wanted.k), "The neighbour search",
                   "Ask for fewer neighbours.");
}

LOWDIM_DEFINE void find_all(const Search& search, Index k, const NeighborSink& sink,
                            const Context& context) {
    std::vector<Id> counts(search.sought().rows());
    const auto write = [&](Index row, const std::vector<Candidate>& found) {
        counts[row] = Id(found.size());
        if (counts[row] == k) sink(row, found);
    };
    find_neighbors(search, {.k = k}, write, context.phase("neighbors"));
    const auto fewest = std::ranges::min_element(counts);
    const int itself = search.is_self();
    require(*fewest == k, k + itself,
            " neighbors per samples are required, but some samples have only ", *fewest + itself,
            itself ? ", counting themselves" : "", ": see row ", fewest - counts.begin());
}

LOWDIM_DEFINE Neighbors nearest_neighbors(const Search& search, Index k, const Context& context) {
    check_neighborhood(search, {.k = k}, true);
    Neighbors result = room_for_neighbors(search.sought().rows(), k);
    const auto write = [&](Index row, const std::vector<Candidate>& found) {
        set_neighbors(result, row, found);
    };
    find_all(search, k, write, context);
    return result;
}

/// Lists of zeros, of `length(i)` for each sought row.
template <class Length>
Sparse empty_lists(const Search& search, Length&& length, const Context& context) {
    constexpr Index entries_per_poll = 1 << 22;
    Sparse lists{search.training().rows(), starts_of(search.sought().rows(), length)};
    const Index entries = lists.starts.back();
    lists.reserve(entries);
    for (Index size = 0; size < entries; context.poll()) {
        size = std::min(size + entries_per_poll, entries);
        lists.indices.resize(size);
        lists.values.resize(size);
    }
    return lists;
}

LOWDIM_DEFINE Sparse nearest_lists(const Search& search, Index k, const Context& context) {
    check_neighborhood({search.index, &search.sought()}, {.k = k}, true);
    Sparse lists = empty_lists(search, [k](Index) { return k; }, context);
    const Index itself = search.is_self();
    if (itself)
        for (Id i = 0; i < lists.rows(); ++i) lists.indices[i * k] = i;
    const auto write = [&](Index row, const std::vector<Candidate>& found) {
        for (Index e = row * k + itself; const Candidate candidate : found) {
            lists.indices[e] = candidate.id;
            lists.values[e++] = candidate.distance;
        }
    };
    if (k > itself) find_all(search, k - itself, write, context);
    return lists;
}

LOWDIM_DEFINE Sparse neighbor_lists(const Search& search, Neighborhood wanted,
                                    const Context& context) {
    check_neighborhood(search, wanted, wanted.k != Neighborhood().k);
    std::vector<std::vector<Candidate>> rows(search.sought().rows());
    // The size of a radius graph shows only as it is found, so the memory is asked for in steps,
    // with room for the copy below and for the transposes that graphs take.
    constexpr Index entries_per_check = 1 << 22;
    std::atomic<Index> total = 0;
    const auto keep = [&](Index row, const std::vector<Candidate>& found) {
        const Index before = total.fetch_add(std::ssize(found));
        const Index after = before + std::ssize(found);
        if (after / entries_per_check > before / entries_per_check)
            require_memory(3 * Sparse::entry_bytes * double(after), "The neighbour graph",
                           "Use a smaller radius.");
        rows[row] = found;
    };
    find_neighbors(search, wanted, keep, context.phase("neighbors"));
    Sparse lists = empty_lists(search, [&](Index i) { return std::ssize(rows[i]); }, context);
    parallel_ranges(context, std::ssize(rows), lists_per_task, [&](Range part) {
        for (Index i = part.begin; i < part.end; ++i)
            for (Index e = lists.starts[i];
                 const Candidate candidate : std::exchange(rows[i], {})) {
                lists.indices[e] = candidate.id;
                lists.values[e++] = candidate.distance;
            }
    });
    return lists;
}

}  // namespace lowdim::detail
