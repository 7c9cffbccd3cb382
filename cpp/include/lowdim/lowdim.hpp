// lowdim: dimensionality reduction on a CPU. This header includes all the others.
#pragma once

#include "lowdim/graph.hpp"
#include "lowdim/summary.hpp"
#ifndef LOWDIM_COMPILED
#include "lowdim/detail/spectral/centred_kernel.ipp"
#endif
// The methods come after the definitions that they use.
#include "lowdim/detail/methods/classical_mds.hpp"
#include "lowdim/detail/methods/isomap.hpp"
#include "lowdim/detail/methods/kernel_pca.hpp"
#include "lowdim/detail/methods/lle.hpp"
#include "lowdim/detail/methods/local_pca.hpp"
#include "lowdim/detail/methods/mds.hpp"
#include "lowdim/detail/methods/pca.hpp"
#include "lowdim/detail/methods/quality.hpp"
#include "lowdim/detail/methods/streaming_pca.hpp"
#include "lowdim/detail/methods/tsne.hpp"

namespace lowdim {
using namespace detail;
}
