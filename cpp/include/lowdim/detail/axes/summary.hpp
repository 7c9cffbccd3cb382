// What the routes of PCA need to know of a `Summary`.
#pragma once

#include "lowdim/summary.hpp"

namespace lowdim::detail {

/// Past this many columns a scatter matrix takes over 130 MB, and its eigenvectors many seconds.
inline constexpr Index widest_scatter = 4096;
/// Up to this many columns a factor costs little more than reading the rows does.
inline constexpr Index narrowest_scatter = 128;
/// A scatter matrix keeps six digits of the eigenvalues above this share of its trace.
inline constexpr double resolved_in_scatter = 1e-9;

/// The summary's scatter as a factor. Scaling S to a unit diagonal first keeps each column's own
/// accuracy; what is then within S's rounding is dropped.
Rows as_factor(const Summary& summary, const Context& context);

/// With rows of zeros, which make room for components without variance.
Rows padded_factor(Rows factor, Index components);

/// Throws unless the arrays of a summary, which may have been stored, fit together.
void check_summary(const Summary& s, const Context& context);

/// `with_rows` for a summary that must stay as it is. Copying it first would take longer than
/// adding a small batch.
Summary extended(const Summary& s, const Data& x, const Context& context);

/// Whether a summary in the scatter form has kept the digits of its leading components, and of the
/// variance that they leave out. The other forms square nothing.
bool resolves(const Summary& summary, OptionalIndex n_components, const Context& context = {});

/// An empty summary with its automatic form chosen for `cols` columns. It warns of a low rank.
Summary settled(Summary empty, Index cols, const Context& context);

/// How many of `rows` that are all at hand to add at a time.
Index batch_rows(const Summary& summary, Index rows);

/// How many components a stream keeps when it is not told.
Index default_components(const Summary& summary);

/// Over n.
Vector column_variances(const Summary& summary);

/// A low-rank summary that goes on from a PCA of which only the results are left.
Summary summary_from_axes(Index count, const Vector& mean, const Vector& variances,
                          const Vector& singular_values, const Rows& components);

}  // namespace lowdim::detail
