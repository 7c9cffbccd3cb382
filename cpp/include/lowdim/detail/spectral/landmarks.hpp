// Landmarks, for kernel PCA, classical MDS and Isomap. The exact method on the landmarks alone
// gives every row a vector of features (Nystrom's extension). PCA of those features over all the
// rows then finds the axes and the eigenvalues of the whole.
#pragma once

#include "lowdim/detail/pairwise/pairs.hpp"
#include "lowdim/spectrum.hpp"

namespace lowdim::detail {

/// The landmark rows, ascending; none if the fit is to be exact. They are a uniform sample: rules
/// that seek out distant rows would spend their landmarks on outliers.
std::vector<Index> choose_landmarks(Index rows, Index n_components, const LandmarkOptions& options);

inline constexpr const char* landmarks_need_rows =
    "n_landmarks needs the rows themselves: a precomputed matrix has paid for all the pairs "
    "already";

/// The landmarks' full spectrum, cut to the features that extend reliably to other rows. Dividing
/// by an eigenvalue that is no larger than the negative ones would mostly amplify noise.
KernelSpectrum feature_basis(KernelSpectrum landmarks, Index k);

/// The spectrum that takes a row straight to the `k` leading principal components of its features.
KernelSpectrum aligned_spectrum(const KernelSpectrum& basis, const Summary& features, Index k,
                                const Context& context);

/// Gives the coordinates of a block of the training rows, under the model's spectrum of the time.
using PlaceBlock = std::function<Rows(Range)>;

/// Gives the kernel values of a block of the training rows with the landmarks.
using KernelBlock = std::function<Pairs(Range)>;

/// The first pass over `n` rows, while the model's spectrum is a `feature_basis` for `k`
/// components. `kernel` may be empty.
Summary summarize_features(const SpectralModel& basis, Index n, Index k, const PlaceBlock& place,
                           const KernelBlock& kernel, const Context& context);

/// The second pass, which sets the embedding once the model has its `aligned_spectrum`.
void embed_in_blocks(SpectralModel& model, Index n, const PlaceBlock& place);

}  // namespace lowdim::detail
