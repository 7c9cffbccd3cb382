cmake_minimum_required(VERSION 3.25)
project(lowdim_tests LANGUAGES CXX)

add_subdirectory(../.. lowdim)
# Two translation units that share the core's inline functions. Eigen's assertions stay on.
add_executable(core_tests methods.cpp parts.cpp)
target_link_libraries(core_tests PRIVATE lowdim::lowdim)
add_executable(scalar_tests scalar.cpp)
target_link_libraries(scalar_tests PRIVATE lowdim::lowdim)
