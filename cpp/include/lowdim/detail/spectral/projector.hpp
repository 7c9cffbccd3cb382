// A spectrum, checked and laid out for placing new rows. Models keep one between calls.
#pragma once

#include "lowdim/detail/pairwise/pairs.hpp"
#include "lowdim/spectrum.hpp"

namespace lowdim::detail {

/// The key under which a model keeps what it derives from its spectrum.
std::uint64_t spectrum_key(const KernelSpectrum& spectrum, const Context& context);

/// H V / sqrt(Lambda). A new row with kernel values k has the coordinates (k - means) times this.
Rows projection_weights(const KernelSpectrum& spectrum);

class Projector {
public:
    /// For kernel values with `rows` training rows.
    Projector(const KernelSpectrum& spectrum, Index rows);
    /// For the linear kernel with `training`, which comes down to a matrix of axes.
    Projector(const KernelSpectrum& spectrum, const Data& training, const Context& context);

    /// With the first constructor: the coordinates of rows that have these `kernel` values.
    Rows place(const Pairs& kernel, const Context& context) const;
    /// With the second: the coordinates of the `queries`.
    Rows place_linear(const Data& queries, const Context& context) const;

    const PackedFactor<double>& weights() const { return weights_; }

private:
    Rows shifted(Rows places) const;

    Vector means_, offsets_;
    PackedFactor<double> weights_;
    Vector centre_;  // of the training rows
    Columns axes_;
    Rows image_of_means_;
};

}  // namespace lowdim::detail
