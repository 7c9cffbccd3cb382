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
    /// All of them.
    explicit HeavyEntries(Index count = 0) : count_(Id(count)), last_bin_(bins) {}

    explicit HeavyEntries(std::span<const float> row) {
        // Half saves little time and blurs an exaggerated map. More only costs time.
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

/// Deals the entries of P's rows, taken in a given order, to a heavy part and a light one.
class EntryDealer {
public:
    EntryDealer(CsrView<float> p, std::span<const Id> order, const Context& context)
        : p_(p), order_(order), cuts_(p.rows) {
        parallel_ranges(context, p.rows, lists_per_task, [&](Range rows) {
            for (Index i = rows.begin; i < rows.end; ++i)
                cuts_[i] = p.rows <= few_map_rows ? HeavyEntries(p.entries(i))
                                                  : HeavyEntries(values_of(i));
        });
    }

    FixedCsr<float> room_for_heavy() const {
        return room_for([&](Id row) { return cuts_[row].count(); });
    }
    FixedCsr<float> room_for_light() const {
        return room_for([&](Id row) { return p_.entries(row) - cuts_[row].count(); });
    }

    /// Writes `item(entry)` to one `array` of both parts, and `padding(i)` after those of row i.
    void deal(FixedCsr<float>& heavy, FixedCsr<float>& light, auto array, auto item, auto padding,
              const Context& context) const {
        auto* const to_heavy = (heavy.*array).data();
        auto* const to_light = (light.*array).data();
        parallel_ranges(context, p_.rows, lists_per_task, [&](Range rows) {
            for (Index i = rows.begin; i < rows.end; ++i) {
                HeavyEntries cut = cuts_[order_[i]];
                std::array next{to_light + light.starts[i], to_heavy + heavy.starts[i]};
                for (Index e = p_.starts[order_[i]]; const float value : values_of(order_[i]))
                    *next[cut.takes(value)]++ = item(e++);
                std::fill(next[0], to_light + light.starts[i + 1], padding(i));
                std::fill(next[1], to_heavy + heavy.starts[i + 1], padding(i));
            }
        });
    }

private:
    std::span<const float> values_of(Index row) const {
        return {p_.values + p_.starts[row], std::size_t(p_.entries(row))};
    }

    template <class Length>
    FixedCsr<float> room_for(Length length) const {
        const auto padded = [&](Index i) { return round_up(length(order_[i]), Floats::size); };
        return FixedCsr<float>(p_.rows, starts_of(p_.rows, padded));
    }

    CsrView<float> p_;
    std::span<const Id> order_;
    std::vector<HeavyEntries> cuts_;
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
        const EntryDealer dealer(p, order, context);
        heavy = dealer.room_for_heavy();
        light = dealer.room_for_light();
        // The columns go first and are freed, so that two whole copies never exist.
        const std::vector<Id> place = inverse_order(order);
        const auto column = [&](Index e) { return place[p.indices[e]]; };
        const auto diagonal = [](Index i) { return Id(i); };
        dealer.deal(heavy, light, &FixedCsr<float>::indices, column, diagonal, context);
        p.indices = {};
        const auto value = [&](Index e) { return p.values[e]; };
        const auto zero = [](Index) { return 0.0f; };
        dealer.deal(heavy, light, &FixedCsr<float>::values, value, zero, context);
        entropy = entropy_of(heavy, context) + entropy_of(light, context);
    }
};

}  // namespace lowdim::detail
