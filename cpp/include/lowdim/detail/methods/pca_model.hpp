// A fitted PCA, and what can be asked of it.
#pragma once

#include <numbers>

#include "lowdim/detail/axes/projection.hpp"
#include "lowdim/detail/dense/product.hpp"
#include "lowdim/detail/support/columns.hpp"

namespace lowdim::detail {

/// The rows whose residuals one task computes: whole blocks of the product kernel.
inline constexpr Index residual_rows = 48;

struct PcaModel {
    Vector mean;
    /// Orthonormal rows, by falling variance. The largest entry of each is positive.
    Rows components;
    /// The variance along each component, with n - 1 in the denominator.
    Vector explained_variance;
    /// The mean variance of the components that were left out, of the min(rows, columns) there are.
    double noise_variance = 0;
    /// Whether coordinates are scaled to unit variance. Those of no variance are then zero.
    bool whiten = false;

    /// Throws unless the arrays, which may have been edited, make a model.
    void check() const {
        require(components.cols() == mean.size() && components.rows() == explained_variance.size(),
                "components_, mean_ and explained_variance_ do not have matching shapes");
        require_sound(mean.size() > 0 && mean.allFinite(), "mean");
        require_sound(components.allFinite(), "components");
        require_sound(explained_variance.allFinite() && (explained_variance.array() >= 0).all() &&
                          noise_variance >= 0 && noise_variance < infinity,
                      "variances");
    }

    /// The coordinates of rows that have been checked.
    template <class T>
    Matrix<T> coordinates(const Data& x, const Context& context) const {
        Rows weights = components.transpose();
        const auto variance = explained_variance.array();
        if (whiten) weights *= (variance > 0).select(variance.rsqrt(), 0.0).matrix().asDiagonal();
        const Context phase = context.phase("projection");
        // Float sums would drown a component that is much smaller than the first.
        constexpr double least_share = 1e-3;
        constexpr double widest = 1e60;  // a variance whose root is well within float
        if constexpr (std::is_same_v<T, float>)
            if (x.is_float32() && variance.size() > 0 && variance[0] < widest &&
                variance.minCoeff() > std::max(least_share * variance[0], 1 / widest))
                return project<float, float>(x, mean, weights, phase);
        return project<T>(x, mean, weights, phase);
    }

    /// The coordinates of new rows.
    template <class T = double>
    Matrix<T> transform(const Data& x, const Context& context = {}) const {
        check();
        check_rows(x, mean.size(), context);
        return coordinates<T>(x, context);
    }

    /// The rows that have these coordinates.
    Rows inverse_transform(const Data& y, const Context& context = {}) const {
        check();
        if (components.rows() > 0 || y.cols() > 0) check_rows(y, components.rows(), context);
        Rows scaled = y.dense();
        if (whiten) scaled *= explained_variance.cwiseSqrt().asDiagonal();
        Rows rows = product(scaled, components, context);
        rows.rowwise() += mean.transpose();
        return rows;
    }

    /// Each row's mean squared difference from its reconstruction.
    Vector reconstruction_error(const Data& x, const Context& context = {}) const {
        return split_squares(x, context).col(1) / double(mean.size());
    }

    /// Each row's log density under probabilistic PCA; minus infinity if the model is singular.
    Vector log_likelihood(const Data& x, const Context& context = {}) const {
        const Rows squares = split_squares(x, context);
        if (is_singular()) return Vector::Constant(x.rows(), -infinity);
        const double d = double(mean.size());
        const double left_out = d - double(components.rows());
        Vector energy = squares.col(0).array() + explained_variance.array().log().sum() +
                        d * std::log(2 * std::numbers::pi);
        if (left_out > 0)
            energy.array() +=
                squares.col(1).array() / noise_variance + left_out * std::log(noise_variance);
        return -energy / 2;
    }

    /// The model's covariance: its variances along the components, and the noise across them.
    Rows covariance(const Context& context = {}) const {
        return with_spectrum(explained_variance, noise_variance, context);
    }

    /// The inverse of the covariance.
    Rows precision(const Context& context = {}) const {
        require(!is_singular(),
                "the model's covariance is singular, so it has no inverse; keep fewer components");
        const double across = components.rows() < mean.size() ? 1 / noise_variance : 0;
        return with_spectrum(explained_variance.cwiseInverse(), across, context);
    }

private:
    bool is_singular() const {
        return (explained_variance.array() <= 0).any() ||
               (components.rows() < mean.size() && noise_variance <= 0);
    }

    Rows with_spectrum(const Vector& along, double across, const Context& context) const {
        check();
        require_memory(8 * square(double(mean.size())), "The covariance matrix");
        const Rows scaled = (along.array() - across).matrix().asDiagonal() * components;
        Rows matrix = product(components.transpose(), scaled, context);
        mirror_lower(matrix, context);
        matrix.diagonal().array() += across;
        return matrix;
    }

    /// Per row: the squared length of its whitened coordinates, and of what they leave out.
    Rows split_squares(const Data& x, const Context& context) const {
        check();
        check_rows(x, mean.size(), context);
        const PackedFactor<double> down(components.transpose());
        const PackedFactor<double> up(components);
        const Eigen::RowVectorXd precisions =
            (explained_variance.array() > 0).select(explained_variance.cwiseInverse(), 0.0);
        Rows squares(x.rows(), 2);
        parallel_ranges<Rows>(context, x.rows(), residual_rows, [&](Range rows, Rows& tile) {
            tile.resize(rows.size(), x.cols());
            Rows y(rows.size(), components.rows());
            x.read(rows, Range{0, x.cols()}, View<double>(tile), mean.data());
            down.multiply(tile, y);
            up.multiply(y, tile, Write::merge, {-1});
            for (Index i = 0; i < rows.size(); ++i)
                squares.row(rows.begin + i) << y.row(i).cwiseAbs2().dot(precisions),
                    tile.row(i).squaredNorm();
        });
        return squares;
    }
};

}  // namespace lowdim::detail
