// Locally linear embedding and its variants.
#pragma once

#include "lowdim/graph.hpp"
#include "lowdim/in_float.hpp"

namespace lowdim {

enum class LleMethod {
    standard,  ///< One weight vector per point.
    modified,  ///< Several, which removes most of the distortion when neighbours outnumber columns.
    hessian,   ///< As in scikit-learn: the constraints of `ltsa`, with a stricter least
               ///< neighbourhood.
    ltsa,      ///< Local tangent space alignment.
};

struct LleOptions {
    Index n_components = 2;
    Index n_neighbors = 5;
    LleMethod method = LleMethod::standard;
    /// The ridge on each local Gram matrix, as a share of its trace.
    double reg = 1e-3;
    /// In `modified`, reflections shorter than this are left out.
    double modified_tol = 1e-12;
    /// For the neighbour search only; the local problems are Euclidean.
    Metric metric = {};
    NullSpaceSolver solver = NullSpaceSolver::automatic;
    /// The relative residual at which the Krylov solver stops, and its most restarts.
    double tolerance = 1e-6;
    Index max_restarts = 100;
};

struct LleModel {
    /// Columns of unit length and zero mean, whose largest entry is positive.
    Rows embedding;
    /// The sum of the kept eigenvalues; over several islands, their mean by size.
    double reconstruction_error = 0;
    /// The groups of rows that share no neighbourhood. Each is embedded alone, on its own cell of a
    /// grid.
    Index islands = 1;
    LleOptions options = {};
    NeighborIndex index = {};  ///< Over a copy of the input.

    /// Places each new row at the mix of its neighbours' places that best rebuilds it.
    Rows transform(const Data& x, const Context& context = {}) const;
};

/// Locally linear embedding of the rows of `x`.
LleModel lle(const Data& x, const LleOptions& options = {}, const Context& context = {});

template <detail::FloatMatrix X>
InFloat<LleModel> lle(const X& x, const LleOptions& options = {}, const Context& context = {}) {
    return detail::in_float(lle(Data(x), options, context));
}

}  // namespace lowdim

#ifndef LOWDIM_COMPILED
#include "lowdim/detail/methods/lle.ipp"
#include "lowdim/detail/spectral/null_space.ipp"
#endif
