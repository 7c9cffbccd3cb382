// The definitions for principal_axes.hpp.
#pragma once

#include "lowdim/detail/axes/column_lengths.hpp"
#include "lowdim/detail/axes/principal_axes.hpp"
#include "lowdim/detail/dense/householder.hpp"
#include "lowdim/detail/dense/svd.hpp"
#include "lowdim/detail/support/random.hpp"

namespace lowdim::detail {

LOWDIM_DEFINE RowPasses passes_over(const TallMatrix& m, RoundingLevel rounding) {
    return {{m.cols(), [&m](const Rows& b, const Context& c) { return m.gram_times(b, c); },
             m.gram_times_cost()},
            [&m](const Columns& b, const Context& c) { return m.triangular_factor(&b, c); },
            std::move(rounding)};
}

LOWDIM_DEFINE Rows as_whole_rows(ConstView vectors, const std::vector<Index>& kept, Index cols,
                                 const Context& context) {
    auto rows = uninitialized<Rows>(vectors.cols, cols);
    parallel_ranges(context, vectors.cols, grain_for(2 * cols), [&](Range some) {
        for (Index c = some.begin; c < some.end; ++c) {
            rows.row(c).setZero();
            for (Index j = 0; j < std::ssize(kept); ++j) rows(c, kept[j]) = vectors(j, c);
        }
    });
    return rows;
}

LOWDIM_DEFINE Index trusted_count(const Vector& values, double share) {
    return values[0] > 0 ? (values.array() >= share * values[0]).count() : values.size();
}

inline bool is_rounding(const RowPasses& m, const Eigenpairs& pairs, Index i) {
    return pairs.values[i] <= m.rounding.along(pairs.vectors.col(i));
}

/// The axes within the span of the orthonormal `basis`, with nothing squared.
inline Eigenpairs axes_within(const RowPasses& m, const Columns& basis, const Context& context) {
    const Svd factors = square_svd(m.factor(basis, context), context);
    return {factors.values.cwiseAbs2(), product<Columns>(basis, factors.v, context)};
}

/// Vectors outside the first `good` lean towards those by the route's error. The cross terms of S,
/// taken from the data, measure that. Undoes it in `tail`, and returns it.
inline Rows straighten(const RowPasses& m, const Eigenpairs& pairs, Index good, Columns& tail,
                       const Context& context) {
    const auto head = pairs.vectors.leftCols(good);
    Rows lean = product(head.transpose(), m.scatter.apply(tail, context), context);
    for (Index i = 0; i < good; ++i)
        lean.row(i) *= is_rounding(m, pairs, i) ? 0 : 1 / pairs.values[i];
    multiply(head, lean, tail, context, subtract_product);
    return lean;
}

/// Recomputes the pairs after the first `good`.
inline void refine_tail(const RowPasses& m, Eigenpairs& pairs, Index good, const Context& context) {
    const Index count = pairs.values.size() - good;
    Columns tail = pairs.vectors.rightCols(count);
    const Rows lean = straighten(m, pairs, good, tail, context);
    multiply(pairs.vectors.rightCols(count), lean.transpose(), pairs.vectors.leftCols(good),
             context, add_product);
    const Eigenpairs refined = axes_within(m, tail, context);
    pairs.values.tail(count) = refined.values.cwiseMin(pairs.values[good - 1]);
    pairs.vectors.rightCols(count) = refined.vectors;
}

/// Whether a long tail of axes holds, in all, less than the rounding of a typical one, as in data
/// of low rank. A few random mixes of its vectors measure that total.
inline bool is_tail_rounding(const RowPasses& m, const PrincipalAxes& axes, Index good,
                             const Context& context) {
    // They fall tenfold short of the total less than once in 100,000 times.
    constexpr Index mixes = 16;
    constexpr Index shortest_tail = 4 * mixes;
    const Index n = axes.values.size();
    // The route's own error is all that such a tail shows.
    if (n - good < shortest_tail || axes.values[good] > arithmetic_error * axes.total) return false;
    const auto tail = axes.vectors.rightCols(n - good);
    Columns mixed = product<Columns>(tail, Random().matrix(n - good, mixes), context);
    straighten(m, axes, good, mixed, context);
    // The weights have a variance of 1 / 3.
    const double total = 3 * m.factor(mixed, context).squaredNorm() / double(mixes);
    const double level = m.rounding.along(mixed.col(0).normalized());
    // A real direction among the smallest columns would have a lower level.
    return total <= level * std::min(m.rounding.least_column() * double(n) / axes.total, 1.0);
}

/// Takes pairs whose last `fresh` came from one SVD, and refines those that it could not resolve,
/// scale after scale, until they are resolved or are mere rounding.
inline void refine_scales(const RowPasses& m, Eigenpairs& pairs, Index fresh,
                          const Context& context) {
    const Index size = pairs.values.size();
    for (Index good = size - fresh;;) {
        good += trusted_count(pairs.values.tail(size - good), trusted_by_svd);
        bool settled = true;
        for (Index i = good; i < size; ++i) settled &= is_rounding(m, pairs, i);
        // An SVD can also give a real value as zero, if its column is dwarfed.
        const bool dwarfed = m.rounding.least_column() < dwarfed_share * pairs.values[0] &&
                             !is_rounding(m, pairs, good - 1);
        if (good == size || (settled && !dwarfed)) break;
        refine_tail(m, pairs, good, context.phase("small components"));
    }
    // A value just above the rounding, and far below the last real one, may be what is left of a
    // lean, or of the noise of the vectors that it was computed with.
    constexpr double doubtful = 1e8;
    for (Index i = 1, last_real = 0; i < size; ++i) {
        const double value = pairs.values[i];
        const double level = m.rounding.along(pairs.vectors.col(i));
        if (value <= level) continue;
        if (value < doubtful * level && value < trusted_when_squared * pairs.values[last_real])
            return refine_tail(m, pairs, last_real + 1, context.phase("small components"));
        last_real = i;
    }
}

/// (I - left right^T) B. It is applied twice, since once leaves eps times what it removed.
inline Rows without(const Columns& left, const Columns& right, Rows b, const Context& context) {
    for (int pass = 0; pass < 2 && left.cols() > 0; ++pass)
        multiply(left, product(right.transpose(), b, context), b, context, subtract_product);
    return b;
}

/// Takes some known eigenvectors H out of S, as P^T S P with P = I - H (H^T S H)^-1 (S H)^T. Since
/// S H comes from the data, M P has nothing along M H, whatever the errors of H.
class Deflation {
public:
    explicit Deflation(Index size) : vectors_(size, 0), duals_(size, 0) {}

    const Columns& vectors() const { return vectors_; }

    /// Adds vectors that the deflated operator gave.
    void add(const RowPasses& m, const Eigenpairs& pairs, Index count, const Context& context) {
        const Rows added = cleared(pairs.vectors.leftCols(count), context);
        const Rows images = m.scatter.apply(added, context);
        const Index before = vectors_.cols();
        vectors_.conservativeResize(Eigen::NoChange, before + count);
        duals_.conservativeResize(Eigen::NoChange, before + count);
        vectors_.rightCols(count) = added;
        for (Index i = 0; i < count; ++i) {
            const auto dual = is_rounding(m, pairs, i) ? added.col(i) : images.col(i);
            duals_.col(before + i) = dual / dual.dot(added.col(i));
        }
    }

    /// P B.
    Rows cleared(Rows b, const Context& context) const {
        return without(vectors_, duals_, std::move(b), context);
    }
    Rows apply(const SymmetricOperator& scatter, const Rows& b, const Context& context) const {
        if (vectors_.cols() == 0) return scatter.apply(b, context);
        return without(duals_, vectors_, scatter.apply(cleared(b, context), context), context);
    }

private:
    Columns vectors_, duals_;
};

LOWDIM_DEFINE void polish(const RowPasses& m, PrincipalAxes& axes, double share,
                          const Context& context) {
    // A longer step, as an approximate solver's vector would take, costs its orthogonality.
    constexpr double longest_step = 1e-6;
    const Vector found = axes.values.head(axes.vectors.cols());
    if (found.size() == m.scatter.size || axes.total - found.sum() >= share * axes.total) return;
    Index count = 0;
    while (count < found.size() && !is_rounding(m, axes, count)) ++count;
    if (count == 0) return;
    Rows step = m.scatter.apply(axes.vectors.leftCols(count), context) *
                found.head(count).cwiseInverse().asDiagonal();
    step -= axes.vectors.leftCols(count);
    step = without(axes.vectors, axes.vectors, std::move(step), context);
    for (Index c = 0; c < count; ++c)
        if (step.col(c).norm() < longest_step) axes.vectors.col(c) += step.col(c);
}

LOWDIM_DEFINE PrincipalAxes axes_by_qr(const TallMatrix& m, const RowPasses& passes,
                                       const AxisCount& count, const Context& context) {
    require_memory(square_svd_bytes(m.cols()), message("An SVD of order ", m.cols()),
                   "Ask for fewer components, with svd_solver='auto'.");
    const Context phase = context.phase("QR and SVD");
    const Svd factors = square_svd(m.triangular_factor(nullptr, phase), phase);
    PrincipalAxes axes{{factors.values.cwiseAbs2(), factors.v}, factors.values.squaredNorm()};
    refine_scales(passes, axes, m.cols(), context);
    axes.vectors.conservativeResize(Eigen::NoChange, count(axes.values, axes.total));
    return axes;
}

LOWDIM_DEFINE PrincipalAxes axes_by_gram(const TallMatrix& m, const RowPasses& passes,
                                         const AxisCount& count, OptionalIndex known,
                                         bool try_float, const Context& context) {
    const Index n = m.cols();
    require_memory(symmetric_eigen_bytes(n, 0), message("A covariance matrix of order ", n),
                   "Ask for fewer components, with svd_solver='auto'.");
    const auto is_spoiled = [&](const Vector& values, double total, double share) {
        return trusted_count(values, share) < count(values, total);
    };
    // If a wanted value is below `share` of the first, it finds `fallback` vectors instead.
    const auto decompose = [&]<class T>(T, double share, Index fallback) {
        Columns gram = m.gram<T>(context.phase("covariance"));
        const double total = gram.trace();
        const Context phase = context.phase("eigenvectors");
        if (const auto pairs = few_eigenpairs(gram, known.value_or(n), phase))
            if (fallback == 0 || !is_spoiled(pairs->values, total, share))
                return PrincipalAxes{*pairs, total};
        const auto needed = [&](const Vector& values) {
            return is_spoiled(values, total, share) ? fallback : count(values, total);
        };
        return PrincipalAxes{symmetric_eigen(std::move(gram), needed, phase), total};
    };
    if (try_float) {
        PrincipalAxes axes = decompose(float(), trusted_in_float, 0);
        if (!is_spoiled(axes.values, axes.total, trusted_in_float)) return axes;
    }
    PrincipalAxes axes = decompose(double(), trusted_when_squared, n);
    if (is_spoiled(axes.values, axes.total, trusted_when_squared)) {
        const Index good = trusted_count(axes.values, trusted_when_squared);
        const Context phase = context.phase("small components");
        if (is_tail_rounding(passes, axes, good, phase)) {
            axes.values.tail(n - good).setZero();
        } else {
            refine_tail(passes, axes, good, phase);
            refine_scales(passes, axes, n - good, context);
        }
        axes.vectors.conservativeResize(Eigen::NoChange, count(axes.values, axes.total));
    }
    return axes;
}

LOWDIM_DEFINE Rows graded_factor(const TallMatrix& m, const RowPasses& passes,
                                 const Context& context) {
    const Index n = m.cols();
    require_memory(symmetric_eigen_bytes(n, n), message("A covariance matrix of order ", n),
                   "Ask for fewer components, with svd_solver='arpack'.");
    Columns gram = m.gram(context.phase("covariance"));
    const ColumnLengths lengths(gram.diagonal());
    const Vector& inverses = lengths.inverses;
    gram = lengths.scaled(gram);
    Eigenpairs pairs = symmetric_eigen(std::move(gram), n, context.phase("eigenvectors"));
    if (const Index good = trusted_count(pairs.values, trusted_when_squared); good < n) {
        const auto scatter = [&](const Rows& b, const Context& c) -> Rows {
            return inverses.asDiagonal() * passes.scatter.apply(inverses.asDiagonal() * b, c);
        };
        const auto factor = [&](const Columns& b, const Context& c) {
            return passes.factor(inverses.asDiagonal() * b, c);
        };
        refine_tail({{n, scatter}, factor, RoundingLevel()}, pairs, good,
                    context.phase("small components"));
    }
    return lengths.factor(pairs);
}

LOWDIM_DEFINE Eigenpairs best_axes_within(const RowPasses& m, const Columns& basis, Index k,
                                          const Context& context) {
    Eigenpairs axes = axes_within(m, basis, context);
    refine_scales(m, axes, basis.cols(), context);
    return {axes.values.head(k), axes.vectors.leftCols(k)};
}

LOWDIM_DEFINE std::optional<Eigenpairs> axes_by_krylov(const RowPasses& m, Index k,
                                                       KrylovOptions options,
                                                       const Context& context) {
    const Context phase = context.phase("eigenvectors");
    Deflation known(m.scatter.size);
    SymmetricOperator deflated = m.scatter;
    deflated.apply = [&](const Rows& b, const Context& c) { return known.apply(m.scatter, b, c); };
    for (;;) {
        const Index found = known.vectors().cols();
        const Index missing = k - found;
        KrylovResult pairs = options.max_cost < infinity
                                 ? try_krylov(deflated, missing, options, phase)
                                 : converged_krylov(deflated, missing, options, phase);
        if (!pairs.converged) {
            // Beside huge axes the Gram matrix would be spoiled, and mending it takes longer.
            if (found == 0 || !fits_in_memory(symmetric_eigen_bytes(deflated.size, missing)))
                return {};
            pairs = by_dense_solver(deflated, missing, phase);
        }
        const Index good = pairs.values[0] <= options.noise
                               ? missing
                               : trusted_count(pairs.values, trusted_when_squared);
        if (good == k) return Eigenpairs{pairs.values.cwiseMax(0.0), std::move(pairs.vectors)};
        if (good == missing) {
            Columns span(m.scatter.size, k);
            span << known.vectors(), pairs.vectors;
            return best_axes_within(m, orthonormalized(std::move(span), phase), k,
                                    context.phase("small components"));
        }
        if (found == 0)
            options.noise = square(2 * arithmetic_error) *
                            std::min(pairs.values[0], m.rounding.least_column() / dwarfed_share);
        known.add(m, pairs, good, phase);
    }
}

}  // namespace lowdim::detail
