// Eigenpairs of a general square matrix, by Eigen's solver.
#pragma once

#include <Eigen/Eigenvalues>

#include "lowdim/detail/support/abandonable.hpp"
#include "lowdim/detail/support/columns.hpp"
#include "lowdim/linalg.hpp"

namespace lowdim {

template <class>
ComplexEigenpairs eig(const Data& a, const Context& context) {
    using namespace detail;
    require(a.rows() == a.cols(), "A must be square, not ", a.rows(), " x ", a.cols());
    summarize_columns(a, context, "A");
    // The matrix, its Schur form and real vectors, and two copies of the complex ones.
    require_memory(10 * 8 * square(double(a.rows())),
                   message("An eigendecomposition of order ", a.rows()));
    return abandonable(context.phase("eigenvectors"), [dense = Columns(a.dense())] {
        const Eigen::EigenSolver<Columns> solver(dense);
        if (solver.info() != Eigen::Success)
            throw NotConverged("the QR iteration did not converge");
        const Eigen::VectorXcd& values = solver.eigenvalues();
        std::vector<Id> order = identity_order(dense.rows());
        std::ranges::stable_sort(order, std::greater<>(), [&](Id i) {
            return std::pair(values[i].real(), values[i].imag());
        });
        const Eigen::MatrixXcd vectors = solver.eigenvectors();
        ComplexEigenpairs pairs{values(order), Eigen::MatrixXcd(dense.rows(), dense.rows())};
        for (Index j = 0; j < dense.rows(); ++j) pairs.vectors.col(j) = vectors.col(order[j]);
        return pairs;
    });
}

}  // namespace lowdim
