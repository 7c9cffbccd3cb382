// Weighted graphs as sparse rows, and orders of their vertices.
#pragma once

#include "lowdim/detail/support/csr.hpp"
#include "lowdim/graph.hpp"

namespace lowdim::detail {

/// The undirected graph with an edge wherever `directed` has one either way, at the smaller of the
/// two lengths. Loops are dropped; zero-length edges are kept. Columns ascend within each row.
Sparse undirected(SparseView directed, const Context& context);

/// Extends `queue`, whose vertices from `head` to `tail` are marked in `seen`, by breadth-first
/// search, up to the vertex at `stop`, and returns the new tail. It needs a slot more than there
/// are vertices, because the loop writes before it knows whether a vertex is new.
inline Index breadth_first(SparseView graph, std::vector<Id>& queue, Index head, Index tail,
                           std::vector<char>& seen, Index stop = std::numeric_limits<Id>::max()) {
    for (; head < tail && head < stop; ++head)
        for (Index e = graph.starts[queue[head]], last = graph.starts[queue[head] + 1]; e < last;
             ++e) {
            const Id u = queue[tail] = graph.indices[e];
            tail += !seen[u];
            seen[u] = true;
        }
    return tail;
}

/// An order of the vertices in which each run of `run` is a tight cluster, and the runs advance
/// through the graph as a front.
std::vector<Id> locality_order(SparseView graph, Index run, const Context& context);

}  // namespace lowdim::detail
