// A fill-reducing order for a sparse symmetric matrix, given with both triangles, by nested
// dissection: a separator of its graph comes last, after each side has been ordered in the same
// way.
#pragma once

#include <Eigen/Eigenvalues>

#include "lowdim/detail/sparse/separator.hpp"

namespace lowdim::detail {

struct Dissection {
    struct Part {
        Range places;
        Range own;  ///< The last of those: its separator, or all of a part that was not cut.
        /// Its two sides among the parts of the next depth, if it was cut.
        Range sides = {};
    };
    std::vector<Id> order, place;  ///< Position to original index, and back.
    /// The parts at each depth. No link joins two of one depth.
    std::vector<std::vector<Part>> depths;

    void put(Id vertex, Index position) {
        order[position] = vertex;
        place[vertex] = Id(position);
    }
};

/// Cutting a smaller part saves less work than a dense block of it takes.
inline constexpr Index largest_uncut = 48;

/// The mix of the coordinates that spreads a part most for what it changes along a link. It stands
/// in for the smoothest eigenvector of the part's Laplacian.
inline GraphPoint smoothest_direction(const Subgraph& part, const Matrix<float>& points) {
    using Square = Eigen::Matrix<double, graph_dims, graph_dims>;
    using Point = Eigen::Matrix<double, graph_dims, 1>;
    // The large parts, whose cuts cost most, get the larger samples.
    constexpr double samples_per_root = 8;
    const Index stride = Index(std::sqrt(double(part.size())) / samples_per_root) + 1;
    const auto at = [&](Id v) -> Point { return GraphPoint::Map(&points(v, 0)).cast<double>(); };
    const Point pivot = at(part.vertex(0));
    Square spread = Square::Zero();
    Square change = Square::Zero();
    Point sum = Point::Zero();
    for (Index i = 0; i < part.size(); i += stride) {
        const Id v = part.vertex(i);
        const Point offset = at(v) - pivot;
        sum += offset;
        spread += offset.lazyProduct(offset.transpose());
        const auto linked = part.graph.columns(v);
        if (linked.empty()) continue;
        const Point step = at(v) - at(linked[mix_bits(v) % linked.size()]);
        change += step.lazyProduct(step.transpose());
    }
    spread -= sum.lazyProduct(sum.transpose()) / double(ceil_div(part.size(), stride));
    // A mix that hardly changes at all is the noise of the sample.
    constexpr double ridge = 3e-3;
    change.diagonal().array() += ridge * (change.trace() + ridge);
    const Eigen::GeneralizedSelfAdjointEigenSolver<Square> solver(spread, change);
    return solver.eigenvectors().col(graph_dims - 1).cast<float>();
}

/// A part's vertices with those of one side first and a separator last, and the two sides' sizes.
struct Cut {
    std::vector<Id> order;
    Index left, right;
};

inline Cut cut(const Subgraph& part, const Matrix<float>& points, const Context& context) {
    using enum Separator::Side;
    const Index n = part.size();
    const GraphPoint direction = smoothest_direction(part, points);
    std::vector<Separator::Keyed> keys(n);
    parallel_ranges(context, n, points_per_task, [&](Range some) {
        for (Index v = some.begin; v < some.end; ++v)
            keys[v] = {direction.dot(GraphPoint::Map(&points(part.vertex(v), 0))), Id(v)};
    });
    Separator separator(part, std::move(keys), context);
    // A shift that gains less saves less work than it takes.
    constexpr double least_gain = 0.04;
    // Each side keeps a share, so that the depth stays logarithmic.
    constexpr Index least_share = 8;
    for (double before = infinity; double(separator.size()) < (1 - least_gain) * before;) {
        before = double(separator.size());
        for (const Separator::Side side : {left, right})
            separator.shift_towards(side, n / least_share);
    }
    Cut result{std::vector<Id>(n), separator.count(left), separator.count(right)};
    Index next[] = {0, result.left, result.left + result.right};
    for (Index v = 0; v < n; ++v) result.order[next[separator.side_of(v)]++] = part.vertex(v);
    return result;
}

/// Cuts the large parts of the last depth, and returns their sides.
inline std::vector<Dissection::Part> cut_parts(SparseView graph, const Matrix<float>& points,
                                               Dissection& d, const Context& context) {
    std::vector<Dissection::Part*> large;
    for (Dissection::Part& part : d.depths.back())
        if (part.places.size() > largest_uncut) large.push_back(&part);
    const Index count = std::ssize(large);
    std::vector<Cut> cuts(count);
    parallel_for(context, count, [&](Index p) {
        const Subgraph part{graph, d.order.data(), d.place.data(), large[p]->places};
        cuts[p] = cut(part, points, count == 1 ? context : serial());
    });
    // Each cut has read all the places, so only now can they change.
    std::vector<Dissection::Part> sides(2 * count);
    parallel_for(context, count, [&](Index p) {
        Dissection::Part& part = *large[p];
        for (Index i = part.places.begin; const Id vertex : cuts[p].order) d.put(vertex, i++);
        const Range left{part.places.begin, part.places.begin + cuts[p].left};
        const Range right{left.end, left.end + cuts[p].right};
        sides[2 * p] = {left, left};
        sides[2 * p + 1] = {right, right};
        part.own.begin = right.end;
        part.sides = {2 * p, 2 * p + 2};
    });
    return sides;
}

/// Orders each separator by its earliest neighbours, so that a part meets it in few, long runs.
inline void sort_separators(SparseView graph, Dissection& d, const Context& context) {
    const std::vector<Id> place = d.place;
    for (const std::vector<Dissection::Part>& parts : d.depths)
        parallel_for(context, std::ssize(parts), [&](Index p) {
            if (parts[p].sides.size() == 0) return;
            std::vector<std::pair<Id, Id>> keyed;
            for (Index i = parts[p].own.begin; i < parts[p].own.end; ++i) {
                Id earliest = Id(i);
                for (const Id u : graph.columns(d.order[i]))
                    earliest = std::min(earliest, place[u]);
                keyed.emplace_back(earliest, d.order[i]);
            }
            std::ranges::sort(keyed);
            for (Index i = parts[p].own.begin; const auto& [earliest, vertex] : keyed)
                d.put(vertex, i++);
        });
}

inline Dissection dissect(SparseView graph, const Context& context) {
    const Matrix<float> points = hop_coordinates(graph, context);
    Dissection d{identity_order(graph.rows), identity_order(graph.rows), {}};
    const Range all{0, graph.rows};
    for (std::vector<Dissection::Part> parts{{all, all}}; !parts.empty();) {
        d.depths.push_back(std::move(parts));
        parts = cut_parts(graph, points, d, context);
    }
    sort_separators(graph, d, context);
    return d;
}

}  // namespace lowdim::detail
