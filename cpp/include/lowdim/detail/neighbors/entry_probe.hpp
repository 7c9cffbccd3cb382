// Distances from one row to very sparse ones, which are read in place.
#pragma once

#include "lowdim/detail/neighbors/row_sketch.hpp"
#include "lowdim/detail/support/entries.hpp"

namespace lowdim::detail {

class EntryProbe {
public:
    /// Past this many columns the row is not spread out, but merged with each other one.
    static constexpr Index widest_spread = 1 << 22;

    void aim_at(SketchedRows space, const RowImages& source, Index row) {
        sketch_ = &space.sketch;
        training_ = &space.images;
        map_ = source.map(row);
        if (source.rows.cols() <= widest_spread) {
            spread_.resize(source.rows.cols());
            for (const Id j : entries_.indices) spread_[j] = 0;
        }
        read_entries(source.rows, row);
        squares_ = 0;
        for (std::size_t e = 0; e < entries_.values.size(); ++e) {
            const double scaled = entries_.values[e] * map_.power * map_.scale;
            squares_ += square(scaled);
            if (!spread_.empty()) spread_[entries_.indices[e]] = scaled;
        }
        if (!source.maps.empty()) squares_ = 1;
    }

    void estimate(std::span<const Id> vertices, double* out) const {
        constexpr std::size_t ahead = 2;
        for (std::size_t i = 0; i < vertices.size(); ++i) {
            if (i + ahead < vertices.size())
                prefetch_row(*training_->rows.sparse(), sketch_->row(vertices[i + ahead]));
            out[i] = by_product(vertices[i]);
        }
    }

    void measure(std::span<const Id> vertices, double* out) const {
        for (const Id vertex : vertices) *out++ = by_differences(vertex);
    }

    SparseView entries() const { return entries_; }

private:
    void read_entries(const Data& x, Index row) {
        entries_.cols = x.cols();
        entries_.starts.resize(1);
        entries_.indices.clear();
        entries_.values.clear();
        for_each_nonzero(x, row, scratch_, [&](Id j, double value) { entries_.add(j, value); });
        entries_.end_row();
    }

    double by_differences(Id vertex) const {
        const Id row = sketch_->row(vertex);
        return squared_distance(entries_, 0, map_, *training_->rows.sparse(), row,
                                training_->map(row));
    }

    /// |a|^2 + |b|^2 - 2 a.b, where centred rows have a.b = x.y - cols * mean(x) * mean(y).
    double by_product(Id vertex) const {
        if (spread_.empty()) return by_differences(vertex);
        const SparseView b = *training_->rows.sparse();
        const Id row = sketch_->row(vertex);
        double sums[4] = {};
        Index e = b.starts[row];
        for (; e + 4 <= b.starts[row + 1]; e += 4) {
            LOWDIM_UNROLL for (int r = 0; r < 4; ++r) {
                sums[r] += spread_[b.indices[e + r]] * b.values[e + r];
            }
        }
        for (; e < b.starts[row + 1]; ++e) sums[0] += spread_[b.indices[e]] * b.values[e];
        const RowMap map = training_->map(row);
        const double dot = ((sums[0] + sums[1]) + (sums[2] + sums[3])) * map.power * map.scale -
                           double(b.cols) * map_(0.0) * map(0.0);
        const double lengths = squares_ + sketch_->squared_length(vertex);
        // Below this share, fewer than seven digits would be left.
        constexpr double cancelled = 1e-8;
        return lengths - 2 * dot > cancelled * lengths ? lengths - 2 * dot : by_differences(vertex);
    }

    const RowSketch* sketch_ = nullptr;
    const RowImages* training_ = nullptr;
    Sparse entries_;
    RowMap map_;
    double squares_ = 0;
    std::vector<double> spread_;
    Buffer<double> scratch_;
};

}  // namespace lowdim::detail
