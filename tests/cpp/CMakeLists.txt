cmake_minimum_required(VERSION 3.25)
project(lowdim_tests LANGUAGES CXX)

add_subdirectory(../.. lowdim)
# One copy of the definitions for several programs. Eigen's assertions stay on.
add_library(core STATIC)
target_link_libraries(core PRIVATE lowdim::lowdim PUBLIC lowdim::declarations)

add_executable(core_tests answers.cpp approximate.cpp methods.cpp models.cpp parts.cpp solvers.cpp
               system.cpp tsne.cpp umap.cpp vectors.cpp)
target_link_libraries(core_tests PRIVATE core)
add_executable(kernels ../../bench/native/kernels.cpp)
target_link_libraries(kernels PRIVATE core)
add_executable(embed ../../docs/examples/embed/main.cpp)
target_link_libraries(embed PRIVATE core)
add_executable(scalar_tests scalar.cpp)
target_link_libraries(scalar_tests PRIVATE lowdim::declarations)
