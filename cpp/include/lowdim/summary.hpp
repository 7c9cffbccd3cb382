// A summary of some rows from which their PCA follows, and which merges with any other.
// Streaming, Dask and the landmark methods all go through it.
#pragma once

#include "lowdim/linalg.hpp"

namespace lowdim {

/// How a summary holds the scatter matrix S = (X - mean)^T (X - mean).
enum class SummaryForm {
    /// `scatter` for as long as that resolves the wanted components, and `factor` otherwise.
    /// Past `widest_scatter` columns, `low_rank`.
    automatic,
    /// S itself. Fastest, but it resolves variances only down to about 1e-15 of the largest.
    scatter,
    /// F with F^T F = S. It squares nothing, and takes several times as long.
    factor,
    /// The leading rows of such an F: an approximation.
    low_rank,
    /// Only the diagonal of S.
    moments,
};

struct Summary {
    SummaryForm form = SummaryForm::automatic;
    /// The most rows of a `low_rank` factor. If the form was automatic, it is 100 more than twice
    /// `n_components`, which is by default 200 then.
    Index rank = 100;
    Index count = 0;
    Vector mean = {};
    Vector squares = {};  ///< The diagonal of S.
    Rows matrix = {};     ///< The lower triangle of S, or F.
    /// How many components will be asked for; by default all. Fewer allow the faster form.
    OptionalIndex n_components = {};
    /// Whether the form was automatic, and so follows the rows.
    bool adapts = false;
    /// The coarsest relative rounding of any of the rows.
    double rounding = detail::rounding_of<double>;
    /// What rounding has left out of `mean`, which would otherwise drift from batch to batch.
    Vector mean_remainder = {};
};

/// The summary with the rows of `x` added.
Summary with_rows(Summary summary, const Data& x, const Context& context = {});

/// The summary of the rows of both, which must have started from the same form.
Summary merged(Summary a, const Summary& b, const Context& context = {});

}  // namespace lowdim

#ifndef LOWDIM_COMPILED
#include "lowdim/detail/axes/summary.ipp"
#endif
