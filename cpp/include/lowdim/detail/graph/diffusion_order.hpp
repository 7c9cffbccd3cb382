// An order that keeps linked vertices close, in a graph of any dimension and with no lengths.
#pragma once

#include "lowdim/detail/neighbors/split_tree.hpp"
#include "lowdim/detail/sparse/hop_coordinates.hpp"

namespace lowdim::detail {

/// Random values, averaged over the links again and again, come to differ only between regions.
/// They then serve as coordinates to split by.
inline std::vector<Id> diffusion_order(SparseView graph, const Context& context) {
    // Enough for the regions to be larger than a cache, and too few to level them.
    constexpr int rounds = 6;
    constexpr Index leaf_size = 64;
    const Matrix<float> points = averaged_over_links(
        graph, Random().matrix(graph.rows, graph_dims).cast<float>(), rounds, context);
    SplitTree tree(graph.rows, leaf_size);
    tree.split_widest<float>(points, context);
    return tree.order();
}

}  // namespace lowdim::detail
