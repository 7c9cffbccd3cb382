// UMAP's graph: how fully each row belongs to another's neighbourhood, from 0 to 1.
#pragma once

#include "lowdim/detail/graph/weights.hpp"
#include "lowdim/detail/neighbors/search.hpp"

namespace lowdim::detail {

struct FuzzyOptions {
    /// A row counts itself.
    Index n_neighbors = 15;
    /// What measured the distances, even if they come to the search as given ones.
    MetricKind metric = MetricKind::euclidean;
    double local_connectivity = 1;
    double set_op_mix_ratio = 1;
    std::optional<double> disconnection_distance = {};
};

/// The distance up to which membership is full: that of the neighbour at the fractional `rank`,
/// among those that are apart from the row.
inline double full_reach(std::span<const Candidate> nearest, double rank) {
    const auto apart = std::ranges::find_if(nearest, [](Candidate c) { return c.distance > 0; });
    const Index count = nearest.end() - apart;
    const auto at = [&](Index place) { return place == 0 ? 0 : apart[place - 1].distance; };
    if (rank >= double(count)) return at(count);
    return std::lerp(at(Index(rank)), at(Index(rank) + 1), rank - std::floor(rank));
}

/// Sets `weights` to exp(-(d - reach) / sigma), with the sigma at which they add up to log2 of the
/// neighbours, or as near as ties allow. `nearest` is in order.
inline void set_memberships(std::span<const Candidate> nearest, const FuzzyOptions& options,
                            double* weights) {
    // Where ties alone pass the sum, sigma stops at this share of the mean distance.
    constexpr double least_sigma = 1e-3;
    constexpr double tolerance = 1e-7;  // the weights end up in float
    constexpr int most_steps = 64;      // reached only if ties make the sum exactly
    double mean = 0;
    for (const Candidate other : nearest) mean += other.distance / double(options.n_neighbors);
    const double reach = full_reach(nearest, options.local_connectivity);
    const double unit = std::max(mean, tiny);
    const double target = std::log2(double(options.n_neighbors));
    // The logarithm of the sum is convex in 1 / sigma, so Newton's method rises to the root from 0.
    double rate = 0;
    for (int step = 0; step < most_steps; ++step) {
        double sum = 0;
        double slope = 0;
        for (double* weight = weights; const Candidate other : nearest) {
            const double excess = std::max(other.distance - reach, 0.0) / unit;
            *weight = std::exp(-rate * excess);
            sum += *weight;
            slope += *weight++ * excess;
        }
        if (sum < target * (1 + tolerance) || rate == 1 / least_sigma) return;
        rate = std::min(rate + std::log(sum / target) * sum / (slope + tiny), 1 / least_sigma);
    }
}

/// Those of the `nearest` that say something about where a row lies.
inline std::span<const Candidate> within_reach(std::span<const Candidate> nearest,
                                               const FuzzyOptions& options) {
    using enum MetricKind;
    const MetricKind kind = options.metric;
    const bool is_angular = kind == cosine || kind == correlation;
    // A zero row, or one that shares no column with any other, would join the first rows by a tie.
    constexpr double rounding = 1e-12;
    const auto is_square = [](Candidate other) { return std::abs(other.distance - 1) < rounding; };
    if (is_angular && std::ranges::all_of(nearest, is_square)) return {};
    const double furthest = is_angular ? 2 : kind == jaccard || kind == dice ? 1 : infinity;
    const double limit = options.disconnection_distance.value_or(furthest);
    return {nearest.begin(), std::ranges::lower_bound(nearest, limit, {}, &Candidate::distance)};
}

/// For each sought row, `k` training rows and their memberships, in the place of distances. Those
/// that are missing or out of reach have none.
inline Neighbors memberships(const Search& search, Index k, const FuzzyOptions& options,
                             const Context& context) {
    check_neighborhood(search, {.k = k}, true);
    Neighbors lists = room_for_neighbors(search.sought().rows(), k);
    const auto weigh = [&](Index i, const std::vector<Candidate>& found) {
        const auto nearest = within_reach(found, options);
        lists.indices.row(i).setZero();
        lists.distances.row(i).setZero();
        for (Index c = 0; c < std::ssize(nearest); ++c) lists.indices(i, c) = nearest[c].id;
        set_memberships(nearest, options, &lists.distances(i, 0));
    };
    find_neighbors(search, {.k = k}, weigh, context.phase("neighbors"));
    return lists;
}

/// Sorts each list by its rows. The padding names row 0, and comes after a real entry for that.
inline void sort_lists(Neighbors& lists, const Context& context) {
    using Entries = std::vector<std::pair<Id, double>>;
    parallel_ranges<Entries>(context, lists.indices.rows(), lists_per_task,
                             [&](Range rows, Entries& entries) {
                                 entries.resize(lists.indices.cols());
                                 for (Index i = rows.begin; i < rows.end; ++i) {
                                     for (Index c = 0; c < std::ssize(entries); ++c)
                                         entries[c] = {lists.indices(i, c), -lists.distances(i, c)};
                                     std::ranges::sort(entries);
                                     for (Index c = 0; c < std::ssize(entries); ++c) {
                                         lists.indices(i, c) = entries[c].first;
                                         lists.distances(i, c) = -entries[c].second;
                                     }
                                 }
                             });
}

/// The entries `combine(i, j, a(i, j), b(i, j))`, where either has one, that a float can hold.
template <class Combine>
Data combined(SparseView a, SparseView b, const Context& context, Combine&& combine) {
    return owning(sparse_rows(a.rows, a.cols, context, [&](Index i, Buffer<double>&, auto add) {
        merge_rows(a, i, b, i, 0, [&](Id j, double left, double right) {
            if (left == 0 && right == 0) return;
            if (const double weight = combine(i, j, left, right); weight > tiny_float)
                add(j, weight);
        });
    }));
}

/// The symmetric graph of the chance that either of two rows' memberships holds, at a `mix` of 1,
/// or that both do, at 0. Columns must ascend in `directed`.
inline Data fuzzy_union(SparseView directed, double mix, const Context& context) {
    return combined(directed, transpose(directed, context), context,
                    [mix](Index, Id, double a, double b) {
                        return mix * (a + b - a * b) + (1 - mix) * (a * b);
                    });
}

/// The memberships among the index's rows, which are at least 2, with each list sorted by its rows.
inline Neighbors own_memberships(const NeighborIndex& index, FuzzyOptions options,
                                 const Context& context) {
    index.check(context);
    const Index n = index.rows().rows();
    options.n_neighbors = std::max<Index>(std::min(options.n_neighbors, n - 1), 2);
    // The lists both ways, and the graph.
    require_memory(4 * Sparse::entry_bytes * double(n) * double(options.n_neighbors),
                   message("UMAP of ", n, " rows"),
                   "Use fewer neighbours, or fit a sample and transform the rest.");
    Neighbors lists = memberships({index}, options.n_neighbors - 1, options, context);
    sort_lists(lists, context.phase("affinities"));
    return lists;
}

inline Data fuzzy_graph(const NeighborIndex& index, const FuzzyOptions& options,
                        const Context& context) {
    const Neighbors lists = own_memberships(index, options, context);
    return fuzzy_union(EvenLists(lists.indices, lists.distances), options.set_op_mix_ratio,
                       context.phase("affinities"));
}

}  // namespace lowdim::detail
