// Repeated samples in MDS. A zero can mean "missing"; between two rows that agree in their other
// dissimilarities it is real, and the rows are twins that belong in one place.
#pragma once

#include "lowdim/detail/graph/components.hpp"
#include "lowdim/detail/neighbors/nearest.hpp"
#include "lowdim/detail/pairwise/precomputed.hpp"
#include "lowdim/detail/pairwise/symmetric_tiles.hpp"

namespace lowdim::detail {

/// Twins' rows come from the same arithmetic, so they differ by a few float32 roundings at most.
inline constexpr double twin_tolerance = 1e-5;

inline bool is_nearly_zero(double value, double typical) {
    return value <= twin_tolerance * typical;
}

/// One row of dissimilarities, to be compared with others.
class KnownDissimilarities {
public:
    /// `row(k)` gives the dissimilarity to each of `n` points.
    template <class Row>
    KnownDissimilarities(Index n, double typical, Row&& row) : n_(n), typical_(typical) {
        for (Id k = 0; k < n; ++k)
            if (const double value = row(k); is_known(value)) known_.push_back({value, k});
    }

    /// Whether no entry that both rows have differs, and they share at least half of their entries.
    template <class Row>
    bool agree_with(Row&& other) const {
        Index shared = 0;
        for (const auto [own, k] : known_) {
            const double theirs = other(k);
            if (!is_known(theirs)) continue;
            if (std::abs(own - theirs) > twin_tolerance * std::max(own, typical_)) return false;
            ++shared;
        }
        if (2 * shared < std::ssize(known_)) return false;
        Index their_count = 0;
        for (Id k = 0; k < n_; ++k) their_count += is_known(other(k));
        return 2 * shared >= std::ssize(known_) + their_count - shared;
    }

private:
    bool is_known(double value) const { return value > twin_tolerance * typical_; }

    Index n_;
    double typical_;
    std::vector<Candidate> known_;
};

/// The groups of twins. A row without one is a group of its own.
inline Components find_twins(const SymmetricTiles& delta, const Context& context) {
    const Index n = delta.size();
    const auto fill = [&](Range r, Range c, View<double> out) {
        for (Index i = r.begin; i < r.end; ++i)
            for (Index j = c.begin; j < c.end; ++j) out(i - r.begin, j - c.begin) = delta(i, j);
    };
    const double typical = typical_value(Pairs{n, n, fill});
    const auto row_of = [&](Index i) { return [&delta, i](Id k) { return delta(i, k); }; };
    std::vector<Id> twin_of = identity_order(n);
    parallel_ranges(context, n, long_rows_per_task, [&](Range rows) {
        for (Index i = rows.begin; i < rows.end; ++i) {
            std::optional<KnownDissimilarities> own;
            for (Id j = 0; j < i && twin_of[i] == i; ++j) {
                if (!is_nearly_zero(delta(i, j), typical)) continue;
                if (!own) own.emplace(n, typical, row_of(i));
                if (own->agree_with(row_of(j))) twin_of[i] = j;
            }
        }
    });
    UnionFind sets(n);
    for (Id i = 0; i < n; ++i) sets.join(i, twin_of[i]);
    return sets.components();
}

/// The training row that a new row of dissimilarities repeats, or -1.
inline Id twin_among(const Pairs& training, double typical, const double* row) {
    const KnownDissimilarities own(training.cols, typical, [row](Id k) { return row[k]; });
    for (Id j = 0; j < training.rows; ++j) {
        const auto theirs = [&](Id k) {
            double value = 0;
            training.fill({j, j + 1}, {k, k + 1}, {&value, 1, 1, 1});
            return value;
        };
        if (is_nearly_zero(row[j], typical) && own.agree_with(theirs)) return j;
    }
    return -1;
}

}  // namespace lowdim::detail
