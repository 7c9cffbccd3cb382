// Spectral embedding: its affinities, its fit, and placing rows by it.
#pragma once

#include <atomic>

#include "lowdim/detail/dense/symmetry.hpp"
#include "lowdim/detail/graph/weights.hpp"
#include "lowdim/detail/methods/graph_map.hpp"
#include "lowdim/detail/neighbors/search.hpp"
#include "lowdim/detail/pairwise/kernels.hpp"
#include "lowdim/detail/pairwise/precomputed.hpp"
#include "lowdim/spectral.hpp"

namespace lowdim {
namespace detail {

/// Throws unless the entries are finite, and not negative beyond their rounding. Returns the
/// largest.
inline double check_affinities(const Data& w, const Context& context) {
    check_rows(w, w.cols(), context);
    Vector highest(w.rows());
    Vector lowest(w.rows());
    for_each_row(w, context, [&](Index i, Buffer<double>& scratch) {
        double high = 0;
        double low = 0;
        for_each_entry(w, i, scratch, [&](Id, double value) {
            high = std::max(high, value);
            low = std::min(low, value);
        });
        highest[i] = high;
        lowest[i] = low;
    });
    Index row = 0;
    const double least = lowest.minCoeff(&row);
    require(least >= -asymmetry_in_float * highest.maxCoeff(),
            "Negative values in data: affinities must be positive or zero, but row ", row, " has ",
            least);
    return highest.maxCoeff();
}

/// The mean of the given affinities and their transpose.
inline Data given_affinities(const Data& w, const Context& context) {
    require_square(w, "affinity");
    const double tolerance = asymmetry_in_float * check_affinities(w, context);
    std::atomic<bool> is_asymmetric = false;
    const auto mean = [&](double a, double b) {
        if (std::abs(a - b) > tolerance) is_asymmetric.store(true, std::memory_order_relaxed);
        return std::max((a + b) / 2, 0.0);
    };
    Data result;
    if (w.sparse()) {
        result = owning(symmetrized(*w.sparse(), 0, context,
                                    [&](Id, Id, double a, double b) { return mean(a, b); }));
    } else {
        const Pairs means = stored_pairs(w).then([&](Range r, Range c, View<double> out) {
            Buffer<double> scratch;
            const ConstView mirrored = w.block(c, r, scratch);
            for (Index i = 0; i < out.rows; ++i)
                for (Index j = 0; j < out.cols; ++j) out(i, j) = mean(out(i, j), mirrored(j, i));
        });
        result = Data::owning(to_matrix<double>(means, true, context));
    }
    if (is_asymmetric)
        context.warn("Array is not symmetric, so the mean of it and its transpose is used.");
    return result;
}

inline Index default_neighbors(const Data& x, const Metric& metric) {
    constexpr Index rows_per_neighbor = 10;
    Index count = x.rows() / rows_per_neighbor;
    if (const SparseView* const graph = x.sparse(); graph && metric.kind == MetricKind::precomputed)
        for (Id i = 0; i < x.rows(); ++i)
            count = std::min(count,
                             graph->entries(i) + !std::ranges::binary_search(graph->columns(i), i));
    return std::max<Index>(count, 2);
}

/// Also gives the distance of each row's last neighbour, where the affinities have neighbours.
inline Data affinities_of(const NeighborIndex& index, const SpectralEmbeddingOptions& options,
                          Vector& radii, const Context& context) {
    const Data& x = index.rows();
    if (options.affinity == Affinity::precomputed)
        return given_affinities(x, context.phase("affinities"));
    if (options.affinity == Affinity::rbf) {
        const Context phase = context.phase("affinities");
        const Kernel kernel{.kind = KernelKind::rbf, .gamma = options.gamma};
        return Data::owning(to_matrix<double>(kernel_values(x, kernel, phase), true, phase));
    }
    const Index k = options.n_neighbors.value_or(0);
    require(k >= 2, "n_neighbors must be at least 2, since a row counts itself, not ", k);
    // The lists, their two transposes, and the graph twice.
    constexpr double copies = 6;
    require_memory(copies * Sparse::entry_bytes * double(x.rows()) * double(std::min(k, x.rows())),
                   "The neighbour graph", "Ask for fewer neighbours.");
    const Sparse lists = index.nearest_graph(k, context);
    radii = Eigen::Map<const Rows>(lists.values.data(), x.rows(), k).col(k - 1);
    return owning(symmetrized(
        lists, infinity, context.phase("affinities"),
        [](Id, Id, double out, double in) { return ((out < infinity) + (in < infinity)) / 2.0; }));
}

/// The whole graph's eigenvectors: each piece's constant one, and then their modes by eigenvalue.
inline Rows merged_modes(const std::vector<GraphPiece>& pieces, Index n, Index k) {
    auto vectors = zeros<Rows>(n, k);
    std::vector<std::tuple<double, Index, Index>> modes;
    for (Index p = 0; p < std::ssize(pieces); ++p) {
        const GraphPiece& piece = pieces[p];
        const double constant = piece.mass > 0 ? 1 / std::sqrt(piece.mass) : 1;
        if (p < k)
            for (const Id member : piece.members) vectors(member, p) = constant;
        for (Index c = 0; c < piece.modes.values.size(); ++c)
            modes.emplace_back(piece.modes.values[c], p, c);
    }
    std::ranges::sort(modes);
    for (Index column = std::ssize(pieces); column < k; ++column) {
        const auto [value, p, c] = modes[column - pieces.size()];
        vectors(pieces[p].members, column) = pieces[p].modes.vectors.col(c);
    }
    return vectors;
}

/// Relative to the nearest row's, so that a far row's do not all underflow.
inline void find_rbf_edges(const Search& search, double gamma, const Place& place,
                           const Context& context) {
    const Pairs squared = squared_distances(search.sought(), search.training());
    for_each_strip(squared, context, [&](Range rows, View<double> strip) {
        std::vector<Edge> edges(strip.cols);
        for (Index i = 0; i < strip.rows; ++i) {
            double* const row = strip.row(i);
            const double least = *std::min_element(row, row + strip.cols);
            transform_in_place(row, strip.cols,
                               [&](Doubles d) { return exp(gamma * (least - d)); });
            for (Id j = 0; j < strip.cols; ++j) edges[j] = {j, row[j]};
            place(rows.begin + i, edges);
        }
    });
}

inline void find_given_edges(const Data& w, const Place& place, const Context& context) {
    for_each_row(w, context, [&](Index i, Buffer<double>& scratch) {
        std::vector<Edge> edges;
        for_each_entry(w, i, scratch, [&](Id j, double weight) {
            if (weight > 0) edges.push_back({j, weight});
        });
        place(i, edges);
    });
}

}  // namespace detail

LOWDIM_DEFINE SpectralEmbeddingModel spectral_embedding(const Data& x,
                                                        const SpectralEmbeddingOptions& options,
                                                        const Context& context) {
    using namespace detail;
    SpectralEmbeddingModel model;
    model.options = options;
    Metric metric = options.affinity == Affinity::nearest_neighbors ? options.metric : Metric();
    if (options.affinity == Affinity::precomputed) metric.kind = MetricKind::precomputed;
    const NeighborIndex index(borrowed(x), metric, options.search);
    index.check(context);
    check_graph_size(x.rows(), options.n_components);
    if (metric.kind == MetricKind::precomputed) require_square(x, "affinity or distance");
    if (options.affinity == Affinity::nearest_neighbors && !options.n_neighbors)
        model.options.n_neighbors = default_neighbors(x, metric);
    if (options.affinity == Affinity::rbf)
        model.options.gamma = options.gamma.value_or(1 / double(x.cols()));
    if (options.affinity == Affinity::rbf ||
        (options.affinity == Affinity::precomputed && !x.sparse()))
        require_memory(2 * 8 * square(double(x.rows())),
                       message("The affinities of ", x.rows(), " rows"),
                       "Use nearest neighbours, or fit a sample and transform the rest.");
    const Data w = affinities_of(index, model.options, model.radii, context);
    const Vector degrees = degrees_of(w, context);
    lay_out(slowest_modes(w, degrees, degrees, options.n_components, options.tolerance, context),
            options.n_components, 1, 0, model, context);
    model.index = NeighborIndex(index, x, context);
    return model;
}

LOWDIM_DEFINE Data SpectralEmbeddingModel::affinities(const Context& context) const {
    index.check(context);
    if (options.affinity == Affinity::precomputed) return index.rows();
    Vector unused;
    return detail::affinities_of(index, options, unused, context);
}

LOWDIM_DEFINE Rows SpectralEmbeddingModel::transform(const Data& x, const Context& context) const {
    using namespace detail;
    const Search search = checked_search(index, x, context);
    if (options.affinity == Affinity::nearest_neighbors)
        return place_by_neighbors(
            *this, search, options.n_neighbors.value_or(0) - 1, [](auto, auto) {}, context);
    const Context phase = context.phase("affinities");
    if (options.affinity == Affinity::precomputed) {
        require_sound(index.metric().kind == MetricKind::precomputed, "settings");
        check_affinities(x, phase);
        return place_by_edges(
            *this, search, [&](const Place& place) { find_given_edges(x, place, phase); }, phase);
    }
    const double gamma = options.gamma.value_or(-1);
    require_sound(gamma >= 0 && index.metric().kind == MetricKind::euclidean, "settings");
    return place_by_edges(
        *this, search, [&](const Place& place) { find_rbf_edges(search, gamma, place, phase); },
        phase);
}

LOWDIM_DEFINE Rows laplacian_eigenvectors(const Data& affinities, const LaplacianOptions& options,
                                          const Context& context) {
    using namespace detail;
    const Index n = affinities.rows();
    const Index k = options.n_components;
    const Data w = given_affinities(affinities, context.phase("affinities"));
    if (options.drop_first) check_graph_size(n, k);
    require(k >= 1 && k <= n, "n_components=", k, " must be between 1 and n_samples = ", n);
    const Vector degrees = degrees_of(w, context);
    // The solver wants a matrix whose entries are about 1.
    const double unit = options.normalized || degrees.isZero(0) ? 1 : degrees.mean();
    const Vector masses = options.normalized ? degrees : Vector::Constant(n, unit);
    const std::vector<GraphPiece> pieces =
        slowest_modes(w, degrees, masses, std::max<Index>(k - !options.drop_first, 1),
                      options.tolerance, context);
    if (!options.drop_first) return std::sqrt(unit) * merged_modes(pieces, n, k);
    GraphMap map;
    lay_out(pieces, k, unit, 0, map, context);
    return std::move(map.embedding);
}

}  // namespace lowdim
