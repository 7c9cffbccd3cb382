// lowdim: dimensionality reduction on a CPU. This is the one header to include.
#pragma once

#include "lowdim/linalg/eig.hpp"
#include "lowdim/methods/classical_mds.hpp"
#include "lowdim/methods/isomap.hpp"
#include "lowdim/methods/kernel_pca.hpp"
#include "lowdim/methods/lle.hpp"
#include "lowdim/methods/local_pca.hpp"
#include "lowdim/methods/mds.hpp"
#include "lowdim/methods/pca.hpp"
#include "lowdim/methods/quality.hpp"
#include "lowdim/methods/streaming_pca.hpp"
#include "lowdim/methods/tsne.hpp"
