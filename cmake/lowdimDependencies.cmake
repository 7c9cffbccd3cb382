# Eigen comes from an existing target, else from an installed package (conda, vcpkg, apt), else from
# the folder in LOWDIM_EIGEN_HINT. No version is asked for: 3.4 rejects a range that spans 5.0.
if(NOT TARGET Eigen3::Eigen)
  find_package(Eigen3 CONFIG REQUIRED PATHS ${LOWDIM_EIGEN_HINT})
  if(Eigen3_VERSION VERSION_LESS 3.4)
    message(FATAL_ERROR "lowdim needs Eigen 3.4 or later, but ${Eigen3_DIR} has ${Eigen3_VERSION}")
  endif()
endif()

# Without OpenMP the core runs on one thread.
find_package(OpenMP COMPONENTS CXX)
