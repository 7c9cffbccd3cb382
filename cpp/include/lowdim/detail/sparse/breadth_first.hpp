// Breadth-first search over sparse rows.
#pragma once

#include "lowdim/detail/support/csr.hpp"

namespace lowdim::detail {

/// Extends `queue`, whose vertices from `head` to `tail` are marked in `seen`, by breadth-first
/// search, up to the vertex at `stop`, and returns the new tail. It needs a slot more than there
/// are vertices, because the loop writes before it knows whether a vertex is new.
inline Index breadth_first(SparseView graph, std::vector<Id>& queue, Index head, Index tail,
                           std::vector<char>& seen, Index stop = std::numeric_limits<Id>::max()) {
    for (; head < tail && head < stop; ++head) {
        prefetch_columns(graph, queue[std::min(head + rows_ahead, tail - 1)]);
        for (Index e = graph.starts[queue[head]], last = graph.starts[queue[head] + 1]; e < last;
             ++e) {
            const Id u = queue[tail] = graph.indices[e];
            tail += !seen[u];
            seen[u] = true;
        }
    }
    return tail;
}

}  // namespace lowdim::detail
