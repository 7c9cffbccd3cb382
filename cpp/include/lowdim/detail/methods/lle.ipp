// Fitting locally linear embedding, and placing rows by it.
#pragma once

#include "lowdim/detail/dense/krylov.hpp"
#include "lowdim/detail/graph/closed_groups.hpp"
#include "lowdim/detail/layout/grid.hpp"
#include "lowdim/detail/methods/lle_constraints.hpp"
#include "lowdim/detail/neighbors/search.hpp"
#include "lowdim/detail/spectral/null_space.hpp"
#include "lowdim/lle.hpp"

namespace lowdim {
namespace detail {

inline FixedSparse lle_constraints(const NeighborIndex& index, const LleOptions& options,
                                   const Context& context) {
    const Index dims = options.n_components;
    const Index k = options.n_neighbors;
    const Data& x = index.rows();
    const Search search{index};
    index.check(context);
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
    const Neighbors found = nearest_neighbors(search, k, context);
    const EvenLists nearest(found.indices, found.distances);
    const Context phase = context.phase("local problems");
    // With one constraint per point, each closed group would add a zero eigenvalue.
    std::optional<Sparse> opened;
    if (options.method == LleMethod::standard ||
        (options.method == LleMethod::modified && k <= dims + 1))
        opened = with_groups_opened(nearest, phase);
    const SparseView neighbors = opened ? SparseView(*opened) : SparseView(nearest);
    if (options.method == LleMethod::standard)
        return standard_constraints(x, neighbors, options.reg, phase);
    if (options.method == LleMethod::modified)
        return modified_constraints(x, neighbors, dims, options.reg, options.modified_tol, phase);
    return tangent_constraints(x, neighbors, dims, phase);
}

struct Island {
    std::vector<Id> members;
    FixedSparse constraints;
};

inline std::vector<Island> split_into_islands(FixedSparse b, const Context& context) {
    UnionFind sets(b.cols);
    parallel_ranges(context, b.rows(), lists_per_task, [&](Range rows) {
        for (Index r = rows.begin; r < rows.end; ++r)
            for (Index e = b.starts[r] + 1; e < b.starts[r + 1]; ++e)
                sets.join(b.indices[e - 1], b.indices[e]);
    });
    const Components parts = sets.components();
    std::vector<Island> islands(parts.count);
    if (parts.count == 1) {
        islands[0] = {identity_order(b.cols), std::move(b)};
        return islands;
    }
    std::vector<Id> local(b.cols);
    for (Id i = 0; i < b.cols; ++i) {
        std::vector<Id>& members = islands[parts.labels[i]].members;
        local[i] = Id(members.size());
        members.push_back(i);
    }
    std::vector<std::vector<Id>> rows(parts.count);
    for (Id r = 0; r < b.rows(); ++r) rows[parts.labels[b.indices[b.starts[r]]]].push_back(r);
    for (Index i = 0; i < parts.count; ++i) {
        islands[i].constraints = renumbered<double>(b, rows[i], local, context);
        islands[i].constraints.cols = std::ssize(islands[i].members);
    }
    return islands;
}

/// Embeds each island alone, with a scale that goes with its size.
inline LleModel embed_islands(const std::vector<Island>& islands, Index n,
                              const LleOptions& options, const Context& context) {
    LleModel model{zeros<Rows>(n, options.n_components), 0, std::ssize(islands), options};
    for (const Island& island : islands) {
        const Index size = std::ssize(island.members);
        const Index k = std::min(options.n_components, size - 1);
        if (k == 0) continue;
        Eigenpairs pairs = smallest_eigenpairs(
            island.constraints, k, options.solver,
            {.tolerance = options.tolerance, .max_restarts = options.max_restarts}, context);
        fix_signs(pairs.vectors);
        const double share = double(size) / double(n);
        model.embedding(island.members, Eigen::seqN(0, k)) = std::sqrt(share) * pairs.vectors;
        model.reconstruction_error += share * pairs.values.sum();
    }
    return model;
}

inline void lay_side_by_side(const std::vector<Island>& islands, Rows& points) {
    const Rows cells = grid_cells(std::ssize(islands), points);
    for (Index i = 0; i < cells.rows(); ++i)
        for (const Id row : islands[i].members) points.row(row) += cells.row(i);
    points = centered(points, serial());
    for (auto column : points.colwise()) column.normalize();
    fix_signs(points);
}

}  // namespace detail

LOWDIM_DEFINE LleModel lle(const Data& x, const LleOptions& options, const Context& context) {
    using namespace detail;
    const NeighborIndex index(borrowed(x), options.metric);
    const std::vector<Island> islands =
        split_into_islands(lle_constraints(index, options, context), context);
    LleModel model = embed_islands(islands, x.rows(), options, context);
    if (model.islands > 1) {
        lay_side_by_side(islands, model.embedding);
        context.warn(pieces_sentence(model.islands));
    }
    model.index = NeighborIndex(index, x, context);
    return model;
}

LOWDIM_DEFINE Rows LleModel::transform(const Data& x, const Context& context) const {
    using namespace detail;
    const Search search = checked_search(index, x, context);
    require_sound(embedding.rows() == index.rows().rows(), "embedding");
    require_sound(options.reg >= 0 && index.metric().kind != MetricKind::precomputed, "settings");
    const Matrix<Id> neighbors = nearest_neighbors(search, options.n_neighbors, context).indices;
    auto places = zeros<Rows>(x.rows(), embedding.cols());
    const auto place = [&](Range rows, Patch& patch) {
        for (Index i = rows.begin; i < rows.end; ++i) {
            patch.load(index.rows(), {&neighbors(i, 0), std::size_t(neighbors.cols())},
                       RowOf{x, i});
            const Vector weights = patch.weights(options.reg);
            for (Index j = 0; j < weights.size(); ++j)
                places.row(i) += weights[j] * embedding.row(neighbors(i, j));
        }
    };
    parallel_ranges<Patch>(context.phase("local problems").main_loop(), x.rows(), problems_per_task,
                           place);
    // Checking the whole embedding would take longer than placing a few rows.
    require_sound(places.allFinite(), "embedding");
    return places;
}

}  // namespace lowdim
