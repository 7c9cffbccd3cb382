#pragma once

#include <lowdim/detail/support/random.hpp>

/// Half a cylinder in the first three columns, and a little noise in the others.
inline lowdim::Rows sheet(lowdim::Index n, lowdim::Index cols) {
    lowdim::Rows x = lowdim::detail::Random(1).matrix(n, cols);
    x.rightCols(cols - 2) *= 0.01;
    x.col(2) += (1.5 * x.col(0)).array().sin().matrix();
    x.col(0) = (1.5 * x.col(0)).array().cos();
    return x;
}

inline bool same(const lowdim::Rows& a, const lowdim::Rows& b, double tolerance = 0) {
    return a.rows() == b.rows() && a.cols() == b.cols() && (a - b).norm() <= tolerance * b.norm();
}
