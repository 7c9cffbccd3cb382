// The rows that an approximate search has to tell apart. Copies would fill each other's lists, and
// rows without a direction are equally far from all, so both are left out and put back afterwards.
#pragma once

#include "lowdim/detail/neighbors/nearest.hpp"
#include "lowdim/detail/neighbors/row_images.hpp"
#include "lowdim/detail/support/matching.hpp"

namespace lowdim::detail {

class DistinctRows {
public:
    /// The cosine or correlation distance from a row without a direction to any other row.
    static constexpr double undirected_distance = 1;

    DistinctRows(const RowImages& x, const Context& context) : next_copy_(x.rows.rows(), -1) {
        const std::vector<Id> first = first_copies(x.rows, context);
        std::vector<Id> last = first;
        for (Id i = 0; i < x.rows.rows(); ++i) {
            if (!x.has_direction(i))
                undirected_.push_back(i);
            else if (first[i] == i)
                rows_.push_back(i);
            else
                next_copy_[std::exchange(last[first[i]], i)] = i;
        }
    }

    /// The first of each set of copies, ascending.
    const std::vector<Id>& rows() const { return rows_; }
    const std::vector<Id>& undirected() const { return undirected_; }
    bool are_all() const { return rows_.size() == next_copy_.size(); }
    /// The next row that equals this one, or -1.
    Id next_copy(Id row) const { return next_copy_[row]; }

    /// Turns the nearest distinct rows, in order, into the `k` nearest of all the rows.
    void put_back(std::vector<Candidate>& found, Index k) const {
        if (are_all()) return;
        const Index distinct = std::ssize(found);
        for (Index i = 0; i < distinct; ++i) {
            // At most k can be kept of one set, and none of a set that comes after k nearer rows.
            const Candidate first = found[i];
            const bool is_needed = i == 0 || first.distance == found[i - 1].distance ||
                                   i + std::ssize(found) - distinct < k;
            if (!is_needed) break;
            Id copy = next_copy_[first.id];
            for (Index count = 1; count < k && copy >= 0; ++count, copy = next_copy_[copy])
                found.push_back({first.distance, copy});
        }
        for (Index i = 0; i < std::min(k, std::ssize(undirected_)); ++i)
            found.push_back({undirected_distance, undirected_[i]});
        sort_nearest(found, k);
    }

private:
    std::vector<Id> rows_, next_copy_, undirected_;
};

}  // namespace lowdim::detail
