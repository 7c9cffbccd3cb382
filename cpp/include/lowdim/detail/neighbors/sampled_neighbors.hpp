// A sample of each row's many nearest neighbours, for the price of a few.
#pragma once

#include "lowdim/detail/neighbors/search.hpp"
#include "lowdim/detail/support/random.hpp"

namespace lowdim::detail {

/// The rows are dealt into `classes` at random, and each searches one class for its `count`
/// nearest, among which it can be itself. Those are one in `classes` of its nearest overall. A row
/// draws the class that it searches apart from its own: otherwise the lists would keep the classes
/// apart.
inline Neighbors sampled_neighbors(const NeighborIndex& index, Index classes, Index count,
                                   const Context& context) {
    const Data& x = index.rows();
    std::vector<std::vector<Index>> members(classes), seekers(classes);
    Random random(classes);
    const auto draw = [&](Index among) { return Index(random.uniform() * double(among)); };
    std::vector<Id> labels(x.rows());
    for (Index i = 0; i < x.rows(); ++i) {
        labels[i] = Id(i % classes);
        std::swap(labels[i], labels[draw(i + 1)]);
    }
    for (Index i = 0; i < x.rows(); ++i) {
        members[labels[i]].push_back(i);
        seekers[draw(classes)].push_back(i);
    }
    Neighbors sample = room_for_neighbors(x.rows(), count);
    for (Index c = 0; c < classes; ++c) {
        if (seekers[c].empty()) continue;
        const NeighborIndex part =
            one_off(x.select_rows(members[c]), index.metric(), index.search());
        const Data queries = x.select_rows(seekers[c]);
        const auto write = [&](Index query, std::vector<Candidate> found) {
            for (Candidate& candidate : found) candidate.id = Id(members[c][candidate.id]);
            set_neighbors(sample, seekers[c][query], found);
        };
        find_all({part, &queries}, count, write, context);
    }
    return sample;
}

}  // namespace lowdim::detail
