# The first Eigen that is new enough: an installed one (conda, vcpkg, apt), or else that in the folder
# LOWDIM_EIGEN_HINT. Eigen 3.4 rejects a range of versions that spans 5.0, and one that has been
# loaded cannot be dropped. So a search that must fail lists them first.
function(lowdim_find_eigen)
  find_package(Eigen3 0.0.0 EXACT CONFIG QUIET PATHS ${LOWDIM_EIGEN_HINT})
  foreach(config version IN ZIP_LISTS Eigen3_CONSIDERED_CONFIGS Eigen3_CONSIDERED_VERSIONS)
    if(version VERSION_GREATER_EQUAL 3.4)
      get_filename_component(folder "${config}" DIRECTORY)
      find_package(Eigen3 CONFIG REQUIRED PATHS "${folder}" NO_DEFAULT_PATH)
      return()
    endif()
  endforeach()
  message(FATAL_ERROR "lowdim needs Eigen 3.4 or later; set Eigen3_ROOT to where one is installed. "
                      "Found: ${Eigen3_CONSIDERED_VERSIONS} ${Eigen3_CONSIDERED_CONFIGS}")
endfunction()

if(NOT TARGET Eigen3::Eigen)
  lowdim_find_eigen()
endif()

# Homebrew keeps libomp out of the usual folders.
if(APPLE)
  list(APPEND CMAKE_SYSTEM_PREFIX_PATH /opt/homebrew/opt/libomp /usr/local/opt/libomp)
endif()
find_package(OpenMP COMPONENTS CXX)
if(NOT TARGET OpenMP::OpenMP_CXX AND NOT CMAKE_DISABLE_FIND_PACKAGE_OpenMP)
  message(WARNING "OpenMP was not found, so lowdim will run on one thread. Get it with `brew install "
                  "libomp` on macOS, or `apt install libomp-dev` for Clang, and configure anew.")
endif()
