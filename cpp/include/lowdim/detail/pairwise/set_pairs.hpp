// The metrics that compare two rows as the sets of their columns that are not zero.
#pragma once

#include "lowdim/detail/pairwise/sparse_pairs.hpp"
#include "lowdim/pairwise.hpp"

namespace lowdim::detail {

using BitRows = Matrix<std::uint64_t>;

/// A bit per column.
inline BitRows packed_bits(const Data& x, const Context& context) {
    constexpr Index word_bits = 64;
    auto bits = uninitialized<BitRows>(x.rows(), ceil_div(x.cols(), word_bits));
    const auto pack = [&](Range rows, Buffer<double>& scratch) {
        for (Index i = rows.begin; i < rows.end; ++i) {
            const double* const row = x.row(i, scratch);
            for (Index w = 0; w < bits.cols(); ++w) {
                const Range cols = piece(w, word_bits, x.cols());
                std::uint64_t word = 0;
                for (Index b = 0; b < cols.size(); ++b)
                    word |= std::uint64_t(row[cols.begin + b] != 0) << b;
                bits(i, w) = word;
            }
        }
    };
    parallel_ranges<Buffer<double>>(context, x.rows(), grain_for(x.cols()), pack);
    return bits;
}

inline Index shared_bits(const std::uint64_t* a, const std::uint64_t* b, Index words) {
    Index count = 0;
    for (Index w = 0; w < words; ++w) count += std::popcount(a[w] & b[w]);
    return count;
}

/// The sizes of the rows' sets, and of their intersections.
struct SetSizes {
    std::vector<double> left, right;
    Pairs shared;
};

inline SetSizes sparse_set_sizes(const Data& a, const Data& b) {
    const auto counts = [](double x) { return double(x != 0); };
    const auto both = [](double sum, double x, double y) {
        return sum + double((x != 0) & (y != 0));
    };
    return {row_sums(*a.sparse(), counts), row_sums(*b.sparse(), counts), shared_sums(a, b, both)};
}

inline SetSizes packed_set_sizes(const Data& a, const Data& b, const Context& context) {
    const auto left = std::make_shared<const BitRows>(packed_bits(a, context));
    const auto right = &a == &b ? left : std::make_shared<const BitRows>(packed_bits(b, context));
    const Index words = left->cols();
    const auto sizes = [words](const BitRows& x) {
        std::vector<double> counts(x.rows());
        for (Index i = 0; i < x.rows(); ++i)
            counts[i] = double(shared_bits(&x(i, 0), &x(i, 0), words));
        return counts;
    };
    const auto fill = [left, right, words](Range rows, Range cols, View<double> out) {
        for (Index i = 0; i < out.rows; ++i)
            for (Index j = 0; j < out.cols; ++j)
                out.row(i)[j] = double(
                    shared_bits(&(*left)(rows.begin + i, 0), &(*right)(cols.begin + j, 0), words));
    };
    const double cost = Pairs().cost * double(1 + words);
    return {sizes(*left), sizes(*right), {a.rows(), b.rows(), fill, true, cost}};
}

/// From the counts of the columns that are in both sets, in the first or the second only, and in
/// all. Two empty sets are at distance 0 wherever the formula gives 0 / 0.
LOWDIM_INLINE double set_distance(MetricKind kind, double both, double first, double second,
                                  double all) {
    // A denominator is a whole number, and is 0 only with its numerator.
    const auto ratio = [](double above, double below) { return above / std::max(below, 1.0); };
    const double one = first + second;
    switch (kind) {
        case MetricKind::jaccard:
            return ratio(one, both + one);
        case MetricKind::dice:
            return ratio(one, 2 * both + one);
        case MetricKind::rogerstanimoto:
            return ratio(2 * one, all + one);
        case MetricKind::russellrao:
            return ratio(all - both, all);
        case MetricKind::sokalsneath:
            return ratio(2 * one, both + 2 * one);
        default:
            return ratio(2 * first * second, both * (all - both - one) + first * second);
    }
}

inline Pairs set_distances(const Data& a, const Data& b, MetricKind kind, const Context& context) {
    const auto sparse = sparse_partner(a, b);
    SetSizes sizes = sparse ? sparse_set_sizes(*sparse, b) : packed_set_sizes(a, b, context);
    return sizes.shared.then([left = std::move(sizes.left), right = std::move(sizes.right), kind,
                              all = double(a.cols())](Range rows, Range cols, View<double> out) {
        for (Index i = 0; i < out.rows; ++i)
            for (Index j = 0; j < out.cols; ++j) {
                const double both = out.row(i)[j];
                out.row(i)[j] = set_distance(kind, both, left[rows.begin + i] - both,
                                             right[cols.begin + j] - both, all);
            }
    });
}

}  // namespace lowdim::detail
