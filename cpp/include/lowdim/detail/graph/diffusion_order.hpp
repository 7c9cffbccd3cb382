// An order that keeps linked vertices close, in a graph of any dimension and with no lengths.
#pragma once

#include "lowdim/detail/neighbors/split_tree.hpp"
#include "lowdim/detail/support/random.hpp"
#include "lowdim/detail/support/simd.hpp"

namespace lowdim::detail {

/// Random values, averaged over the links again and again, come to differ only between regions.
/// They then serve as coordinates to split by.
inline std::vector<Id> diffusion_order(SparseView graph, const Context& context) {
    constexpr Index dims = 8;
    // Enough for the regions to be larger than a cache, and too few to level them.
    constexpr int rounds = 6;
    constexpr Index leaf_size = 64;
    using Point = Eigen::Matrix<float, 1, dims>;
    Matrix<float> points = Random().matrix(graph.rows, dims).cast<float>();
    Matrix<float> next = points;
    for (int round = 0; round < rounds; ++round, points.swap(next))
        parallel_ranges(context, graph.rows, lists_per_task, [&](Range rows) {
            for (Index i = rows.begin; i < rows.end; ++i) {
                Point sum = Point::Map(&points(i, 0));
                for (const Id j : graph.columns(i)) sum += Point::Map(&points(j, 0));
                Point::Map(&next(i, 0)) = sum / float(1 + graph.entries(i));
            }
        });
    SplitTree tree(graph.rows, leaf_size);
    tree.split_widest<float>(points, context);
    return tree.order();
}

}  // namespace lowdim::detail
