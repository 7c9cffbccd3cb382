cmake_minimum_required(VERSION 3.25)
project(lowdim_kernels LANGUAGES CXX)

# Optimised, with the symbols that perf needs.
set(CMAKE_BUILD_TYPE Release CACHE STRING "")
add_subdirectory(../.. lowdim)
add_executable(kernels kernels.cpp)
target_link_libraries(kernels PRIVATE lowdim::lowdim)
target_compile_options(kernels PRIVATE "$<IF:$<CXX_COMPILER_ID:MSVC>,/arch:AVX2,-march=native;-fno-math-errno;-g1>")
