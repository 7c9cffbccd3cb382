// lowdim: dimensionality reduction on a CPU. This header includes all the others.
#pragma once

#include "lowdim/isomap.hpp"
#include "lowdim/kernel_pca.hpp"
#include "lowdim/lle.hpp"
#include "lowdim/local_pca.hpp"
#include "lowdim/mds.hpp"
#include "lowdim/pca.hpp"
#include "lowdim/scores.hpp"
#include "lowdim/spectral.hpp"
#include "lowdim/truncated_svd.hpp"
#include "lowdim/tsne.hpp"
#include "lowdim/umap.hpp"
