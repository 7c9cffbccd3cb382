// The definitions for random.hpp.
#pragma once

#include <set>

#include "lowdim/detail/support/random.hpp"

namespace lowdim::detail {

LOWDIM_DEFINE std::vector<Index> sample_indices(Index n, Index count, std::uint64_t seed) {
    Random random(seed);
    std::set<Index> chosen;
    for (Index last = n - count; last < n; ++last)
        if (!chosen.insert(Index(random.uniform() * double(last + 1))).second) chosen.insert(last);
    return {chosen.begin(), chosen.end()};
}

}  // namespace lowdim::detail
