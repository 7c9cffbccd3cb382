// What the approximate search keeps of its vertices, which are some of the rows, to estimate their
// distances quickly. Dense rows are coded in a byte a column. Very sparse ones are read in place.
#pragma once

#include "lowdim/detail/neighbors/row_coder.hpp"
#include "lowdim/detail/neighbors/row_images.hpp"
#include "lowdim/detail/support/random.hpp"

namespace lowdim::detail {

/// Whether the stored entries of `x` multiply faster than codes of its whole rows would.
inline bool goes_by_entries(const Data& x) {
    constexpr double columns_per_entry = 16;
    return x.sparse() && (x.cols() > most_bytes || both_very_sparse(x, x, 1 / columns_per_entry));
}

class RowSketch {
public:
    /// Vertex v is row `rows[v]` of `x`.
    RowSketch(const RowImages& x, std::vector<Id> rows, const Context& context)
        : rows_(std::move(rows)),
          length_(goes_by_entries(x.rows) ? 0 : code_length(x.rows.cols())) {
        if (is_coded())
            encode_rows(x, context);
        else
            sum_squares(x, context);
    }

    Index size() const { return std::ssize(rows_); }
    Id row(Id vertex) const { return rows_[vertex]; }
    bool is_coded() const { return length_ > 0; }
    Index length() const { return length_; }
    const std::int8_t* code(Id vertex) const { return codes_.data() + vertex * length_; }
    const RowCoder& coder() const { return coder_; }
    /// Of a sparse row's image.
    double squared_length(Id vertex) const { return squares_[vertex]; }

    /// Renames vertex `order[v]` to v.
    void renumber(const std::vector<Id>& order, const Context& context) {
        std::vector<Id> rows(size());
        std::vector<double> squares(squares_.size());
        Buffer<std::int8_t> codes(size() * length_);
        parallel_ranges(context, size(), points_per_task, [&](Range part) {
            for (Index v = part.begin; v < part.end; ++v) {
                rows[v] = rows_[order[v]];
                if (is_coded())
                    std::copy_n(code(order[v]), length_, codes.data() + v * length_);
                else
                    squares[v] = squares_[order[v]];
            }
        });
        rows_ = std::move(rows);
        squares_ = std::move(squares);
        codes_ = std::move(codes);
    }

private:
    void encode_rows(const RowImages& x, const Context& context) {
        const std::vector<Index> chosen =
            sample_indices(size(), std::min(RowCoder::sample_size, size()), 0);
        Rows sample(std::ssize(chosen), x.rows.cols());
        Eigen::ArrayXd row;
        for (Index s = 0; s < sample.rows(); ++s) {
            x.read(rows_[chosen[s]], row);
            sample.row(s) = row;
        }
        coder_ = RowCoder(sample);
        codes_.reserve(size() * length_);
        parallel_ranges<Eigen::ArrayXd>(context, size(), grain_for(length_),
                                        [&](Range part, Eigen::ArrayXd& image) {
                                            for (Index v = part.begin; v < part.end; ++v) {
                                                x.read(rows_[v], image);
                                                coder_.encode(image, codes_.data() + v * length_);
                                            }
                                        });
    }

    void sum_squares(const RowImages& x, const Context& context) {
        squares_.assign(size(), 1);
        if (!x.maps.empty()) return;
        const SparseView a = *x.rows.sparse();
        parallel_ranges(context, size(), lists_per_task, [&](Range part) {
            for (Index v = part.begin; v < part.end; ++v) {
                double sum = 0;
                for (Index e = a.starts[rows_[v]]; e < a.starts[rows_[v] + 1]; ++e)
                    sum += square(a.values[e]);
                squares_[v] = sum;
            }
        });
    }

    std::vector<Id> rows_;
    Index length_;
    RowCoder coder_;
    Buffer<std::int8_t> codes_;
    std::vector<double> squares_;
};

/// A sketch, with the rows that it was made from.
struct SketchedRows {
    const RowSketch& sketch;
    const RowImages& images;
};

}  // namespace lowdim::detail
