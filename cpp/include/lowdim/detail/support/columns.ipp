// The definitions for columns.hpp.
#pragma once

#include <atomic>

#include "lowdim/detail/support/columns.hpp"
#include "lowdim/detail/support/csr.hpp"

namespace lowdim::detail {

LOWDIM_DEFINE void require_finite(double value, const char* name, Index row, Index column) {
    require(!std::isnan(value), "Input ", name, " contains NaN in row ", row, ", column ", column,
            " (a missing or masked value)");
    require(!std::isinf(value), "Input ", name, " contains infinity in row ", row, ", column ",
            column);
}

LOWDIM_DEFINE void check_shape(const Data& x, const char* name) {
    require(x.rows() > 0 && x.cols() > 0, "Input ", name, " is empty: it has ", x.rows(),
            " rows and ", x.cols(), " columns");
    require(std::max(x.rows(), x.cols()) < std::numeric_limits<Id>::max(), "Input ", name,
            " must have fewer than 2^31 rows and columns");
}

LOWDIM_DEFINE void check_width(const Data& x, Index cols, const char* name) {
    require(x.cols() == cols, name, " has ", x.cols(), " features, but ", cols, " are expected");
}

LOWDIM_DEFINE std::vector<Range> nonzero_runs(const Vector& weights) {
    std::vector<Range> runs;
    for (Index j = 0; j < weights.size(); ++j) {
        if (weights[j] == 0) continue;
        if (runs.empty() || runs.back().end != j) runs.push_back({j, j});
        ++runs.back().end;
    }
    return runs;
}

LOWDIM_DEFINE std::vector<Index> indices_in(std::span<const Range> runs) {
    std::vector<Index> indices;
    for (const Range run : runs)
        for (Index j = run.begin; j < run.end; ++j) indices.push_back(j);
    return indices;
}

[[noreturn]] inline void refuse_column(const Data& x, Index column, const char* name) {
    Buffer<double> scratch;
    const ConstView values = x.block({0, x.rows()}, {column, column + 1}, scratch);
    for (Index i = 0; i < x.rows(); ++i) require_finite(values(i, 0), name, i, column);
    throw InvalidArgument(message("Input ", name, " has values too large to add up in column ",
                                  column, "; rescale it"));
}

inline void sum_sparse_deviations(SparseView x, const Vector& first, ColumnSummary& total,
                                  const Context& context) {
    struct Sums {
        double sum = 0;
        double squares = 0;
        double spread = 0;
        double count = 0;
    };
    const Index height = band_height(x);
    std::vector<std::vector<Sums>> bands(ceil_div(x.rows, height));
    parallel_ranges(context, x.rows, height, [&](Range rows) {
        std::vector<Sums> own(x.cols);
        for (Index e = x.starts[rows.begin]; e < x.starts[rows.end]; ++e) {
            Sums& column = own[x.indices[e]];
            const double deviation = x.values[e] - first[x.indices[e]];
            column.sum += deviation;
            column.squares += square(deviation);
            column.spread = std::max(column.spread, std::abs(deviation));
            ++column.count;
        }
        bands[rows.begin / height] = std::move(own);
    });
    parallel_ranges(context, x.cols, grain_for(4 * std::ssize(bands)), [&](Range cols) {
        for (Index j = cols.begin; j < cols.end; ++j) {
            double absent = double(x.rows);
            for (const std::vector<Sums>& band : bands) {
                total.mean[j] += band[j].sum;
                total.deviation[j] += band[j].squares;
                total.spread[j] = std::max(total.spread[j], band[j].spread);
                absent -= band[j].count;
            }
            total.mean[j] -= absent * first[j];
            total.deviation[j] += absent * first[j] * first[j];
            if (absent > 0) total.spread[j] = std::max(total.spread[j], std::abs(first[j]));
        }
    });
}

/// Adds up the deviations from `first` and their squares, and records the largest. A NaN ends up in
/// the sum.
inline void sum_deviations(const Data& x, const Vector& first, ColumnSummary& total,
                           const Context& context) {
    const Index n = x.rows();
    const Index d = x.cols();
    if (x.sparse()) return sum_sparse_deviations(*x.sparse(), first, total, context);
    // A task's three rows of results must stay small beside the rows that it reads.
    constexpr Index fewest_rows = 64;
    const Index grain = std::max({grain_for(d), ceil_div(n, most_partial_results), fewest_rows});
    // A converted tile fits in the first-level cache, and follows the data's layout.
    constexpr Index tile_values = 4096;
    constexpr Index shortest_tile = 4;
    constexpr Index tallest_tile = 64;
    const Index width = x.has_contiguous_rows() ? d : tile_values / tallest_tile;
    const Index height = std::clamp<Index>(tile_values / width, shortest_tile, tallest_tile);
    const Index parts = ceil_div(n, grain);
    auto sums = uninitialized<Rows>(parts, d);
    auto spreads = uninitialized<Rows>(parts, d);
    auto squares = uninitialized<Rows>(parts, d);
    parallel_ranges<Buffer<double>>(context, n, grain, [&](Range rows, Buffer<double>& scratch) {
        Eigen::RowVectorXd own_sum = Eigen::RowVectorXd::Zero(d);
        Eigen::RowVectorXd own_spread = own_sum;
        Eigen::RowVectorXd own_squares = own_sum;
        for (Index left = 0; left < d; left += width) {
            double* __restrict sum = own_sum.data() + left;
            double* __restrict spread = own_spread.data() + left;
            double* __restrict squared = own_squares.data() + left;
            for (Index top = rows.begin; top < rows.end; top += height) {
                const ConstView tile = x.block({top, std::min(top + height, rows.end)},
                                               {left, std::min(left + width, d)}, scratch);
                for (Index i = 0; i < tile.rows; ++i)
                    for (Index j = 0; j < tile.cols; ++j) {
                        const double deviation = tile.row(i)[j] - first[left + j];
                        sum[j] += deviation;
                        squared[j] += deviation * deviation;
                        spread[j] = std::max(spread[j], std::abs(deviation));
                    }
            }
        }
        sums.row(rows.begin / grain) = own_sum;
        spreads.row(rows.begin / grain) = own_spread;
        squares.row(rows.begin / grain) = own_squares;
    });
    total.mean = sums.colwise().sum();
    total.deviation = squares.colwise().sum();
    total.spread = spreads.colwise().maxCoeff();
}

LOWDIM_DEFINE ColumnSummary summarize_columns(const Data& x, const Context& context,
                                              const char* name) {
    check_shape(x, name);
    require_memory(12 * 8 * double(x.cols()), message("Summarising ", x.cols(), " columns"));
    Vector first(x.cols());
    x.read({0, 1}, Range{0, x.cols()}, View<double>(first).transposed());
    ColumnSummary summary{Vector::Zero(x.cols()), Vector::Zero(x.cols()), Vector::Zero(x.cols())};
    sum_deviations(x, first, summary, context);
    const Vector offset = summary.mean / double(x.rows());
    summary.mean = first + offset;
    summary.mean_remainder = offset - (summary.mean - first);
    summary.deviation =
        square_roots((summary.deviation / double(x.rows()) - offset.cwiseAbs2()).cwiseMax(0.0));
    for (Index j = 0; j < x.cols(); ++j)
        if (!std::isfinite(summary.mean[j])) refuse_column(x, j, name);
    return summary;
}

/// NaN counts too. There are no branches, and no work for each column of a sparse matrix.
inline Index count_unsquarable(const double* values, Index count) {
    Index faults = 0;
    for (Index i = 0; i < count; ++i) faults += !(std::abs(values[i]) < largest_value);
    return faults;
}

inline void require_squarable(bool is_squarable, const char* name) {
    require(is_squarable, "Input ", name,
            " has values too large to square (above 1e140); rescale it");
}

LOWDIM_DEFINE void require_shape(const Data& x, Index rows, Index cols, const char* name) {
    require(x.rows() == rows && x.cols() == cols, name, " must be ", rows, " x ", cols, ", not ",
            x.rows(), " x ", x.cols());
}

LOWDIM_DEFINE void check_rows(const Data& x, Index cols, const Context& context, const char* name) {
    check_width(x, cols, name);
    check_shape(x, name);
    std::atomic<Index> faults = 0;
    const auto count_in = [&](Range rows, Buffer<double>& scratch) {
        Index own = 0;
        const ConstView block = x.block(rows, {0, cols}, scratch);
        for (Index i = 0; i < block.rows; ++i) own += count_unsquarable(block.row(i), cols);
        faults += own;
    };
    if (const SparseView* s = x.sparse())
        faults = count_unsquarable(s->values, s->entries());
    else
        parallel_ranges<Buffer<double>>(context, x.rows(),
                                        std::max(long_rows_per_task, grain_for(cols)), count_in);
    // The summary names a value that is not finite.
    if (faults > 0) summarize_columns(x, context, name);
    require_squarable(faults == 0, name);
}

LOWDIM_DEFINE ColumnSummary check_samples(const Data& x, const Context& context, const char* name) {
    ColumnSummary summary = summarize_columns(x, context, name);
    require_squarable(summary.magnitude().maxCoeff() < largest_value, name);
    const double spread = summary.spread.maxCoeff();
    require(spread == 0 || spread > smallest_difference, "Input ", name,
            " has differences too small to square (below 1e-140); rescale it");
    return summary;
}

LOWDIM_DEFINE void fill_gaps(View<double> values) {
    for (Index j = 0; j < values.cols; ++j) {
        double sum = 0;
        double count = 0;
        for (Index i = 0; i < values.rows; ++i)
            if (!std::isnan(values(i, j))) {
                sum += values(i, j);
                ++count;
            }
        for (Index i = 0; i < values.rows; ++i)
            if (std::isnan(values(i, j))) values(i, j) = sum / std::max(count, 1.0);
    }
}

LOWDIM_DEFINE void check_rows_with_gaps(const Data& x, const Context& context, const char* name) {
    check_shape(x, name);
    parallel_ranges<Buffer<double>>(
        context, x.rows(), grain_for(x.cols()), [&](Range rows, Buffer<double>& scratch) {
            const ConstView block = x.block(rows, {0, x.cols()}, scratch);
            for (Index i = 0; i < block.rows; ++i)
                for (Index j = 0; j < block.cols; ++j)
                    require(!(std::abs(block(i, j)) >= largest_value), "Input ", name,
                            " contains infinity or a value too large to square in row ",
                            rows.begin + i, ", column ", j);
        });
}

}  // namespace lowdim::detail
