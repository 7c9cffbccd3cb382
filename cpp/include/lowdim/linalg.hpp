// Eigensolvers and singular value decompositions.
#pragma once

#include "lowdim/data.hpp"

namespace lowdim {

/// Eigenvalues in descending order, and eigenvectors as columns in the same order.
struct Eigenpairs {
    Vector values;
    Columns vectors;
};

/// The `k` largest eigenvalues, by value, of a symmetric matrix (all of them by default), and
/// their eigenvectors. Throws if `a` is not symmetric to within its own rounding.
Eigenpairs eigh(const Data& a, OptionalIndex k = {}, const Context& context = {});

/// A symmetric matrix known by its action.
struct SymmetricOperator {
    Index size = 0;
    /// Returns A times a block of vectors, which are the columns of its argument.
    std::function<Rows(const Rows&, const Context&)> apply = {};
    /// The work per vector, in operations at the speed of a matrix product. It only steers choices.
    double cost = 0;
};

struct KrylovOptions {
    /// A pair has converged when its residual is below `tolerance` times its eigenvalue.
    /// Zero asks for machine precision.
    double tolerance = 0;
    /// A residual below this passes too: the level of the operator's own rounding.
    double noise = 0;
    /// Vectors per application; 0 chooses. Wide blocks run faster per vector but need more of them.
    Index block_size = 0;
    /// The solver gives up after this many restarts, or after this much work.
    Index max_restarts = 1000;
    double max_cost = detail::infinity;
};

struct KrylovResult : Eigenpairs {
    Index steps = 0;  ///< Applications of the operator to a block.
    bool converged = false;
};

/// The `k` largest eigenvalues, by value, with their repeats and their eigenvectors. The start is
/// fixed, so the result is repeatable. Throws NotConverged rather than return a loose answer.
KrylovResult krylov_eigh(const SymmetricOperator& a, Index k, const KrylovOptions& options = {},
                         const Context& context = {});

/// How the smallest eigenvalues of a sparse matrix are found.
enum class NullSpaceSolver {
    automatic,   ///< The factorisation where it stays sparse, else the polynomial.
    cholesky,    ///< Shift-invert on a sparse factor. Fast on low-dimensional manifolds.
    polynomial,  ///< A Chebyshev filter. Needs no fill, but many steps if eigenvalues are tiny.
    dense,       ///< The full matrix: n^3 work.
};

/// A = u * diag(values) * v^T, with descending values. The largest entry of each column of u is
/// positive.
struct Svd {
    Columns u;
    Vector values;
    Columns v;
};

/// The singular value decomposition: thin, or with square u and v if `full_matrices`.
Svd svd(const Data& a, bool full_matrices = false, const Context& context = {});

struct RandomizedOptions {
    /// Extra directions in the sketch. More make the trailing values more accurate.
    Index n_oversamples = 10;
    /// Power iterations, which matter where the spectrum decays slowly. By default 7 when fewer
    /// than a tenth of the values are wanted, and 4 otherwise.
    OptionalIndex n_iter = {};
    std::uint64_t seed = 0;
};

/// An approximation of the `k` leading singular triplets of dense or sparse `a`.
Svd randomized_svd(const Data& a, Index k, const RandomizedOptions& options = {},
                   const Context& context = {});

struct ComplexEigenpairs {
    Eigen::VectorXcd values;   ///< By descending real part, then by descending imaginary part.
    Eigen::MatrixXcd vectors;  ///< Right eigenvectors of unit length, as columns.
};

/// The eigendecomposition of any real square matrix. It runs on one thread. It is a template so
/// that only the programs that call it compile Eigen's solver, the slowest part of these headers.
template <class = void>
ComplexEigenpairs eig(const Data& a, const Context& context = {});

}  // namespace lowdim

#ifndef LOWDIM_COMPILED
#include "lowdim/detail/axes/all.ipp"
#include "lowdim/detail/dense/all.ipp"
#include "lowdim/detail/sparse/product.ipp"
#endif
