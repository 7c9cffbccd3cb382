// Weighted graphs as sparse rows, and orders of their vertices.
#pragma once

#include "lowdim/detail/sparse/breadth_first.hpp"
#include "lowdim/graph.hpp"

namespace lowdim::detail {

/// The undirected graph with an edge wherever `directed` has one either way, at the smaller of the
/// two lengths. Loops are dropped; zero-length edges are kept. Columns ascend within each row.
Sparse undirected(SparseView directed, const Context& context);

/// An order of the vertices in which each run of `run` is a tight cluster, and the runs advance
/// through the graph as a front.
std::vector<Id> locality_order(SparseView graph, Index run, const Context& context);

}  // namespace lowdim::detail
