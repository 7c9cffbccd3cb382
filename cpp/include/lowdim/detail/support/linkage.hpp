// The same definitions serve two ways. With only an include path, each public header brings in its
// own, as inline functions. The CMake target sets LOWDIM_COMPILED, and compiles them in cpp/src.
#pragma once

#ifdef LOWDIM_COMPILED
#define LOWDIM_DEFINE
#else
#define LOWDIM_DEFINE inline
#endif
