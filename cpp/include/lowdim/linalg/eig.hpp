// Eigenpairs of a general square matrix, by Eigen's solver.
#pragma once

#include <Eigen/Eigenvalues>

#include "lowdim/support/columns.hpp"

namespace lowdim {

struct ComplexEigenpairs {
    Eigen::VectorXcd values;   ///< By descending real part, then by descending imaginary part.
    Eigen::MatrixXcd vectors;  ///< Right eigenvectors of unit length, as columns.
};

/// The eigendecomposition of any real square matrix. Serial, and cannot be cancelled midway.
inline ComplexEigenpairs eig(const Data& a, const Context& context = {}) {
    require(a.rows() == a.cols(), "A must be square, not ", a.rows(), " x ", a.cols());
    summarize_columns(a, context, "A");
    const Columns dense = a.dense();
    Eigen::EigenSolver<Columns> solver;
    // Eigen would start threads of its own; a region of one keeps that setting from the caller.
#ifdef _OPENMP
    std::exception_ptr failure;
#pragma omp parallel num_threads(1)
    try {
        omp_set_num_threads(1);
        solver.compute(dense);
    } catch (...) {
        failure = std::current_exception();
    }
    if (failure) std::rethrow_exception(failure);
#else
    solver.compute(dense);
#endif
    if (solver.info() != Eigen::Success) throw NotConverged("the QR iteration did not converge");
    const Eigen::VectorXcd& values = solver.eigenvalues();
    std::vector<Id> order = identity_order(a.rows());
    std::ranges::stable_sort(order, std::greater<>(),
                             [&](Id i) { return std::pair(values[i].real(), values[i].imag()); });
    const Eigen::MatrixXcd vectors = solver.eigenvectors();
    ComplexEigenpairs pairs{values(order), Eigen::MatrixXcd(a.rows(), a.rows())};
    for (Index j = 0; j < a.rows(); ++j) pairs.vectors.col(j) = vectors.col(order[j]);
    return pairs;
}

}  // namespace lowdim
