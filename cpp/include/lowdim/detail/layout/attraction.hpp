// t-SNE's affinities, arranged for the force loop.
#pragma once

#include "lowdim/detail/graph/coarsening.hpp"
#include "lowdim/detail/layout/affinities.hpp"

namespace lowdim::detail {

/// Ever larger groups of rows that belong together, until `few` are left. They are found on a
/// sample of each row's entries, which are drawn by their weight at even steps.
inline std::vector<GraphLevel> affinity_levels(CsrView<float> p, Index few,
                                               const Context& context) {
    // Enough to lead out of a clump of near copies. More hardly tighten the groups.
    constexpr double draws = 12;
    const auto sample = [&](Index i, Buffer<double>&, auto add) {
        const Eigen::Map<const Eigen::ArrayXf> row(p.values + p.starts[i], p.entries(i));
        const float step = std::accumulate(row.begin(), row.end(), 0.0f) / float(draws);
        float ahead = step / 2;
        for (Index e = 0; e < row.size(); ++e) {
            if ((ahead -= row[e]) > 0) continue;
            add(p.indices[p.starts[i] + e], row[e]);
            while (ahead <= 0) ahead += step;
        }
    };
    return coarsened(owning(sparse_rows(p.rows, p.cols, context, sample)), few, 0, context);
}

/// The places of this many points fit in the first-level cache in any order. Their forces are
/// hardly ever reused, so all their edges count as heavy, which saves a pass.
inline constexpr Index few_map_rows = 2048;

/// An order of the rows in which neighbours mostly lie near each other.
inline std::vector<Id> local_order(CsrView<float> p, const Context& context) {
    if (p.rows <= few_map_rows) return identity_order(p.rows);
    constexpr Index few_groups = 8;
    const std::vector<GraphLevel> levels = affinity_levels(p, few_groups, context);
    std::vector<Id> order = identity_order(levels.back().graph.rows());
    for (Index l = std::ssize(levels) - 2; l >= 0; --l) order = levels[l].groups->members_in(order);
    return order;
}

/// Tells a row's heaviest entries from the others, by a histogram with four bins to the octave.
/// They hold most of its weight, and fill whole vectors.
class HeavyEntries {
public:
    HeavyEntries() = default;
    HeavyEntries(std::span<const float> row, bool takes_all) {
        // With less, the forces that are reused would be stiff enough to make the map swing.
        constexpr double heavy_share = 0.75;
        for (const float value : row) top_ = std::max(top_, std::bit_cast<std::int32_t>(value));
        float weights[bins] = {};
        Id counts[bins] = {};
        for (const float value : row) {
            weights[bin(value)] += value;
            ++counts[bin(value)];
        }
        float missing = float(heavy_share) * std::accumulate(weights, weights + bins, 0.0f);
        int b = 0;
        for (; b < bins - 1 && missing > weights[b]; ++b) {
            missing -= weights[b];
            count_ += counts[b];
        }
        if (counts[b] > 0) count_ += Id(std::ceil(missing / weights[b] * float(counts[b])));
        if (takes_all) count_ = Id(row.size());
        count_ = Id(std::min(round_up(count_, Floats::size), std::ssize(row)));
        for (spare_ = count_; last_bin_ < bins - 1 && spare_ > counts[last_bin_]; ++last_bin_)
            spare_ -= counts[last_bin_];
    }

    Index count() const { return count_; }

    /// To be asked of each of the row's values in turn.
    bool takes(float value) {
        const bool is_spare = (bin(value) == last_bin_) & (spare_ > 0);
        spare_ -= is_spare;
        return (bin(value) < last_bin_) | is_spare;
    }

private:
    static constexpr int bins = 48;

    int bin(float value) const {
        return std::min((top_ - std::bit_cast<std::int32_t>(value)) >> 21, bins - 1);
    }

    std::int32_t top_ = 0;  // the bits of the largest value
    Id count_ = 0;
    int last_bin_ = 0;
    Id spare_ = 0;  // how many it takes from that bin
};

/// Of entries that fill whole vectors.
inline double entropy_of(CsrView<float> p, const Context& context) {
    return parallel_sum(context, p.entries() / Floats::size, points_per_task, [&](Range part) {
        double sum = 0;
        for (Index v = part.begin; v < part.end; ++v) {
            const Floats value = Floats::load(p.values + v * Floats::size);
            sum -= (value * log(max(value, float(tiny_float)))).sum();
        }
        return sum;
    });
}

/// P = heavy + light, with row and column `order[i]` renamed to i. Zeros pad the rows of both to
/// whole vectors. The light part has most of the entries, but its forces change slowly.
struct Attraction {
    std::vector<Id> order;
    FixedCsr<float> heavy, light;
    double entropy;

    Attraction(Affinities p, const Context& context) : order(local_order(p, context)) {
        const Index n = p.rows();
        const CsrView<float> source = p;
        const auto values_of = [&](Id row) {
            return std::span(source.values + source.starts[row], source.entries(row));
        };
        std::vector<HeavyEntries> cuts(n);
        parallel_ranges(context, n, lists_per_task, [&](Range rows) {
            for (Index i = rows.begin; i < rows.end; ++i)
                cuts[i] = HeavyEntries(values_of(Id(i)), n <= few_map_rows);
        });
        const auto room_for = [&](auto length) {
            const auto padded = [&](Index i) { return round_up(length(order[i]), Floats::size); };
            return FixedCsr<float>(n, starts_of(n, padded));
        };
        heavy = room_for([&](Id row) { return cuts[row].count(); });
        light = room_for([&](Id row) { return source.entries(row) - cuts[row].count(); });
        // Writes `item(entry)` to one array of each part, and `padding(i)` after those of row i.
        const auto deal = [&]<class T>(T* to_heavy, T* to_light, auto item, auto padding) {
            parallel_ranges(context, n, lists_per_task, [&](Range rows) {
                for (Index i = rows.begin; i < rows.end; ++i) {
                    HeavyEntries cut = cuts[order[i]];
                    T* next[] = {to_light + light.starts[i], to_heavy + heavy.starts[i]};
                    for (Index e = source.starts[order[i]]; const float value : values_of(order[i]))
                        *next[cut.takes(value)]++ = item(e++);
                    std::fill(next[0], to_light + light.starts[i + 1], padding(i));
                    std::fill(next[1], to_heavy + heavy.starts[i + 1], padding(i));
                }
            });
        };
        // The columns go first and are freed, so that two whole copies never exist.
        const std::vector<Id> place = inverse_order(order);
        deal(
            heavy.indices.data(), light.indices.data(),
            [&](Index e) { return place[source.indices[e]]; }, [](Index i) { return Id(i); });
        p.indices = {};
        deal(
            heavy.values.data(), light.values.data(), [&](Index e) { return source.values[e]; },
            [](Index) { return 0.0f; });
        entropy = entropy_of(heavy, context) + entropy_of(light, context);
    }
};

}  // namespace lowdim::detail
