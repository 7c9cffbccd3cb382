// The bodies of a point cloud: a sheet and its substrate, or the layers of a layered crystal.
// Points are joined by rising distance (single linkage), and a body stops growing at a gap.
#pragma once

#include "lowdim/detail/graph/components.hpp"
#include "lowdim/detail/neighbors/search.hpp"
#include "lowdim/detail/support/csr.hpp"

namespace lowdim::detail {

/// A gap is longer than the links within a body by this factor. Anisotropic metals such as bismuth
/// and cadmium stay below it, and van der Waals gaps lie above.
inline constexpr double least_gap = 1.2;
/// Equal flat layers, or equal rows, that are closer than this are one lattice with unequal axes.
inline constexpr double least_gap_in_a_lattice = 1.6;
/// A smaller group, such as a molecule or an adatom, joins the body nearest to it.
inline constexpr Index least_body = 20;

/// A flat lattice has this many neighbours only beyond `least_gap`, so no link is missed.
inline constexpr Index link_candidates = 12;
/// Links are sorted by their lengths to about 1%.
inline constexpr double steps_per_octave = 64;

/// Row s has the links that are s steps longer than the shortest, as (one end, the other end).
inline FixedSparse links_by_length(const Neighbors& nearest, const Context& context) {
    const Index n = nearest.indices.rows();
    const Index k = nearest.indices.cols();
    const double shortest = std::log2(nearest.distances.minCoeff());
    const auto step = [&](double length) {
        return Index(steps_per_octave * (std::log2(length) - shortest));
    };
    Sparse links{step(nearest.distances.maxCoeff()) + 1};
    links.reserve(n * k);
    for (Index i = 0; i < n; ++i) {
        poll_now_and_then(context, i);
        for (Index c = 0; c < k; ++c)
            // A link that both ends list is taken from the lower one.
            if (const Id j = nearest.indices(i, c);
                i < j || nearest.distances(i, c) >= nearest.distances(j, k - 1))
                links.add(step(nearest.distances(i, c)), j);
        links.end_row();
    }
    return transpose(links, context);
}

/// Whether a length that is so many `steps` longer than another is more than `factor` times it.
inline bool exceeds(double steps, double factor) {
    return steps > steps_per_octave * std::log2(factor);
}

/// A growing set of points, with the lengths of its links in steps.
struct Body {
    Index size = 1;
    double longest = 0;
    double sum = 0;

    double mean() const { return sum / double(size - 1); }
    /// Warmth makes the longest of many equal bonds too long, so they are measured by their mean.
    double link() const {
        constexpr double equal_bonds = 1.15;
        return exceeds(longest - mean(), equal_bonds) ? longest : mean();
    }
    bool ends_before(double step, double gap) const {
        return size >= least_body && exceeds(step - link(), gap);
    }
};

/// Whether the two shortest links of point i are about square to the way to point j.
inline bool is_flat_towards(ConstView x, const Neighbors& nearest, Id i, Id j) {
    constexpr double most_cosine = 0.3;
    const auto way = [&](Id to) { return (x.map().row(to) - x.map().row(i)).normalized().eval(); };
    return std::abs(way(nearest.indices(i, 0)).dot(way(j))) < most_cosine &&
           std::abs(way(nearest.indices(i, 1)).dot(way(j))) < most_cosine;
}

inline Components bodies_of_distinct(ConstView x, const Neighbors& nearest,
                                     const Context& context) {
    const FixedSparse links = links_by_length(nearest, context);
    UnionFind sets(x.rows);
    std::vector<Body> bodies(x.rows);
    const auto sweep = [&](auto&& may_join) {
        for (Index step = 0; step < links.rows(); ++step)
            for (Index e = links.starts[step]; e < links.starts[step + 1]; ++e) {
                poll_now_and_then(context, e);
                const Id i = links.indices[e];
                const Id j = Id(links.values[e]);
                if (sets.find(i) == sets.find(j)) continue;
                const Body a = bodies[sets.find(i)];
                const Body b = bodies[sets.find(j)];
                if (!may_join(a, b, i, j, double(step))) continue;
                sets.join(i, j);
                bodies[sets.find(i)] = {a.size + b.size, double(step),
                                        a.sum + b.sum + double(step)};
            }
    };
    sweep([&](const Body& a, const Body& b, Id i, Id j, double step) {
        const auto is_gap = [&](double gap) {
            return a.ends_before(step, gap) || b.ends_before(step, gap);
        };
        if (!is_gap(least_gap)) return true;
        constexpr double equal_links = 1.05;
        const double own = nearest.distances(i, 0);
        const double other = nearest.distances(j, 0);
        return !is_gap(least_gap_in_a_lattice) && std::min(a.size, b.size) >= least_body &&
               std::max(own, other) < equal_links * std::min(own, other) &&
               is_flat_towards(x, nearest, i, j) && is_flat_towards(x, nearest, j, i);
    });
    if (bodies[0].size < x.rows)
        sweep([](const Body& a, const Body& b, Id, Id, double) {
            return std::min(a.size, b.size) < least_body;
        });
    return sets.components();
}

/// The body that each row of `x` belongs to.
inline Components find_bodies(const Data& x, const Context& context) {
    const Index n = x.rows();
    const Components one{1, std::vector<Id>(n, 0)};
    if (n < 2 * least_body) return one;
    const Neighbors nearest = nearest_neighbors({one_off(x)}, link_candidates, context);
    Buffer<double> scratch;
    if (nearest.distances.minCoeff() > 0)
        return bodies_of_distinct(x.block({0, n}, {0, x.cols()}, scratch), nearest, context);
    // Duplicates would crowd out the links.
    const std::vector<Id> first = matching_rows({one_off(x)}, context);
    std::vector<Index> distinct;
    std::vector<Index> place(n);
    for (Index i = 0; i < n; ++i) {
        place[i] = first[i] == i ? std::ssize(distinct) : place[first[i]];
        if (first[i] == i) distinct.push_back(i);
    }
    if (std::ssize(distinct) == n) return one;  // Some distances underflow.
    const Components bodies = find_bodies(x.select_rows(distinct), context);
    Components all{bodies.count, std::vector<Id>(n)};
    for (Index i = 0; i < n; ++i) all.labels[i] = bodies.labels[place[i]];
    return all;
}

}  // namespace lowdim::detail
