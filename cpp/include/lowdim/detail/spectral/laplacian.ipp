// The definitions for laplacian.hpp. With u = M^(1/2) f, the problem is the symmetric one of
// M^(-1/2) L M^(-1/2).
#pragma once

#include "lowdim/detail/dense/krylov.hpp"
#include "lowdim/detail/graph/components.hpp"
#include "lowdim/detail/graph/weights.hpp"
#include "lowdim/detail/spectral/laplacian.hpp"
#include "lowdim/detail/spectral/null_space.hpp"

namespace lowdim::detail {

class GraphLaplacian {
public:
    GraphLaplacian(const Data& w, const Vector& degrees, const Vector& masses,
                   const Context& context)
        : w_(w),
          degrees_(degrees),
          masses_(masses),
          inverse_roots_(square_roots(masses).cwiseInverse()),
          edges_(w.rows()),
          local_(w.rows()),
          context_(context) {}

    std::vector<GraphPiece> solve(Index k, const KrylovOptions& options) {
        std::vector<GraphPiece> pieces = find_pieces();
        for (GraphPiece& piece : pieces) {
            context_.poll();
            if (piece.members.size() > 1)
                piece.modes = modes_of(piece, std::min(k, std::ssize(piece.members) - 1), options);
        }
        return pieces;
    }

private:
    /// Calls `visit(j, weight)` for the edges of vertex i. One that is lost in the rounding of both
    /// its ends' degrees, as the tail of a kernel is, would join two pieces in name only.
    template <class Visit>
    LOWDIM_INLINE void for_each_edge(Index i, Buffer<double>& scratch, Visit&& visit) const {
        for_each_entry(w_, i, scratch, [&](Id j, double weight) {
            if (j != i && weight > epsilon * std::min(degrees_[i], degrees_[j])) visit(j, weight);
        });
    }

    std::vector<GraphPiece> find_pieces() {
        UnionFind sets(w_.rows());
        for_each_row(w_, context_, [&](Index i, Buffer<double>& scratch) {
            Index count = 0;
            for_each_edge(i, scratch, [&](Id j, double) {
                ++count;
                if (j < i) sets.join(Id(i), j);
            });
            edges_[i] = count;
        });
        const Components parts = sets.components();
        std::vector<GraphPiece> pieces(parts.count);
        for (Id i = 0; i < w_.rows(); ++i) {
            GraphPiece& piece = pieces[parts.labels[i]];
            local_[i] = Id(piece.members.size());
            piece.members.push_back(i);
            piece.mass += masses_[i];
        }
        std::ranges::stable_sort(pieces, {},
                                 [](const GraphPiece& p) { return -std::ssize(p.members); });
        return pieces;
    }

    /// Calls `add(column, value)` for row i of its piece's matrix.
    template <class Add>
    LOWDIM_INLINE void matrix_row(Id i, Buffer<double>& scratch, Add&& add) const {
        double degree = 0;
        for_each_edge(i, scratch, [&](Id j, double weight) {
            degree += weight;
            add(local_[j],
                -weight * inverse_roots_[std::min(i, j)] * inverse_roots_[std::max(i, j)]);
        });
        add(local_[i], degree / masses_[i]);
    }

    Eigenpairs modes_of(const GraphPiece& piece, Index k, const KrylovOptions& options) const {
        // Past this share of the pairs, a dense matrix multiplies faster, and its factor is full.
        constexpr double dense_share = 0.25;
        const std::vector<Id>& members = piece.members;
        const Index n = std::ssize(members);
        const Vector null = square_roots(masses_(members) / piece.mass);
        Index entries = 0;
        for (const Id i : members) entries += edges_[i];
        Eigenpairs pairs;
        if (double(entries) > dense_share * square(double(n))) {
            pairs = by_dense_matrix(members, null, k);
        } else {
            const FixedSparse matrix =
                sparse_rows(n, n, context_, [&](Index r, Buffer<double>& scratch, auto add) {
                    matrix_row(members[r], scratch, add);
                });
            pairs = smallest_eigenpairs(matrix, null, k, options, context_);
        }
        restore_faint_rows(members, null, pairs);
        for (auto column : pairs.vectors.colwise())
            column.array() *= inverse_roots_(members).array();
        fix_signs(pairs.vectors);
        return pairs;
    }

    Eigenpairs by_dense_matrix(const std::vector<Id>& members, const Vector& null, Index k) const {
        const Index n = std::ssize(members);
        // No eigenvalue exceeds twice the largest diagonal entry.
        const double beyond = 3 * degrees_(members).cwiseQuotient(masses_(members)).maxCoeff();
        require_memory(8 * square(double(n)), message("The Laplacian of ", n, " rows"),
                       use_landmarks);
        Columns negated =
            dense_negated(null, beyond, context_, [&](Index c, Buffer<double>& scratch, auto add) {
                matrix_row(members[c], scratch, add);
            });
        const Context phase = context_.phase("eigenvectors");
        std::optional<Eigenpairs> pairs = few_eigenpairs(negated.transpose(), k, phase);
        if (!pairs) {
            require_dense_null_space(n, k);
            pairs = symmetric_eigen(std::move(negated), k, phase);
        }
        return {(-pairs->values).cwiseMax(0.0), std::move(pairs->vectors)};
    }

    /// A vertex of tiny mass, such as an outlier under a Gaussian kernel, has entries of u below
    /// the solver's error, which going back to f would magnify. Its own equation gives them in
    /// full.
    void restore_faint_rows(const std::vector<Id>& members, const Vector& null,
                            Eigenpairs& pairs) const {
        constexpr double faint = 1e-6;
        // Enough for short chains of such vertices.
        constexpr int sweeps = 4;
        Columns& u = pairs.vectors;
        std::vector<Id> rows;
        for (Id r = 0; r < u.rows(); ++r)
            if (null[r] < faint && u.row(r).cwiseAbs().maxCoeff() < std::sqrt(faint))
                rows.push_back(r);
        std::ranges::stable_sort(rows, {}, [&](Id r) { return -null[r]; });
        for (const Id r : rows) u.row(r).setZero();
        Buffer<double> scratch;
        for (int sweep = 0; sweep < sweeps; ++sweep)
            for (const Id r : rows) {
                context_.poll();
                Eigen::ArrayXd sum = Eigen::ArrayXd::Zero(u.cols());
                Eigen::ArrayXd pivot = -pairs.values.array();
                matrix_row(members[r], scratch, [&](Id c, double value) {
                    if (c == r)
                        pivot += value;
                    else
                        sum -= value * u.row(c).transpose().array();
                });
                u.row(r) = (pivot.abs() > faint).select(sum / pivot, 0.0);
            }
    }

    const Data& w_;
    const Vector& degrees_;
    const Vector& masses_;
    Vector inverse_roots_;
    std::vector<Index> edges_;
    std::vector<Id> local_;  // each vertex's number within its piece
    const Context& context_;
};

LOWDIM_DEFINE std::vector<GraphPiece> slowest_modes(const Data& w, const Vector& degrees,
                                                    const Vector& masses, Index k, double tolerance,
                                                    const Context& context) {
    require_at_least("tol", tolerance, 0);
    return GraphLaplacian(w, degrees, masses, context).solve(k, {.tolerance = tolerance});
}

}  // namespace lowdim::detail
