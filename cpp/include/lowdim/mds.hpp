// Multidimensional scaling: classical (Torgerson), and metric or ordinal by SMACOF.
#pragma once

#include "lowdim/spectrum.hpp"

namespace lowdim {

struct ClassicalMdsOptions {
    /// Components past the positive spectrum are zero columns.
    Index n_components = 2;
    Metric metric = {};
    /// Measure distances to this many rows only, in n x landmarks work.
    LandmarkOptions landmarks = {};
};

struct ClassicalMdsModel : SpectralModel {
    NeighborIndex index;  ///< The metric, and a copy of the input or of the landmarks.

    /// The coordinates of new rows, by Gower's formula. A training row gets its fitted place.
    Rows transform(const Data& x, const Context& context = {}) const;
};

/// Classical scaling of the rows of `x`, or of a precomputed distance matrix.
ClassicalMdsModel classical_mds(const Data& x, const ClassicalMdsOptions& options = {},
                                const Context& context = {});

template <detail::FloatMatrix X>
InFloat<ClassicalMdsModel> classical_mds(const X& x, const ClassicalMdsOptions& options = {},
                                         const Context& context = {}) {
    return detail::in_float(classical_mds(Data(x), options, context));
}

/// What ordinal MDS does with equal dissimilarities.
enum class Ties {
    primary,    ///< They may get different distances.
    secondary,  ///< They are fitted by one value.
};

struct SmacofOptions {
    /// Fit only the order of the dissimilarities (non-metric MDS).
    bool ordinal = false;
    Ties ties = Ties::secondary;
    Index max_iter = 300;
    /// Stop when a plain step lowers the stress by less than this share of the squared distances.
    double eps = 1e-6;
    /// Called after each step, with its number from 1 and the stress.
    Callback<void(Index, double)> on_step = {};
};

struct MdsOptions {
    Index n_components = 2;
    /// In a precomputed matrix NaN means missing; in ordinal MDS so does zero, unless the two rows
    /// agree in their other dissimilarities.
    Metric metric = {};
    SmacofOptions smacof = {};
    /// A symmetric matrix of non-negative weights for the pairs.
    std::optional<OwnedData> weights = {};
    /// Where to start; its width overrides `n_components`. By default, at classical scaling.
    std::optional<OwnedData> init = {};
    /// Without `init`: if positive, the number of random starts, of which the best is kept.
    Index random_starts = 0;
    std::uint64_t seed = 0;
    /// Scale only this many rows, and place each of the others against them.
    LandmarkOptions landmarks = {};
    /// Try classical scaling too, before the `random_starts`.
    bool also_classical = false;
};

/// A rising piecewise linear function through some knots, and proportional outside them.
struct MonotoneMap {
    Vector from, to;
};

/// With `landmarks`, the stress and the steps are those of the landmarks' own fit.
struct MdsModel {
    Rows embedding;  ///< The training rows' coordinates.
    double stress = 0;
    /// Kruskal's Stress-1: the root of the stress over the sum of the squared distances. In ordinal
    /// MDS it is taken against the monotone fit itself, before that is scaled.
    double normalized_stress = 0;
    Index iterations = 0;
    bool converged = false;
    /// From dissimilarities to target distances. Empty, so the identity, in metric MDS.
    MonotoneMap disparities = {};
    std::vector<Index> landmarks = {};  ///< Empty after an exact fit.
    NeighborIndex index = {};  ///< The metric, and a copy of the input or of the landmarks.

    /// Places each new row where its own stress against the fitted points is least. A training
    /// row gets its fitted place.
    Rows transform(const Data& x, const Context& context = {}) const;
};

/// Multidimensional scaling of the rows of `x`, or of a precomputed dissimilarity matrix.
MdsModel mds(const Data& x, const MdsOptions& options = {}, const Context& context = {});

template <detail::FloatMatrix X>
InFloat<MdsModel> mds(const X& x, const MdsOptions& options = {}, const Context& context = {}) {
    return detail::in_float(mds(Data(x), options, context));
}

}  // namespace lowdim

#ifndef LOWDIM_COMPILED
#include "lowdim/detail/methods/mds.ipp"
#endif
