// One pass over the data that checks its values and summarises its columns.
#pragma once

#include "lowdim/support/data.hpp"
#include "lowdim/support/parallel.hpp"

namespace lowdim {

struct ColumnSummary {
    Vector mean;
    /// The largest distance of a column's values from its first. Zero for a constant column.
    Vector spread;

    /// A bound on the absolute values in each column.
    Vector magnitude() const { return mean.cwiseAbs() + 2 * spread; }
    /// A bound on how far any value is from its column's entry of `centre`.
    double magnitude_about(const Vector& centre) const {
        return ((mean - centre).cwiseAbs() + 2 * spread).maxCoeff();
    }
};

/// The runs of consecutive positions where `weights` is not zero.
inline std::vector<Range> nonzero_runs(const Vector& weights) {
    std::vector<Range> runs;
    for (Index j = 0; j < weights.size(); ++j) {
        if (weights[j] == 0) continue;
        if (runs.empty() || runs.back().end != j) runs.push_back({j, j});
        ++runs.back().end;
    }
    return runs;
}

/// The indices in `runs`, in order.
inline std::vector<Index> indices_in(std::span<const Range> runs) {
    std::vector<Index> indices;
    for (const Range run : runs)
        for (Index j = run.begin; j < run.end; ++j) indices.push_back(j);
    return indices;
}

namespace detail {

[[noreturn]] inline void refuse_column(const Data& x, Index column, const char* name) {
    Buffer<double> scratch;
    const ConstView values = x.block({0, x.rows()}, {column, column + 1}, scratch);
    for (Index i = 0; i < x.rows(); ++i)
        require(std::isfinite(values(i, 0)), "Input ", name, " contains ",
                std::isnan(values(i, 0)) ? "NaN" : "infinity", " in row ", i, ", column ", column);
    throw InvalidArgument(message("Input ", name, " has values too large to add up in column ",
                                  column, "; rescale it"));
}

/// Adds up the deviations from `first`, and records the largest. A NaN ends up in the sum.
inline void sum_deviations(const Data& x, const Vector& first, ColumnSummary& total,
                           const Context& context) {
    const Index n = x.rows(), d = x.cols();
    if (const SparseView* s = x.sparse()) {
        Vector absent = Vector::Constant(d, double(n));
        for (Index e = 0; e < s->entries(); ++e) {
            const Id j = s->indices[e];
            total.mean[j] += s->values[e] - first[j];
            total.spread[j] = std::max(total.spread[j], std::abs(s->values[e] - first[j]));
            --absent[j];
        }
        total.mean -= absent.cwiseProduct(first);
        total.spread = total.spread.cwiseMax(absent.cwiseMin(1.0).cwiseProduct(first.cwiseAbs()));
        return;
    }
    const Index grain = std::max({grain_for(d), ceil_div(n, 256), Index(64)});
    const Index strip = std::clamp<Index>(4096 / d, 4, 64);
    Rows sums = Rows::Zero(ceil_div(n, grain), d), spreads = sums;
    parallel_ranges<Buffer<double>>(context, n, grain, [&](Range rows, Buffer<double>& scratch) {
        Eigen::RowVectorXd own_sum = Eigen::RowVectorXd::Zero(d), own_spread = own_sum;
        double* __restrict sum = own_sum.data(), * __restrict spread = own_spread.data();
        for (Index top = rows.begin; top < rows.end; top += strip) {
            const ConstView tile = x.block({top, std::min(top + strip, rows.end)}, {0, d}, scratch);
            for (Index i = 0; i < tile.rows; ++i)
                for (Index j = 0; j < d; ++j) {
                    const double deviation = tile.row(i)[j] - first[j];
                    sum[j] += deviation;
                    spread[j] = std::max(spread[j], std::abs(deviation));
                }
        }
        sums.row(rows.begin / grain) = own_sum, spreads.row(rows.begin / grain) = own_spread;
    });
    total.mean = sums.colwise().sum();
    total.spread = spreads.colwise().maxCoeff();
}

}  // namespace detail

/// Summarises the columns. Throws if the data is empty or holds NaN or infinity.
inline ColumnSummary summarize_columns(const Data& x, const Context& context,
                                       const char* name = "X") {
    require(x.rows() > 0 && x.cols() > 0, "Input ", name, " is empty: it has ", x.rows(),
            " rows and ", x.cols(), " columns");
    require(std::max(x.rows(), x.cols()) < std::numeric_limits<Id>::max(), "Input ", name,
            " must have fewer than 2^31 rows and columns");
    Vector first(x.cols());
    x.read({0, 1}, Range{0, x.cols()}, View<double>(first).transposed());
    ColumnSummary summary{Vector::Zero(x.cols()), Vector::Zero(x.cols())};
    detail::sum_deviations(x, first, summary, context);
    summary.mean = first + summary.mean / double(x.rows());
    for (Index j = 0; j < x.cols(); ++j)
        if (!std::isfinite(summary.mean[j])) detail::refuse_column(x, j, name);
    return summary;
}

/// Checks rows to transform: finite, as wide as the model, and small enough to be squared.
inline ColumnSummary check_rows(const Data& x, Index cols, const Context& context,
                                const char* name = "X") {
    require(x.cols() == cols, name, " has ", x.cols(), " features, but ", cols, " are expected");
    ColumnSummary summary = summarize_columns(x, context, name);
    require(summary.magnitude().maxCoeff() < 1e140, "Input ", name,
            " has values too large to square (above 1e140); rescale it");
    return summary;
}

/// Checks rows to fit: as `check_rows`, and their differences must survive being squared too.
inline ColumnSummary check_samples(const Data& x, const Context& context, const char* name = "X") {
    ColumnSummary summary = check_rows(x, x.cols(), context, name);
    const double spread = summary.spread.maxCoeff();
    require(spread == 0 || spread > 1e-140, "Input ", name,
            " has differences too small to square (below 1e-140); rescale it");
    return summary;
}

}  // namespace lowdim
