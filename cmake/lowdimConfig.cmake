if(TARGET lowdim::lowdim)
  return()
endif()

include("${CMAKE_CURRENT_LIST_DIR}/lowdimDependencies.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/lowdimTargets.cmake")
if(TARGET OpenMP::OpenMP_CXX)
  target_link_libraries(lowdim::declarations INTERFACE OpenMP::OpenMP_CXX)
endif()
