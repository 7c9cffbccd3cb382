// Locally linear embedding and its variants.
#pragma once

#include "lowdim/detail/graph/closed_groups.hpp"
#include "lowdim/detail/methods/lle_constraints.hpp"
#include "lowdim/detail/neighbors/search.hpp"
#include "lowdim/detail/spectral/null_space.hpp"

namespace lowdim::detail {

enum class LleMethod {
    standard,  ///< One weight vector per point.
    modified,  ///< Several, which removes most of the distortion when neighbours outnumber columns.
    hessian,   ///< As in scikit-learn: the constraints of `ltsa`, with a stricter least
               ///< neighbourhood.
    ltsa,      ///< Local tangent space alignment.
};

struct LleOptions {
    Index n_components = 2;
    Index n_neighbors = 5;
    LleMethod method = LleMethod::standard;
    /// The ridge on each local Gram matrix, as a share of its trace.
    double reg = 1e-3;
    /// In `modified`, reflections shorter than this are left out.
    double modified_tol = 1e-12;
    /// For the neighbour search only; the local problems are Euclidean.
    Metric metric = {};
    NullSpaceSolver solver = NullSpaceSolver::automatic;
    /// The relative residual at which the Krylov solver stops, and its most restarts.
    double tolerance = 1e-6;
    Index max_restarts = 100;
};

struct LleFit {
    /// Columns of unit length and zero mean, whose largest entry is positive.
    Rows points;
    /// The sum of the kept eigenvalues; over several islands, their mean by size.
    double reconstruction_error = 0;
    /// The groups of rows that share no neighbourhood. Each is embedded alone, on its own cell of a
    /// grid.
    Index islands = 1;
};

inline Sparse lle_constraints(const Data& x, const LleOptions& options, const Context& context) {
    const Index dims = options.n_components;
    const Index k = options.n_neighbors;
    const Search search = checked_search(x, nullptr, options.metric, context);
    require(options.metric.kind != MetricKind::precomputed,
            "LLE needs coordinates, so its metric cannot be precomputed");
    check_neighborhood(search, {.k = k}, true);
    require(dims <= x.cols(),
            "output dimension must be less than or equal to input dimension, but n_components = ",
            dims, " and n_features = ", x.cols());
    require(dims >= 1 && dims < x.rows(), "n_components=", dims,
            " must be between 1 and n_samples - 1 = ", x.rows() - 1);
    if (options.solver == NullSpaceSolver::dense) require_dense_null_space(x.rows(), dims);
    require_at_least("reg", options.reg, 0);
    const Index least[] = {1, dims, dims * (dims + 3) / 2 + 1, dims + 2};
    require(k >= least[int(options.method)],
            "this method needs n_neighbors >= ", least[int(options.method)], " for ", dims,
            " components, not ", k);
    if (options.method != LleMethod::standard)
        require_memory(32 * double(x.rows()) * square(double(k)), "The local problems",
                       "Ask for fewer neighbours.");
    Sparse neighbors = neighbor_lists(search, {.k = k}, options.metric, context);
    const Context phase = context.phase("local problems");
    // With one constraint per point, each closed group would add a zero eigenvalue.
    if (options.method == LleMethod::standard ||
        (options.method == LleMethod::modified && k <= dims + 1))
        neighbors = with_groups_opened(std::move(neighbors), phase);
    if (options.method == LleMethod::standard)
        return standard_constraints(x, neighbors, options.reg, phase);
    if (options.method == LleMethod::modified)
        return modified_constraints(x, neighbors, dims, options.reg, options.modified_tol, phase);
    return tangent_constraints(x, neighbors, dims, phase);
}

struct Island {
    std::vector<Id> members;
    Sparse constraints;
};

inline std::vector<Island> split_into_islands(Sparse b) {
    UnionFind sets(b.cols);
    for (Index r = 0; r < b.rows(); ++r)
        for (Index e = b.starts[r] + 1; e < b.starts[r + 1]; ++e)
            sets.join(b.indices[e - 1], b.indices[e]);
    const Components parts = sets.components();
    std::vector<Island> islands(parts.count);
    std::vector<Id> local(b.cols);
    for (Id i = 0; i < b.cols; ++i) {
        Island& island = islands[parts.labels[i]];
        local[i] = Id(island.constraints.cols++);
        island.members.push_back(i);
    }
    if (parts.count == 1) {
        islands[0].constraints = std::move(b);
        return islands;
    }
    for (Index r = 0; r < b.rows(); ++r) {
        Sparse& own = islands[parts.labels[b.indices[b.starts[r]]]].constraints;
        for (Index e = b.starts[r]; e < b.starts[r + 1]; ++e)
            own.add(local[b.indices[e]], b.values[e]);
        own.end_row();
    }
    return islands;
}

inline LleFit fit_lle(const Data& x, const LleOptions& options, const Context& context) {
    const auto islands = split_into_islands(lle_constraints(x, options, context));
    const Index n = x.rows();
    const Index dims = options.n_components;
    LleFit fit{zeros<Rows>(n, dims), 0, std::ssize(islands)};
    for (const Island& island : islands) {
        const Index size = std::ssize(island.members);
        const Index k = std::min(dims, size - 1);
        if (k == 0) continue;
        Eigenpairs pairs = smallest_eigenpairs(
            island.constraints, k, options.solver,
            {.tolerance = options.tolerance, .max_restarts = options.max_restarts}, context);
        fix_signs(pairs.vectors);
        const double share = double(size) / double(n);
        fit.points(island.members, Eigen::seqN(0, k)) = std::sqrt(share) * pairs.vectors;
        fit.reconstruction_error += share * pairs.values.sum();
    }
    if (fit.islands == 1) return fit;
    // The constraints say nothing of where islands lie, so they are only kept from overlapping.
    constexpr double spacing = 2.5;  // twice an island's reach, and a gap
    const double cell = spacing * fit.points.cwiseAbs().maxCoeff();
    const Index across = dims == 1 ? fit.islands : Index(std::ceil(std::sqrt(double(fit.islands))));
    for (Index i = 0; i < fit.islands; ++i)
        for (const Id row : islands[i].members) {
            fit.points(row, 0) += cell * double(i % across);
            if (dims > 1) fit.points(row, 1) += cell * double(i / across);
        }
    fit.points = centered(std::move(fit.points));
    for (auto column : fit.points.colwise()) column.normalize();
    fix_signs(fit.points);
    return fit;
}

/// Places each new row at the mix of its neighbours' places that best rebuilds it.
inline Rows lle_transform(const Data& training, const LleOptions& options, const Rows& points,
                          const Data& queries, const Context& context) {
    check_queries(training, queries, options.metric, context);
    require_sound(points.rows() == training.rows() && points.allFinite(), "embedding");
    require_sound(options.reg >= 0 && options.metric.kind != MetricKind::precomputed, "settings");
    const Matrix<Id> neighbors =
        nearest_neighbors({training, &queries}, options.n_neighbors, options.metric, context)
            .indices;
    auto places = zeros<Rows>(queries.rows(), points.cols());
    parallel_ranges<Patch>(context.phase("local problems").main_loop(), queries.rows(),
                           problems_per_task, [&](Range rows, Patch& patch) {
                               for (Index i = rows.begin; i < rows.end; ++i) {
                                   patch.load(training,
                                              {&neighbors(i, 0), std::size_t(neighbors.cols())},
                                              queries.row(i, patch.origin_scratch));
                                   const Vector weights = patch.weights(options.reg);
                                   for (Index j = 0; j < weights.size(); ++j)
                                       places.row(i) += weights[j] * points.row(neighbors(i, j));
                               }
                           });
    return places;
}

template <class T>
struct Lle : LleFit {
    Matrix<T> embedding;  ///< The training rows' coordinates.
    LleOptions options;
    Data training;  ///< A copy of the input.

    /// The coordinates of new rows.
    Matrix<T> transform(const Data& x, const Context& context = {}) const {
        return lle_transform(training, options, points, x, context).template cast<T>();
    }
};

/// Locally linear embedding of the rows of `x`.
template <class X>
Lle<ScalarOf<X>> lle(const X& x, const LleOptions& options = {}, const Context& context = {}) {
    const Data data(x);
    const LleFit fit = fit_lle(data, options, context);
    return {fit, fit.points.cast<ScalarOf<X>>(), options, data.copy()};
}

}  // namespace lowdim::detail
