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
target_sources(lowdim INTERFACE FILE_SET HEADERS BASE_DIRS cpp/include)
file(GLOB_RECURSE headers CONFIGURE_DEPENDS cpp/include/*.hpp)
target_sources(lowdim INTERFACE FILE_SET HEADERS FILES ${headers})
target_compile_features(lowdim INTERFACE cxx_std_20)
target_link_libraries(lowdim INTERFACE Eigen3::Eigen $<TARGET_NAME_IF_EXISTS:OpenMP::OpenMP_CXX>)

if(SKBUILD)
  add_subdirectory(python)
endif()
