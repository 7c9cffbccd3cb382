// The step that every route of PCA ends in: from axes to a fitted model.
#pragma once

#include "lowdim/detail/axes/pca_rank.hpp"
#include "lowdim/detail/axes/principal_axes.hpp"
#include "lowdim/pca.hpp"

namespace lowdim::detail {

inline void check_options(const PcaOptions& options, Index n, Index d) {
    const Index most = std::min(n, d);
    const Index k = options.n_components.value_or(most);
    require(
        options.n_components.has_value() + options.variance_fraction.has_value() + options.mle <= 1,
        "give only one of n_components, variance_fraction and mle");
    require(k >= 0 && k <= most, "n_components=", k,
            " must be between 0 and min(n_samples, n_features)=", most);
    const double fraction = options.variance_fraction.value_or(0.5);
    require(fraction > 0 && fraction < 1, "the variance fraction must be between 0 and 1, not ",
            fraction);
    require(!options.mle || n >= d,
            "n_components='mle' is only supported if n_samples >= n_features");
    require(options.solver != PcaSolver::randomized || !(options.mle || options.variance_fraction),
            "the randomized solver needs a whole n_components");
    require_at_least("tol", options.tolerance, 0);
    // The components, and about two working copies of them.
    if (!options.variance_fraction)
        require_memory(3 * 8 * double(k) * double(d), message("PCA with ", k, " components"),
                       "Ask for fewer components.");
}

/// How many vectors a route must find, given the whole spectrum. Minka's rule needs them all, since
/// only a vector tells whether its value is rounding. A share is of the total that the model's
/// ratios will have, which is the `whole` if that is given.
inline AxisCount axis_count(const PcaOptions& options, std::optional<double> whole = {}) {
    return [options, whole](const Vector& values, double total) {
        if (options.variance_fraction)
            return rank_for_fraction(values, whole.value_or(total), *options.variance_fraction);
        return std::min(options.n_components.value_or(values.size()), values.size());
    };
}

/// What is known of the rows before any route starts.
struct PcaMoments {
    Index rows;
    ColumnSummary columns;
    RoundingLevel rounding;

    PcaMoments(Index count, ColumnSummary summary, double unit)
        : rows(count), columns(std::move(summary)), rounding(columns, count, unit) {}
    Index most_components() const { return std::min(rows, columns.mean.size()); }
};

/// What a route found.
struct FoundAxes {
    Vector values;
    Rows directions;  ///< A row for each value, in the data's own columns.
    double total = 0;
    /// An error that the route makes in every direction, whatever the columns' scales.
    double route_error = 0;
};

/// The axes whose `vectors` are over the `kept` of `cols` columns.
inline FoundAxes in_all_columns(const PrincipalAxes& axes, const std::vector<Index>& kept,
                                Index cols, const Context& context) {
    return {axes.values.head(axes.vectors.cols()), as_whole_rows(axes.vectors, kept, cols, context),
            axes.total};
}

/// Sets the values that are mere rounding to zero, and moves them behind the others.
inline void zero_rounding(FoundAxes& axes, const RoundingLevel& rounding, Index rows) {
    const Index found = axes.values.size();
    for (Index c = 0; c < found; ++c)
        if (c >= rows - 1 || axes.values[c] <= rounding.along(axes.directions.row(c)))
            axes.values[c] = 0;
    std::vector<Id> order = identity_order(found);
    const auto is_real = [&](Id c) { return axes.values[c] > 0; };
    if (std::ranges::is_partitioned(order, is_real)) return;
    std::stable_partition(order.begin(), order.end(), is_real);
    axes.values = axes.values(order).eval();
    axes.directions = axes.directions(order, Eigen::seqN(0, axes.directions.cols())).eval();
}

inline Index kept_count(const Vector& values, const PcaMoments& moments,
                        const PcaOptions& options) {
    if (options.variance_fraction) return std::max<Index>(values.size(), 1);
    if (!options.mle) return options.n_components.value_or(moments.most_components());
    Vector all = Vector::Zero(moments.columns.mean.size());
    all.head(values.size()) = values;
    return rank_by_evidence(all, moments.rows);
}

/// The first `k` directions. Constant columns, which no route looks at, come last.
inline Rows completed_components(Rows directions, Index k, const Vector& spread) {
    const Index found = directions.rows();
    if (k != found) {
        Rows resized = zeros<Rows>(k, spread.size());
        resized.topRows(std::min(k, found)) = directions.topRows(std::min(k, found));
        directions = std::move(resized);
    }
    for (Index c = found, j = 0; c < k; ++j)
        if (spread[j] == 0) directions(c++, j) = 1;
    return directions;
}

/// `measure_outside(directions)` gives the scatter outside them, where the total less their values
/// has cancelled: below `trusted` times the total.
inline PcaModel fit_from_axes(FoundAxes axes, const PcaMoments& moments, const PcaOptions& options,
                              const std::function<double(const Rows&)>& measure_outside,
                              const Context& context, double trusted = trusted_when_squared) {
    const RoundingLevel rounding = moments.rounding.at_least(axes.route_error);
    const Index n = moments.rows;
    const Index found = axes.values.size();
    const Index most = moments.most_components();
    const Index varying = (moments.columns.spread.array() > 0).count();
    double rest = 0;
    if (found < std::min(varying, n - 1)) {
        rest = axes.total - axes.values.sum();
        if (rest <= trusted * axes.total) rest = measure_outside(axes.directions);
        if (rest <= moments.rounding.outside(axes.directions) + axes.route_error) rest = 0;
    }
    zero_rounding(axes, rounding, n);
    const Index k = kept_count(axes.values, moments, options);
    const Index shared = std::min(k, found);
    rest += axes.values.tail(found - shared).sum();
    Vector scatter = Vector::Zero(k);
    scatter.head(shared) = axes.values.head(shared);

    const double freedom = double(std::max<Index>(n - 1, 1));
    PcaModel fit;
    fit.mean = moments.columns.mean;
    fit.components = completed_components(std::move(axes.directions), k, moments.columns.spread);
    fix_signs(fit.components.transpose(), context);
    fit.whiten = options.whiten;
    fit.singular_values = square_roots(scatter);
    fit.explained_variance = scatter / freedom;
    fit.explained_variance_ratio = axes.total > 0 ? scatter / axes.total : scatter;
    if (k < most) fit.noise_variance = rest / freedom / double(most - k);
    return fit;
}

}  // namespace lowdim::detail
