// t-SNE's cost, KL(P || Q), and its gradient: by Barnes-Hut on sparse P, or exactly on dense P.
//   dKL/dy_i = c sum_j (exaggeration p_ij - q_ij / Z) w_ij (y_i - y_j),  c = 2 (dof + 1) / dof.
#pragma once

#include "lowdim/context.hpp"

namespace lowdim::detail {

using Points = Matrix<float>;

/// The degrees of freedom of the map's Student-t kernel, q = w^((dof + 1) / 2) with
/// w = 1 / (1 + d^2 / dof).
constexpr Index degrees_of_freedom(Index dims) { return std::max<Index>(dims - 1, 1); }

class TsneObjective {
public:
    virtual ~TsneObjective() = default;
    /// Unless `fresh`, the repulsive force of the last call may be used again, whole. (Old weights
    /// on new positions would diverge.)
    virtual void gradient(const Points& y, double exaggeration, bool fresh, Points& out,
                          const Context& context) = 0;
    /// The divergence at `y`. Unless `exact`, Z may be as approximate as the gradient is.
    virtual double divergence(const Points& y, bool exact, const Context& context) = 0;

protected:
    static double gradient_constant(Index dims) { return 2 + 2 / double(degrees_of_freedom(dims)); }
};

}  // namespace lowdim::detail
