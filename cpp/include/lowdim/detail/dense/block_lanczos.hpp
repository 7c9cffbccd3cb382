// Thick-restart block Lanczos: the largest eigenpairs of a symmetric operator.
#pragma once

#include "lowdim/detail/dense/check_schedule.hpp"
#include "lowdim/detail/dense/krylov.hpp"
#include "lowdim/detail/support/random.hpp"

namespace lowdim::detail {

/// About the work of orthogonalising one vector against a basis, per entry of that basis.
inline constexpr double orthogonalization_cost = 12;

/// Keeps A V = V H + Q B, for an orthonormal basis V and the block Q that extends it next.
class BlockLanczos {
public:
    BlockLanczos(const SymmetricOperator& a, Index k, Index block, const KrylovOptions& options,
                 const Context& context)
        : a_(a),
          options_(options),
          context_(context),
          k_(k),
          block_(block),
          capacity_(krylov_capacity(k, block)),
          basis_(uninitialized<Rows>(a.size, capacity_)),
          h_(Columns::Zero(capacity_, capacity_)) {}

    KrylovResult solve() {
        start_afresh();
        bool converged = converge(k_);
        // A block sees at most its width in copies of an eigenvalue. Where that many turned up,
        // search outside the found vectors from a new start, until nothing larger appears.
        for (bool grew = converged && may_hide_copies(); grew;) {
            const Vector before = ritz_.values.head(k_);
            compress(k_);
            start_afresh();
            converged = converge(k_ + 1);
            grew = converged && (ritz_.values.head(k_) - before).maxCoeff() > drift(0);
        }
        const Rows vectors = product(basis_.leftCols(used_), ritz_.vectors.leftCols(k_), context_);
        return {{ritz_.values.head(k_) / scale_, copy_as<Columns>(vectors, context_)},
                steps_,
                converged};
    }

private:
    void start_afresh() {
        next_ = random_.matrix(a_.size, block_, context_);
        orthonormalize_next(1);
        coupled_from_ = 0;
    }

    /// Extends and restarts until the `wanted` leading Ritz pairs pass, or the budget is spent.
    bool converge(Index wanted) {
        for (CheckSchedule schedule(steps_, cost_);;) {
            extend();
            const bool full = used_ + block_ > capacity_;
            const double check_cost = symmetric_eigen_cost(used_, wanted);
            if (used_ < wanted || !(full || schedule.is_due(steps_, cost_, check_cost))) continue;
            const Index keep = full ? wanted + (capacity_ - wanted) / 3 : wanted;
            ritz_ = symmetric_eigen(
                h_.topLeftCorner(used_, used_), [keep](const Vector&) { return keep; }, context_);
            cost_ += check_cost;
            // The residual of the Ritz vector V y is Q B y, and B is zero but for its last block.
            const Rows residuals = product(coupling_, ritz_.vectors.bottomRows(block_), context_);
            double excess = 0;
            for (Index i = 0; i < wanted; ++i) {
                const double allowed = std::max(allowed_residual(i), tiny);
                excess = std::max(excess, residuals.col(i).norm() / allowed);
            }
            if (excess <= 1) return true;
            schedule.record(steps_, cost_, excess);
            if (cost_ > options_.max_cost || (full && ++restarts_ > options_.max_restarts))
                return false;
            if (full) compress(keep);
        }
    }

    /// A residual cannot fall below a few roundings of the operator's norm.
    static constexpr double least_residual = 8 * epsilon;
    /// Errors add up over the restarts, to at most this many times one step's.
    static constexpr double accumulated = 100;

    double norm() const { return ritz_.values.cwiseAbs().maxCoeff(); }
    double rounding() const { return std::max(least_residual * norm(), options_.noise * scale_); }
    double allowed_residual(Index i) const {
        return std::max(options_.tolerance * std::abs(ritz_.values[i]), rounding());
    }
    /// How far the rounding of many restarts can move a value that has converged.
    double drift(Index i) const { return allowed_residual(i) + accumulated * rounding(); }

    bool may_hide_copies() const {
        const Vector& values = ritz_.values;
        for (Index i = 0; i + block_ < k_; ++i) {
            // Values closer than this converge as slowly as true repeats do.
            constexpr double near_repeat = 1e-8;
            const double blur =
                near_repeat * std::abs(values[i]) + accumulated * allowed_residual(i);
            if (values[i] - values[i + block_ - 1] <= blur && values[i] - values[k_ - 1] > drift(i))
                return true;
        }
        return false;
    }

    /// Moves the next block into the basis, and makes its image the next block.
    void extend() {
        Rows image = a_.apply(next_, context_);
        if (steps_++ == 0) scale_ = normalizing_scale(image.cwiseAbs().maxCoeff());
        const double length =
            std::sqrt(parallel_sum(context_, a_.size, block_rows_per_task, [&](Range rows) {
                basis_.block(rows.begin, used_, rows.size(), block_) =
                    next_.middleRows(rows.begin, rows.size());
                return (image.middleRows(rows.begin, rows.size()) *= scale_).squaredNorm();
            }));
        require(std::isfinite(length) && scale_ > 0,
                "the matrix overflows or holds NaN; rescale the data");
        // In exact arithmetic the image overlaps only the last two blocks, or, after a restart,
        // the kept vectors. Removing those first lets one pass over the whole basis suffice.
        const Index first = coupled_from_;
        const Index count = used_ + block_ - first;
        const Rows overlap = project_out(basis_.middleCols(first, count), image);
        h_.block(used_, first, block_, count) = overlap.transpose();
        coupled_from_ = used_;
        used_ += block_;
        copy(image, next_, context_);
        orthonormalize_next(length);
        coupling_ = product(next_.transpose(), image, context_);
        cost_ += double(block_) *
                 (a_.cost + orthogonalization_cost * double(a_.size) * double(used_ + 4 * block_));
    }

    Rows project_out(ConstView vectors, Rows& block) const {
        const Rows overlap = product(vectors.transposed(), block, context_);
        multiply(vectors, overlap, block, context_, subtract_product);
        return overlap;
    }

    /// Whitens the block by the eigenvectors of its Gram matrix, until projecting out the basis
    /// no longer shrinks it. Columns that are mere rounding next to `length` become random.
    void orthonormalize_next(double length) {
        // Two or three passes are usual.
        constexpr int most_passes = 20;
        // Whitening is accurate if the block was this far from singular, and nearly clear of the
        // basis.
        constexpr double well_conditioned = 0.05;
        constexpr double small_overlap = 0.01;
        for (int pass = 0;; ++pass, length = 1) {
            if (pass == most_passes) throw NotConverged("the Krylov basis cannot be extended");
            const Rows overlap = project_out(basis_.leftCols(used_), next_);
            const Columns gram = product<Columns>(next_.transpose(), next_, context_);
            bool replaced = false;
            for (Index j = 0; j < block_; ++j)
                if (gram(j, j) <= square(epsilon * length)) {
                    next_.col(j) = random_.matrix(a_.size, 1).normalized();
                    replaced = true;
                }
            if (replaced) continue;
            const Vector unit = square_roots(gram.diagonal()).cwiseInverse();
            const Eigenpairs axes =
                symmetric_eigen(unit.asDiagonal() * gram * unit.asDiagonal(), block_, context_);
            const Vector stretch = square_roots(axes.values.cwiseMax(epsilon)).cwiseInverse();
            const Columns whitening = unit.asDiagonal() * axes.vectors * stretch.asDiagonal();
            next_ = product(next_, whitening, context_);
            if (axes.values.minCoeff() > well_conditioned &&
                (overlap * unit.asDiagonal()).norm() < small_overlap)
                return;
        }
    }

    /// Replaces the basis by its `keep` leading Ritz vectors.
    void compress(Index keep) {
        const PackedFactor<double> mix(ritz_.vectors.leftCols(keep));
        parallel_ranges<Rows>(context_, a_.size, lists_per_task, [&](Range rows, Rows& mixed) {
            mixed.resize(rows.size(), keep);
            mix.multiply(basis_.block(rows.begin, 0, rows.size(), used_), mixed);
            basis_.block(rows.begin, 0, rows.size(), keep) = mixed;
        });
        cost_ += 2 * double(a_.size) * double(used_ * keep);
        h_.setZero();
        h_.diagonal().head(keep) = ritz_.values.head(keep);
        used_ = keep;
        coupled_from_ = 0;
    }

    const SymmetricOperator& a_;
    const KrylovOptions& options_;
    const Context& context_;
    Index k_, block_, capacity_;
    Rows basis_, next_, coupling_;
    Columns h_;  // its lower triangle
    Eigenpairs ritz_;
    Random random_;
    Index used_ = 0;
    Index coupled_from_ = 0;
    Index steps_ = 0;
    Index restarts_ = 0;
    double scale_ = 1;
    double cost_ = 0;
};

}  // namespace lowdim::detail
