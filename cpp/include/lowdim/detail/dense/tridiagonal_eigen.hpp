// Eigenpairs of a symmetric tridiagonal matrix by divide and conquer. Cutting an off-diagonal
// entry leaves two halves and a rank-one term, which a secular equation puts back.
#pragma once

#include <Eigen/Eigenvalues>

#include "lowdim/detail/dense/eigh.hpp"
#include "lowdim/detail/dense/secular.hpp"

namespace lowdim::detail {

/// Joins the eigenpairs of two halves across the off-diagonal entry `coupling`.
class HalvesMerger {
public:
    HalvesMerger(Eigenpairs upper, Eigenpairs lower, double coupling)
        : top_(upper.values.size()),
          n_(top_ + lower.values.size()),
          rho_(2 * std::abs(coupling)),
          d_(n_),
          z_(n_),
          q_(uninitialized<Columns>(n_, n_)),
          reach_(n_, lower_half) {
        d_ << upper.values, lower.values;
        z_ << upper.vectors.row(top_ - 1).transpose(),
            std::copysign(1.0, coupling) * lower.vectors.row(0).transpose();
        z_ *= std::sqrt(0.5);
        q_ << upper.vectors, Columns::Zero(top_, n_ - top_), Columns::Zero(n_ - top_, top_),
            lower.vectors;
        std::fill_n(reach_.begin(), top_, upper_half);
    }

    /// All the eigenvalues, and the eigenvectors that `count` asks for.
    Eigenpairs merge(const VectorCount& count, const Context& context) {
        deflate();
        const SecularEquation equation(d_(active_), z_(active_), rho_, context);
        std::vector<Index> root_of(n_, -1);
        for (Index i = 0; i < equation.size(); ++i) {
            d_[active_[i]] = equation.eigenvalue(i);
            root_of[active_[i]] = i;
        }
        const std::vector<Id> order = sorted(std::greater<>());
        Eigenpairs result{d_(order), {}};
        result.vectors = uninitialized<Columns>(n_, count ? count(result.values) : n_);
        std::vector<Index> roots, places;
        for (Index c = 0; c < result.vectors.cols(); ++c)
            if (root_of[order[c]] < 0)
                result.vectors.col(c) = q_.col(order[c]);
            else {
                roots.push_back(root_of[order[c]]);
                places.push_back(c);
            }
        rotate(equation, roots, places, result.vectors, context);
        return result;
    }

private:
    /// The rows in which a column of Q is not zero.
    enum Reach : char { upper_half, both_halves, lower_half };

    template <class Compare>
    std::vector<Id> sorted(Compare compare) const {
        std::vector<Id> order = identity_order(n_);
        std::ranges::stable_sort(order, compare, [&](Id i) { return d_[i]; });
        return order;
    }

    /// A pole with a negligible weight is an eigenvalue already. Of two nearly equal poles, a
    /// rotation gives one all the weight. The poles that remain are `active_`, ascending.
    void deflate() {
        const double tolerance = 2 * epsilon * std::max({d_.cwiseAbs().maxCoeff(), rho_, epsilon});
        for (const Id j : sorted(std::less<>())) {
            if (rho_ * std::abs(z_[j]) <= tolerance) continue;
            if (!active_.empty()) {
                const Id i = active_.back();
                const double length = std::hypot(z_[i], z_[j]);
                const double c = z_[j] / length;
                const double s = z_[i] / length;
                const double gap = d_[j] - d_[i];
                if (std::abs(gap * c * s) <= tolerance) {
                    const Vector freed = c * q_.col(i) - s * q_.col(j);
                    q_.col(j) = s * q_.col(i) + c * q_.col(j);
                    q_.col(i) = freed;
                    d_[i] += s * s * gap;
                    d_[j] -= s * s * gap;
                    z_[j] = length;
                    if (reach_[i] != reach_[j]) reach_[j] = both_halves;
                    active_.pop_back();
                }
            }
            active_.push_back(j);
        }
    }

    /// Multiplies Q by the wanted eigenvectors of the secular problem, skipping Q's zero blocks.
    void rotate(const SecularEquation& equation, const std::vector<Index>& roots,
                const std::vector<Index>& places, Columns& out, const Context& context) const {
        std::vector<Id> poles = identity_order(equation.size());
        std::ranges::stable_sort(poles, {}, [&](Id i) { return reach_[active_[i]]; });
        const Index k = equation.size();
        const Index wanted = std::ssize(roots);
        auto mix = uninitialized<Columns>(k, wanted);
        parallel_ranges(context, wanted, grain_for(2 * k), [&](Range cols) {
            for (Index c = cols.begin; c < cols.end; ++c)
                mix.col(c) = equation.eigenvector(roots[c])(poles);
        });
        const auto only = [&](Reach reach) {
            return std::ranges::count(active_, reach, [&](Id j) { return reach_[j]; });
        };
        const auto half = [&](Range rows, Range used) {
            auto basis = uninitialized<Columns>(rows.size(), used.size());
            for (Index p = 0; p < used.size(); ++p)
                basis.col(p) =
                    q_.col(active_[poles[used.begin + p]]).segment(rows.begin, rows.size());
            const auto mixed = product<Columns>(basis, ConstView(mix).row_range(used), context);
            for (Index c = 0; c < wanted; ++c)
                out.col(places[c]).segment(rows.begin, rows.size()) = mixed.col(c);
        };
        half({0, top_}, {0, k - only(lower_half)});
        half({top_, n_}, {only(upper_half), k});
    }

    Index top_, n_;
    double rho_;
    Vector d_, z_;
    Columns q_;
    std::vector<Reach> reach_;
    std::vector<Id> active_;
};

/// All the eigenvalues and the leading eigenvectors of a tridiagonal matrix whose norm is about 1.
inline Eigenpairs tridiagonal_eigen(Vector diagonal, const Vector& off_diagonal,
                                    const VectorCount& count, const Context& context) {
    const Index n = diagonal.size();
    // Up to this order the QR iteration beats dividing.
    constexpr Index largest_leaf = 32;
    Index parts = Index(std::bit_ceil(std::size_t(ceil_div(n, largest_leaf))));
    const auto border = [&](Index part) { return part * n / parts; };
    for (Index part = 1; part < parts; ++part)
        diagonal.segment(border(part) - 1, 2).array() -= std::abs(off_diagonal[border(part) - 1]);

    std::vector<Eigenpairs> level(parts);
    parallel_for(context, parts, [&](Index part) {
        const Index first = border(part);
        const Index size = border(part + 1) - first;
        Eigen::SelfAdjointEigenSolver<Columns> leaf;
        leaf.computeFromTridiagonal(diagonal.segment(first, size),
                                    off_diagonal.segment(first, size - 1));
        if (leaf.info() != Eigen::Success) throw NotConverged("the QR iteration did not converge");
        level[part] = {leaf.eigenvalues().reverse(), leaf.eigenvectors().rowwise().reverse()};
    });
    if (parts == 1) level[0].vectors.conservativeResize(n, count(level[0].values));

    for (; parts > 1; parts /= 2) {
        std::vector<Eigenpairs> next(parts / 2);
        // Small merges run side by side; a large one uses the threads itself.
        constexpr Index largest_serial_merge = 256;
        const bool are_small = parts > 2 && n / parts <= largest_serial_merge;
        parallel_for(are_small ? context : serial(), parts / 2, [&](Index i) {
            HalvesMerger merger(std::move(level[2 * i]), std::move(level[2 * i + 1]),
                                off_diagonal[border(2 * i + 1) - 1]);
            next[i] =
                merger.merge(parts == 2 ? count : VectorCount(), are_small ? serial() : context);
        });
        level = std::move(next);
    }
    return std::move(level[0]);
}

}  // namespace lowdim::detail
