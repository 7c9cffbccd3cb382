# One complete extension module per instruction set. Mixing flags within one binary would let the
# linker keep the wrong copy of an inline function.
set(LOWDIM_LEVELS "baseline;native" CACHE STRING
    "Instruction sets to build: baseline, avx2, avx512, native (this machine's best), or all")
option(LOWDIM_WERROR "Treat warnings as errors" OFF)

find_package(pybind11 CONFIG REQUIRED)
include(share_libomp.cmake)

set(known baseline avx2 avx512)
if(MSVC)
  set(flags_avx2 /arch:AVX2)
  set(flags_avx512 /arch:AVX512)
  set(common_flags /W3)
else()
  set(flags_avx2 -march=x86-64-v3)
  set(flags_avx512 -march=x86-64-v4)
  set(common_flags -fno-math-errno -Wall -Wextra)
endif()

if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 12)
  # False alarms from inside Eigen 3.4's realloc, and from GCC's own AVX-512 header.
  list(APPEND common_flags -Wno-use-after-free)
  list(APPEND flags_avx512 -Wno-uninitialized -Wno-maybe-uninitialized)
endif()

set(levels ${LOWDIM_LEVELS})
if("all" IN_LIST levels)
  set(levels baseline)
  if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64" AND NOT CMAKE_OSX_ARCHITECTURES MATCHES arm64)
    set(levels ${known})
  endif()
elseif("native" IN_LIST levels)
  if(CMAKE_CROSSCOMPILING)
    set(LOWDIM_CPU_LEVEL 0)
  else()
    try_run(LOWDIM_CPU_LEVEL compiled SOURCE_FROM_CONTENT level.cpp
            "#include \"${CMAKE_CURRENT_SOURCE_DIR}/bindings/cpu_level.hpp\"\nint main() { return cpu_level(); }"
            CXX_STANDARD 20)
  endif()
  list(GET known ${LOWDIM_CPU_LEVEL} native)
  list(TRANSFORM levels REPLACE native ${native})
  list(REMOVE_DUPLICATES levels)
endif()

Python_add_library(_cpu MODULE WITH_SOABI bindings/cpu.cpp)
target_compile_features(_cpu PRIVATE cxx_std_20)
install(TARGETS _cpu DESTINATION lowdim)

set(sources module linalg pairwise graph pca truncated_svd kernel_pca mds isomap lle spectral tsne umap
            analysis)
list(TRANSFORM sources REPLACE "(.+)" "bindings/\\1.cpp")
foreach(level IN LISTS levels)
  if(NOT level IN_LIST known)
    message(FATAL_ERROR "Unknown instruction set '${level}' in LOWDIM_LEVELS")
  endif()
  set(module _core_${level})
  pybind11_add_module(${module} NO_EXTRAS ${sources})
  # The core's own files stay apart, so that editing one method recompiles only that.
  set_source_files_properties(${sources} PROPERTIES UNITY_GROUP bindings)
  set_target_properties(${module} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  target_link_libraries(${module} PRIVATE lowdim::lowdim ${CMAKE_DL_LIBS})
  target_compile_definitions(${module} PRIVATE LOWDIM_MODULE=${module} EIGEN_DONT_PARALLELIZE)
  target_compile_options(${module} PRIVATE ${flags_${level}} ${common_flags})
  set_target_properties(${module} PROPERTIES COMPILE_WARNING_AS_ERROR ${LOWDIM_WERROR}
                        VISIBILITY_INLINES_HIDDEN ON)
  lowdim_share_libomp(${module})
  install(TARGETS ${module} DESTINATION lowdim)
endforeach()
