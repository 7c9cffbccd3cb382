// What can be asked of a fitted PCA, whose arrays may have been edited.
#pragma once

#include <numbers>

#include "lowdim/detail/axes/principal_axes.hpp"
#include "lowdim/detail/axes/projection.hpp"
#include "lowdim/detail/axes/residuals.hpp"
#include "lowdim/detail/methods/pca_model.hpp"
#include "lowdim/detail/support/random.hpp"

namespace lowdim {
namespace detail {

inline bool are_variances(const Vector& values) {
    return values.allFinite() && (values.array() >= 0).all();
}

LOWDIM_DEFINE void LinearMap::check_shapes() const {
    require(components.cols() == mean.size() && (!whiten || components.rows() == variances.size()),
            "components_, mean_ and explained_variance_ do not have matching shapes");
    require_sound(mean.size() > 0, "mean");
    require_sound(are_variances(variances), "variances");
}

LOWDIM_DEFINE void LinearMap::check_values(const Rows& values) const {
    require_sound(mean.allFinite(), "mean");
    require_sound(values.allFinite(), "components");
}

/// Float sums would drown a component that is much smaller than the first.
inline bool suits_float(const Vector& variances) {
    constexpr double widest = 1e60;  // a variance whose root is well within float
    return variances.size() > 0 && variances[0] < widest &&
           variances.minCoeff() > std::max(trusted_in_float * variances[0], 1 / widest);
}

template <class T>
Matrix<T> LinearMap::apply(const Data& x, bool were_checked, const Context& context) const {
    check_shapes();
    check_width(x, mean.size(), "X");
    if (!were_checked) check_rows(x, mean.size(), context);
    const Index k = components.rows();
    const auto variance = variances.array();
    const Vector scales = whiten
                              ? Vector((variance > 0).select(square_roots(variance).inverse(), 0.0))
                              : Vector::Ones(k);
    if (has_few_rows(x)) {
        const Rows places = project_few(x, mean.data(), components, context) * scales.asDiagonal();
        if (!places.allFinite()) check_values(components.dense());
        return places.cast<T>();
    }
    auto weights = uninitialized<Rows>(mean.size(), k);
    parallel_ranges(context, mean.size(), grain_for(2 * k), [&](Range cols) {
        const auto part = weights.middleRows(cols.begin, cols.size());
        components.read({0, k}, cols, View<double>(weights).row_range(cols).transposed());
        require_sound(part.allFinite(), "components");
    });
    require_sound(mean.allFinite(), "mean");
    if (whiten) weights *= scales.asDiagonal();
    const Context phase = context.phase("projection");
    if constexpr (std::is_same_v<T, float>)
        if (x.is_float32() && variances.size() == k && suits_float(variances))
            return project<float, float>(x, mean, weights, phase);
    return project<T>(x, mean, weights, phase);
}

inline LinearMap linear_map(const PcaModel& model) {
    return {model.mean, model.components, model.explained_variance, model.whiten};
}

inline void check_linear_map(const PcaModel& model) {
    linear_map(model).check_shapes();
    linear_map(model).check_values(model.components);
}

/// The formulas of probabilistic PCA need a variance for each component, and C C^T = I.
inline void check_distribution(const PcaModel& model) {
    // Far above the rounding of components that were kept in float.
    constexpr double tolerance = 1e-3;
    const Rows& c = model.components;
    check_linear_map(model);
    require(c.rows() == model.explained_variance.size(),
            "components_, mean_ and explained_variance_ do not have matching shapes");
    require_sound(model.noise_variance >= 0 && model.noise_variance < infinity, "variances");
    const Rows probe = Random().matrix(c.rows(), 1);
    const Rows image = product(c, product(c.transpose(), probe, serial()), serial());
    require((image - probe).norm() <= tolerance * probe.norm(),
            "the likelihood and the covariance need components_ with orthonormal rows");
}

inline bool is_singular(const PcaModel& model) {
    return (model.explained_variance.array() <= 0).any() ||
           (model.components.rows() < model.mean.size() && model.noise_variance <= 0);
}

LOWDIM_DEFINE Rows with_spectrum(const PcaModel& model, const Vector& along, double across,
                                 const Context& context) {
    check_distribution(model);
    require_memory(8 * square(double(model.mean.size())), "The covariance matrix");
    const Rows scaled = (along.array() - across).matrix().asDiagonal() * model.components;
    Rows matrix = product(model.components.transpose(), scaled, context);
    mirror_lower(matrix, context);
    matrix.diagonal().array() += across;
    return matrix;
}

/// Per row: its squared coordinates weighted by `precisions`, and the square of what they leave
/// out.
inline Rows split_squares(const PcaModel& model, const Eigen::RowVectorXd& precisions,
                          const Data& x, const Context& context) {
    check_rows(x, model.mean.size(), context);
    Rows squares(x.rows(), 2);
    sum_over_residuals(x, model.mean, model.components, 1, context,
                       [&](Range rows, const Rows& y, const Rows& residuals) {
                           for (Index i = 0; i < rows.size(); ++i) {
                               squares(rows.begin + i, 0) = y.row(i).cwiseAbs2().dot(precisions);
                               squares(rows.begin + i, 1) = residuals.row(i).squaredNorm();
                           }
                           return 0.0;
                       });
    return squares;
}

}  // namespace detail

template <class T>
Matrix<T> PcaModel::transform(const Data& x, const Context& context) const {
    return detail::linear_map(*this).apply<T>(x, false, context);
}

template <class T>
Matrix<T> PcaModel::coordinates(const Data& x, const Context& context) const {
    return detail::linear_map(*this).apply<T>(x, true, context);
}

LOWDIM_DEFINE Rows PcaModel::inverse_transform(const Data& y, const Context& context) const {
    using namespace detail;
    check_linear_map(*this);
    if (components.rows() > 0 || y.cols() > 0) check_rows(y, components.rows(), context);
    Rows scaled = y.dense();
    if (whiten) scaled *= square_roots(explained_variance).asDiagonal();
    Rows rows = product(scaled, components, context);
    rows.rowwise() += mean.transpose();
    return rows;
}

LOWDIM_DEFINE Vector PcaModel::reconstruction_error(const Data& x, const Context& context) const {
    detail::check_linear_map(*this);
    const Eigen::RowVectorXd unweighted = Eigen::RowVectorXd::Zero(components.rows());
    return detail::split_squares(*this, unweighted, x, context).col(1) / double(mean.size());
}

LOWDIM_DEFINE Vector PcaModel::log_likelihood(const Data& x, const Context& context) const {
    using namespace detail;
    check_distribution(*this);
    const Eigen::RowVectorXd precisions =
        (explained_variance.array() > 0).select(explained_variance.cwiseInverse(), 0.0);
    const Rows squares = split_squares(*this, precisions, x, context);
    if (is_singular(*this)) return Vector::Constant(x.rows(), -infinity);
    const double d = double(mean.size());
    const double left_out = d - double(components.rows());
    Vector energy = squares.col(0).array() + explained_variance.array().log().sum() +
                    d * std::log(2 * std::numbers::pi);
    if (left_out > 0)
        energy.array() +=
            squares.col(1).array() / noise_variance + left_out * std::log(noise_variance);
    return -energy / 2;
}

LOWDIM_DEFINE Rows PcaModel::covariance(const Context& context) const {
    return detail::with_spectrum(*this, explained_variance, noise_variance, context);
}

LOWDIM_DEFINE Rows PcaModel::precision(const Context& context) const {
    detail::require(
        !detail::is_singular(*this),
        "the model's covariance is singular, so it has no inverse; keep fewer components");
    const double across = components.rows() < mean.size() ? 1 / noise_variance : 0;
    return detail::with_spectrum(*this, explained_variance.cwiseInverse(), across, context);
}

}  // namespace lowdim
