# On macOS, two copies of libomp in one process can crash it, and scikit-learn's wheel has one. So a
# module brings none, and looks for scikit-learn's, a conda environment's, and last its own build's.
function(lowdim_share_libomp module)
  set(libomp ${OpenMP_CXX_LIBRARIES})
  list(FILTER libomp INCLUDE REGEX "/libomp\\.dylib$")
  if(NOT libomp)
    return()
  endif()
  cmake_path(GET libomp PARENT_PATH folder)
  set_target_properties(${module} PROPERTIES BUILD_WITH_INSTALL_RPATH ON
                        INSTALL_RPATH "@loader_path/../sklearn/.dylibs;@loader_path/../../..;${folder}")
  # Homebrew's copy names itself by its whole path, which would skip that search.
  add_custom_command(TARGET ${module} POST_BUILD VERBATIM
                     COMMAND ${CMAKE_INSTALL_NAME_TOOL} -change ${libomp} @rpath/libomp.dylib
                             $<TARGET_FILE:${module}>)
endfunction()
