// One complete copy of the core, built for the instruction set that LOWDIM_MODULE names.
#include "convert.hpp"

#ifdef __linux__
#include <dlfcn.h>
#endif

namespace lowdim::python {

void bind_linalg(py::module_&);
void bind_pairwise(py::module_&);
void bind_graph(py::module_&);
void bind_pca(py::module_&);
void bind_truncated_svd(py::module_&);
void bind_kernel_pca(py::module_&);
void bind_mds(py::module_&);
void bind_isomap(py::module_&);
void bind_lle(py::module_&);
void bind_spectral(py::module_&);
void bind_tsne(py::module_&);
void bind_umap(py::module_&);
void bind_analysis(py::module_&);

/// Other errors of the core become RuntimeError, which is pybind11's default.
static void translate(std::exception_ptr failure) {
    try {
        if (failure) std::rethrow_exception(failure);
    } catch (const InvalidArgument& error) {
        py::set_error(PyExc_ValueError, error.what());
    } catch (const OutOfMemory& error) {
        py::set_error(PyExc_MemoryError, error.what());
    }
}

/// Whether OpenMP is libgomp. The compiler does not tell: LLVM's and Intel's runtimes also serve
/// GCC's programs, and conda installs them under libgomp's name.
static bool runs_on_libgomp() {
#if defined(_OPENMP) && defined(__linux__)
    Dl_info source;
    if (!dladdr(reinterpret_cast<void*>(&omp_get_max_threads), &source)) return false;
    void* const runtime = dlopen(source.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
    return runtime && !dlsym(runtime, "__kmpc_fork_call");
#else
    return false;
#endif
}
static const bool can_pause_threads = runs_on_libgomp();

/// A forked child would wait forever for OpenMP's threads, which it does not inherit. libgomp can
/// end them beforehand. LLVM's runtime must not be paused, so there a child keeps to one thread.
static void before_fork() {
#if defined(_OPENMP) && defined(__linux__)
    if (can_pause_threads) omp_pause_resource_all(omp_pause_soft);
#endif
}
static void after_fork_in_child() { threads_are_lost = !can_pause_threads; }

}  // namespace lowdim::python

PYBIND11_MODULE(LOWDIM_MODULE, m, py::mod_gil_not_used()) {
    using namespace lowdim::python;
    py::register_local_exception_translator(translate);
#ifdef EIGEN_VERSION_STRING
    m.attr("eigen_version") = EIGEN_VERSION_STRING;
#else
    m.attr("eigen_version") =
        message(EIGEN_WORLD_VERSION, ".", EIGEN_MAJOR_VERSION, ".", EIGEN_MINOR_VERSION);
#endif
#ifdef _OPENMP
    m.attr("has_openmp") = true;
#else
    m.attr("has_openmp") = false;
#endif
    m.attr("vector_bits") = 64 * Eigen::internal::packet_traits<double>::size;
    m.def("default_threads", lowdim::default_threads);
    m.def("available_memory", available_memory);
    m.def("require_memory", require_memory, "size"_a, "work"_a, "advice"_a);
    m.def("before_fork", before_fork);
    m.def("after_fork_in_child", after_fork_in_child);
    for (const auto bind :
         {bind_linalg, bind_pairwise, bind_graph, bind_pca, bind_truncated_svd, bind_kernel_pca,
          bind_mds, bind_isomap, bind_lle, bind_spectral, bind_tsne, bind_umap, bind_analysis})
        bind(m);
}
