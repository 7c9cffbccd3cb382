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

if(SKBUILD)
  set(root lowdim/)
else()
  set(root "")
endif()

# The headers, for a target that gets the compiled definitions from another.
add_library(lowdim_declarations INTERFACE)
add_library(lowdim::declarations ALIAS lowdim_declarations)
set_target_properties(lowdim_declarations PROPERTIES EXPORT_NAME declarations)
file(GLOB_RECURSE headers CONFIGURE_DEPENDS cpp/include/*.hpp cpp/include/*.ipp)
target_sources(lowdim_declarations INTERFACE FILE_SET HEADERS BASE_DIRS cpp/include FILES ${headers})
target_compile_features(lowdim_declarations INTERFACE cxx_std_20)
target_compile_definitions(lowdim_declarations INTERFACE LOWDIM_COMPILED)
target_link_libraries(lowdim_declarations INTERFACE Eigen3::Eigen)
# Eigen's templates make more sections than a Windows object has by default. GCC there also spills
# wide vectors to a stack that it has not aligned for them.
target_compile_options(lowdim_declarations INTERFACE
  $<$<COMPILE_LANG_AND_ID:CXX,MSVC>:/bigobj>
  "$<$<AND:$<PLATFORM_ID:Windows>,$<COMPILE_LANG_AND_ID:CXX,GNU>>:-Wa,-mbig-obj,-muse-unaligned-vector-move>")
if(TARGET OpenMP::OpenMP_CXX)
  # An installed copy looks for OpenMP again, with the consumer's compiler.
  target_link_libraries(lowdim_declarations INTERFACE $<BUILD_INTERFACE:OpenMP::OpenMP_CXX>)
endif()

# The definitions become sources of the target that links this one, and so get exactly its flags.
# A library with flags of its own could align and free Eigen's matrices differently.
add_library(lowdim INTERFACE)
add_library(lowdim::lowdim ALIAS lowdim)
target_link_libraries(lowdim INTERFACE lowdim_declarations)
file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/cpp cpp/src/*.cpp)
foreach(source IN LISTS sources)
  target_sources(lowdim INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/cpp/${source}>
                                  $<INSTALL_INTERFACE:${root}share/lowdim/${source}>)
endforeach()

if(SKBUILD)
  add_subdirectory(python)
endif()

option(LOWDIM_INSTALL "Install the headers and the CMake package" ${PROJECT_IS_TOP_LEVEL})
if(LOWDIM_INSTALL)
  include(CMakePackageConfigHelpers)
  write_basic_package_version_file(lowdimConfigVersion.cmake COMPATIBILITY SameMajorVersion
                                   ARCH_INDEPENDENT)
  install(TARGETS lowdim lowdim_declarations EXPORT lowdimTargets
          FILE_SET HEADERS DESTINATION ${root}include INCLUDES DESTINATION ${root}include)
  install(DIRECTORY cpp/src DESTINATION ${root}share/lowdim)
  install(EXPORT lowdimTargets NAMESPACE lowdim:: DESTINATION ${root}share/cmake/lowdim)
  install(FILES cmake/lowdimConfig.cmake cmake/lowdimDependencies.cmake
                ${PROJECT_BINARY_DIR}/lowdimConfigVersion.cmake
          DESTINATION ${root}share/cmake/lowdim)
endif()
