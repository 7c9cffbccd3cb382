// A factor of a scatter matrix S in which each column keeps its own accuracy. With D the columns'
// lengths, each entry of D^-1 S D^-1 errs by eps. From its eigenpairs, F = sqrt(Lambda) V^T D.
#pragma once

#include "lowdim/linalg.hpp"

namespace lowdim::detail {

struct ColumnLengths {
    Vector lengths, inverses;

    explicit ColumnLengths(const Vector& squares)
        : lengths(square_roots(squares)),
          inverses((lengths.array() > 0).select(lengths.cwiseInverse(), 0.0)) {}

    Columns scaled(ConstView scatter) const {
        return inverses.asDiagonal() * scatter.map() * inverses.asDiagonal();
    }

    /// A row for each eigenvector of the scaled matrix.
    Rows factor(const Eigenpairs& pairs) const {
        return square_roots(pairs.values.head(pairs.vectors.cols())).asDiagonal() *
               pairs.vectors.transpose() * lengths.asDiagonal();
    }
};

}  // namespace lowdim::detail
