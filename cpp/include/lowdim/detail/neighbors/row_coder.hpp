// Rows coded in a byte a column, each on a scale of its own.
#pragma once

#include <cstring>

#include "lowdim/detail/neighbors/candidate_pool.hpp"
#include "lowdim/detail/pairwise/euclidean_form.hpp"
#include "lowdim/detail/support/byte_product.hpp"

namespace lowdim::detail {

/// A code's first bytes. The row less the centre is about `step` times the bytes after them.
struct CodeHead {
    ShortDouble step;
    std::int32_t squares;  ///< Of those bytes.
    float error;           ///< The squared length of their rounding, in steps.

    static CodeHead of(const std::int8_t* code) {
        CodeHead head;
        std::memcpy(&head, code, sizeof(head));
        return head;
    }
};

inline Index code_length(Index cols) { return round_up(sizeof(CodeHead) + cols, bytes_per_step); }

class RowCoder {
public:
    /// Enough rows to rank the columns.
    static constexpr Index sample_size = 256;

    RowCoder() = default;

    /// The columns that seldom leave the centre go last. In counts, indicators and images on a
    /// background, a row's code then has runs of zeros, which its products skip.
    explicit RowCoder(const Rows& sample)
        : centre_(typical_row(sample)), order_(identity_order(sample.cols())) {
        Eigen::ArrayXi at_centre = Eigen::ArrayXi::Zero(sample.cols());
        for (const auto row : sample.rowwise())
            at_centre += (row.transpose().array() == centre_).cast<int>();
        std::ranges::stable_sort(order_, {}, [&](Id j) { return at_centre[j]; });
    }

    /// It overwrites the `row`.
    void encode(Eigen::ArrayXd& row, std::int8_t* code) const {
        // Above the rounding of the sums in double, where a row is coded exactly.
        constexpr double least_error = 1e-6;
        const Index cols = row.size();
        row -= centre_;
        const ShortDouble step = shortened(std::max(row.abs().maxCoeff() / largest_byte, tiny));
        row *= 1 / widened(step);
        const double error = (row - row.rint()).square().sum();
        row = row.rint();
        const CodeHead head{step, std::int32_t(row.square().sum()), float(error + least_error)};
        std::memcpy(code, &head, sizeof(head));
        std::int8_t* __restrict const bytes = code + sizeof(head);
        const double* const values = row.data();
        const Id* const order = order_.data();
        for (Index c = 0; c < cols; ++c) bytes[c] = std::int8_t(std::int32_t(values[order[c]]));
        std::fill(bytes + cols, code + code_length(cols), 0);
    }

private:
    Eigen::ArrayXd centre_;
    std::vector<Id> order_;
};

}  // namespace lowdim::detail
