// One thread's means of measuring from a row to the vertices of a `RowSketch`.
#pragma once

#include "lowdim/detail/neighbors/code_probe.hpp"
#include "lowdim/detail/neighbors/entry_probe.hpp"

namespace lowdim::detail {

class Probe {
public:
    /// No true squared distance is below this share of its estimate, since the two errors' lengths
    /// add up to at most the root of twice their squares.
    static double least_share() { return square(1 - std::sqrt(2 / CodeProbe::least_signal)); }

    void aim_at(SketchedRows space, Id vertex) {
        is_coded_ = space.sketch.is_coded();
        if (is_coded_)
            by_codes_.aim_at(space, vertex);
        else
            by_entries_.aim_at(space, space.images, space.sketch.row(vertex));
    }

    void aim_at(SketchedRows space, const RowImages& queries, Index row) {
        is_coded_ = space.sketch.is_coded();
        if (is_coded_)
            by_codes_.aim_at(space, queries, row);
        else
            by_entries_.aim_at(space, queries, row);
    }

    /// The squared distances to some vertices, to about a percent.
    void estimate(std::span<const Id> vertices, double* out) {
        return is_coded_ ? by_codes_.estimate(vertices, out) : by_entries_.estimate(vertices, out);
    }

    /// The same in full, from the rows' own values.
    void measure(std::span<const Id> vertices, double* out) {
        return is_coded_ ? by_codes_.measure(vertices, out) : by_entries_.measure(vertices, out);
    }

    /// How far the coding has moved the row.
    double error() const { return is_coded_ ? by_codes_.error() : 0; }
    /// How many of the estimates for this row had to be measured.
    Index blurred_count() const { return by_codes_.blurred_count(); }
    /// The row's own entries, where the sketch has no codes.
    SparseView entries() const { return by_entries_.entries(); }

private:
    bool is_coded_ = false;
    CodeProbe by_codes_;
    EntryProbe by_entries_;
};

}  // namespace lowdim::detail
