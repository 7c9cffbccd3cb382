// PCA's transform, on arrays that stay where they are.
#pragma once

#include "lowdim/pca.hpp"

namespace lowdim::detail {

/// What a transform reads of a `PcaModel`. Its components can be far larger than a few rows, so
/// they are read in place, in any layout and precision.
struct LinearMap {
    Eigen::Ref<const Vector> mean;
    const Data components;
    /// Needed only to whiten.
    const Vector& variances;
    bool whiten;

    /// The coordinates of the rows of `x`, which are checked unless they `were_checked`.
    template <class T>
    Matrix<T> apply(const Data& x, bool were_checked, const Context& context) const;

    void check_shapes() const;
    /// Throws unless the mean and these `values` of the components are finite.
    void check_values(const Rows& values) const;
};

/// The PCA of the rows of `x` less the mean of their `summary`, which has only their moments.
PcaModel pca_of_summarized(const Data& x, const Summary& summary, const PcaOptions& options,
                           const Context& context);

/// C^T diag(along - across) C + across I, for the model's components C.
Rows with_spectrum(const PcaModel& model, const Vector& along, double across,
                   const Context& context);

}  // namespace lowdim::detail
