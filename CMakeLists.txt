cmake_minimum_required(VERSION 3.25)
project(lowdim VERSION 0.1.0 LANGUAGES CXX)

if(SKBUILD)
  find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
  # The cmeel-eigen build requirement serves a machine that has no Eigen of its own.
  execute_process(
    COMMAND "${Python_EXECUTABLE}" -c
            "import importlib.metadata as m; print(m.distribution('cmeel-eigen').locate_file('cmeel.prefix'))"
    OUTPUT_VARIABLE LOWDIM_EIGEN_HINT OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
endif()
include(cmake/lowdimDependencies.cmake)

add_library(lowdim INTERFACE)
add_library(lowdim::lowdim ALIAS lowdim)
file(GLOB_RECURSE headers CONFIGURE_DEPENDS cpp/include/*.hpp)
target_sources(lowdim INTERFACE FILE_SET HEADERS BASE_DIRS cpp/include FILES ${headers})
target_compile_features(lowdim INTERFACE cxx_std_20)
target_link_libraries(lowdim INTERFACE Eigen3::Eigen)
if(TARGET OpenMP::OpenMP_CXX)
  # An installed copy looks for OpenMP again, with the consumer's compiler.
  target_link_libraries(lowdim INTERFACE $<BUILD_INTERFACE:OpenMP::OpenMP_CXX>)
endif()

if(SKBUILD)
  add_subdirectory(python)
  set(root lowdim/)
else()
  set(root "")
endif()

option(LOWDIM_INSTALL "Install the headers and the CMake package" ${PROJECT_IS_TOP_LEVEL})
if(LOWDIM_INSTALL)
  include(CMakePackageConfigHelpers)
  write_basic_package_version_file(lowdimConfigVersion.cmake COMPATIBILITY SameMajorVersion
                                   ARCH_INDEPENDENT)
  install(TARGETS lowdim EXPORT lowdimTargets FILE_SET HEADERS DESTINATION ${root}include
          INCLUDES DESTINATION ${root}include)
  install(EXPORT lowdimTargets NAMESPACE lowdim:: DESTINATION ${root}share/cmake/lowdim)
  install(FILES cmake/lowdimConfig.cmake cmake/lowdimDependencies.cmake
                ${PROJECT_BINARY_DIR}/lowdimConfigVersion.cmake
          DESTINATION ${root}share/cmake/lowdim)
endif()
