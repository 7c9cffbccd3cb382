// t-SNE's cost, KL(P || Q), and its gradient: by Barnes-Hut on sparse P, or exactly on dense P.
//   dKL/dy_i = c sum_j (exaggeration p_ij - q_ij / Z) w_ij (y_i - y_j),  c = 4 power / scale.
#pragma once

#include <optional>

#include "lowdim/context.hpp"
#include "lowdim/detail/support/numbers.hpp"

namespace lowdim::detail {

using Points = Matrix<float>;

/// The similarity of two points on the map: q = w^power, with w = 1 / (1 + d^2 / scale).
struct MapKernel {
    double scale = 1;
    double power = 1;

    /// With `dof`, the family of Kobak et al. (2019). Without, Student's t with a degree of freedom
    /// less than the map has axes (van der Maaten 2009). In the plane, that is the one of dof = 1.
    static MapKernel of(Index dims, std::optional<double> dof = {}) {
        if (dof) return {*dof, *dof};
        const double freedom = double(std::max<Index>(dims - 1, 1));
        return {freedom, (freedom + 1) / 2};
    }

    double gradient_constant() const { return 4 * power / scale; }
};

class TsneObjective {
public:
    virtual ~TsneObjective() = default;
    /// The row of P that each row of a map stands for.
    virtual const std::vector<Id>& order() const = 0;
    /// That of P.
    virtual double entropy() const = 0;
    /// These two evaluate the forces that change slowly, if it tells any apart. Each then serves
    /// whole until its next call. (Old weights on new places would diverge.) With `anew`, the
    /// result depends on no earlier call. `for_other_places` says that gradients away from this map
    /// follow.
    virtual void refresh_repulsion(const Points&, bool /*anew*/, const Context&) {}
    virtual void refresh_light_edges(const Points&, bool /*for_other_places*/, const Context&) {}
    virtual void gradient(const Points& y, double exaggeration, Points& out,
                          const Context& context) = 0;
    /// The divergence at `y`. Unless `exact`, Z is as approximate as the gradient is. The
    /// repulsion must be refreshed after it.
    virtual double divergence(const Points& y, bool exact, const Context& context) = 0;
};

}  // namespace lowdim::detail
