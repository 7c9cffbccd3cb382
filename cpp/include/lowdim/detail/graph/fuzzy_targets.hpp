// Supervised UMAP: the graph's intersection with what a target says of the rows.
#pragma once

#include "lowdim/detail/graph/fuzzy_graph.hpp"

namespace lowdim::detail {

/// The `graph` made symmetric, in which each row again has a neighbour that belongs to it fully.
inline Data reconnected(const Data& graph, const Context& context) {
    const SparseView edges = *graph.sparse();
    Vector strongest = Vector::Zero(edges.rows);
    for_each_row(graph, context, [&](Index i, Buffer<double>& scratch) {
        for_each_entry(graph, i, scratch,
                       [&](Id, double weight) { strongest[i] = std::max(strongest[i], weight); });
    });
    const auto rescale = [&](Index i, Id, double weight, double) { return weight / strongest[i]; };
    return fuzzy_union(*combined(edges, edges, context, rescale).sparse(), 1, context);
}

/// Weakens the edges between `classes`, and less so those of a row whose class is -1, or unknown.
/// The factors are umap-learn's, so that a `weight` means the same.
inline Data with_classes(SparseView graph, const Vector& classes, double weight,
                         const Context& context) {
    constexpr double class_distance = 2.5;
    constexpr double unknown_distance = 1;
    const double across = weight < 1 ? std::exp(-class_distance / (1 - weight)) : 0;
    const double unknown = std::exp(-unknown_distance);
    const auto weaken = [&](Index i, Id j, double value, double) {
        if (classes[i] == -1 || classes[j] == -1) return value * unknown;
        return classes[i] == classes[j] ? value : value * across;
    };
    return reconnected(combined(graph, graph, context, weaken), context);
}

/// What stands for an edge that `graph` lacks: half its weakest, up to `most`.
inline double absent_membership(SparseView graph, double most) {
    constexpr double least = 1e-8;
    double weakest = 1;
    for (const double weight : std::span(graph.values, graph.entries()))
        if (weight > 0) weakest = std::min(weakest, weight);
    return std::clamp(weakest / 2, least, most);
}

/// The weighted geometric mean of the graph and the `target`'s memberships, scaled so that the
/// larger exponent is 1.
inline Data with_target_graph(SparseView graph, SparseView target, double weight,
                              const Context& context) {
    constexpr double most_absent_in_target = 1e-4;  // umap-learn's
    const double absent = absent_membership(graph, 1);
    const double absent_in_target = absent_membership(target, most_absent_in_target);
    const double larger = std::max(weight, 1 - weight);
    const auto intersect = [&](Index, Id, double own, double known) {
        return std::pow(own > 0 ? own : absent, (1 - weight) / larger) *
               std::pow(known > 0 ? known : absent_in_target, weight / larger);
    };
    return reconnected(combined(graph, target, context, intersect), context);
}

}  // namespace lowdim::detail
