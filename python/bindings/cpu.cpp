// A module of baseline code that says which copy of the core is safe to load.
#include <Python.h>

#include "cpu_level.hpp"

PyMODINIT_FUNC PyInit__cpu() {
    static PyModuleDef definition{
        PyModuleDef_HEAD_INIT, "_cpu", nullptr, -1, nullptr, nullptr, nullptr, nullptr, nullptr};
    PyObject* module = PyModule_Create(&definition);
    if (module && PyModule_AddIntConstant(module, "level", cpu_level()) < 0) Py_CLEAR(module);
#ifdef Py_GIL_DISABLED
    if (module && PyUnstable_Module_SetGIL(module, Py_MOD_GIL_NOT_USED) < 0) Py_CLEAR(module);
#endif
    return module;
}
