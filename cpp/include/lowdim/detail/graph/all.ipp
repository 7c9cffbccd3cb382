// This layer's definitions.
#pragma once

#include "lowdim/detail/graph/components.ipp"
#include "lowdim/detail/graph/floyd_warshall.ipp"
#include "lowdim/detail/graph/graph.ipp"
#include "lowdim/detail/graph/shortest_paths.ipp"
