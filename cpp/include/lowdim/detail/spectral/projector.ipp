// The definitions for projector.hpp.
#pragma once

#include "lowdim/detail/axes/principal_axes.hpp"
#include "lowdim/detail/axes/projection.hpp"
#include "lowdim/detail/spectral/kernel_spectrum.hpp"
#include "lowdim/detail/spectral/projector.hpp"

namespace lowdim::detail {

LOWDIM_DEFINE std::uint64_t spectrum_key(const KernelSpectrum& spectrum, const Context& context) {
    std::uint64_t key = checksum(spectrum.eigenvectors.transpose(), context);
    for (const Vector* part : {&spectrum.eigenvalues, &spectrum.kernel_means, &spectrum.offsets})
        key = checksum(ConstView(part->data(), 1, part->size(), part->size()), context, key);
    return key;
}

LOWDIM_DEFINE Rows projection_weights(const KernelSpectrum& spectrum) {
    return centered(Rows(spectrum.eigenvectors * inverse_roots(spectrum.eigenvalues).asDiagonal()),
                    serial());
}

/// Throws unless it can place rows by their kernel values with `rows` others.
inline void check_spectrum(const KernelSpectrum& s, Index rows) {
    const Index k = s.eigenvalues.size();
    require_sound(s.eigenvalues.allFinite() && (s.eigenvalues.array() >= 0).all(), "eigenvalues");
    require_sound(rows > 0 && s.eigenvectors.rows() == rows && s.eigenvectors.cols() == k &&
                      s.eigenvectors.allFinite(),
                  "eigenvectors");
    require_sound(s.kernel_means.size() == rows && s.kernel_means.allFinite() &&
                      (s.offsets.size() == 0 || s.offsets.size() == k) && s.offsets.allFinite(),
                  "kernel means");
}

/// X^T u / sigma leans towards each larger axis by eps * sigma_1 / sigma, which that axis's size
/// would multiply again. Orthogonalising, twice and in order, takes the lean out.
inline void straighten_small_axes(Columns& axes, const Vector& eigenvalues,
                                  const Context& context) {
    const Index rank = (eigenvalues.array() > 0).count();
    for (Index c = trusted_count(eigenvalues, trusted_when_squared); c < rank; ++c)
        for (int pass = 0; pass < 2; ++pass)
            multiply(axes.leftCols(c), product(axes.leftCols(c).transpose(), axes.col(c), context),
                     axes.col(c), context, subtract_product);
}

LOWDIM_DEFINE Projector::Projector(const KernelSpectrum& spectrum, Index rows)
    : means_(spectrum.kernel_means), offsets_(spectrum.offsets) {
    check_spectrum(spectrum, rows);
    weights_.pack(projection_weights(spectrum));
}

/// The coordinates are ((x - centre) (X - centre)^T - kernel_means) V / sqrt(Lambda).
LOWDIM_DEFINE Projector::Projector(const KernelSpectrum& spectrum, const Data& training,
                                   const Context& context)
    : offsets_(spectrum.offsets),
      centre_(summarize_columns(training, context, "the training data").mean) {
    check_spectrum(spectrum, training.rows());
    if (spectrum.eigenvalues.size() == 0) return;
    const TallMatrix m(training, centre_, Vector::Ones(training.cols()), context);
    const Rows weights = projection_weights(spectrum);
    axes_ = m.is_transposed() ? m.times(weights, context) : m.transposed_times(weights, context);
    straighten_small_axes(axes_, spectrum.eigenvalues, context);
    image_of_means_ = product(spectrum.kernel_means.transpose(), weights, context);
}

LOWDIM_DEFINE Rows Projector::place(const Pairs& kernel, const Context& context) const {
    const Pairs centred = kernel.then([this](Range, Range cols, View<double> out) {
        for (Index i = 0; i < out.rows; ++i)
            for (Index j = 0; j < out.cols; ++j) out.row(i)[j] -= means_[cols.begin + j];
    });
    return shifted(product(centred, weights_, context.phase("projection")));
}

LOWDIM_DEFINE Rows Projector::place_linear(const Data& queries, const Context& context) const {
    if (axes_.cols() == 0) return Rows(queries.rows(), 0);
    Rows places = has_few_rows(queries)
                      ? project_few(queries, centre_.data(), axes_.transpose(), context)
                      : project<double>(queries, centre_, axes_, context);
    places.rowwise() -= image_of_means_.row(0);
    return shifted(std::move(places));
}

LOWDIM_DEFINE Rows Projector::shifted(Rows places) const {
    if (offsets_.size() > 0) places.rowwise() -= offsets_.transpose();
    return places;
}

}  // namespace lowdim::detail
