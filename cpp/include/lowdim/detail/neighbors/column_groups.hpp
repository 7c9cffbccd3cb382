// A partition of very sparse rows. Most share no column with a pivot, so each draws some of its own
// columns instead, in a way that makes similar rows draw the same ones (weighted min-hashing).
#pragma once

#include "lowdim/detail/neighbors/partition.hpp"

namespace lowdim::detail {

class ColumnGroups : public Partition {
public:
    ColumnGroups(SketchedRows space, Index leaf_size, std::uint64_t seed, const Context& context)
        : Partition(space.sketch.size(), leaf_size), seed_(seed) {
        std::vector<std::pair<Key, Id>> keyed(order_.size());
        parallel_ranges(context, std::ssize(keyed), lists_per_task, [&](Range part) {
            for (Id v = Id(part.begin); v < part.end; ++v)
                keyed[v] = {key_of(*space.images.rows.sparse(), space.sketch.row(v)), v};
        });
        std::ranges::sort(keyed);
        for (std::size_t i = 0; i < keyed.size(); ++i) order_[i] = keyed[i].second;
        for (Index l = 1; l < leaf_count(); ++l)
            firsts_.push_back(keyed[positions(depth_, l).begin].first);
    }

    Index leaf_of(Probe& probe) const override {
        return std::ranges::upper_bound(firsts_, key_of(probe.entries(), 0)) - firsts_.begin();
    }

private:
    /// The later draws order the rows that share a common first column.
    using Key = std::array<Id, 3>;

    /// Each column has a random time, the same in all rows, which a large entry shortens.
    Key key_of(SparseView x, Index row) const {
        constexpr int bits = 64 / std::tuple_size_v<Key>;
        Key key = {};
        std::array<double, std::tuple_size_v<Key>> earliest;
        earliest.fill(infinity);
        for (Index e = x.starts[row]; e < x.starts[row + 1]; ++e) {
            std::uint64_t times =
                mix_bits((seed_ << 32 | std::uint64_t(x.indices[e])) + golden_ratio_bits);
            const double slowness = 1 / std::max(square(x.values[e]), tiny);
            for (std::size_t draw = 0; draw < key.size(); ++draw, times >>= bits) {
                const double time = double(1 + times % (1 << bits)) * slowness;
                if (time >= earliest[draw]) continue;
                earliest[draw] = time;
                key[draw] = x.indices[e];
            }
        }
        return key;
    }

    std::uint64_t seed_;
    std::vector<Key> firsts_;  // of each leaf after the first
};

}  // namespace lowdim::detail
