#include "convert.hpp"

namespace lowdim::python {

static py::tuple svd_arrays(Svd svd) {
    return py::make_tuple(std::move(svd.u), std::move(svd.values), std::move(svd.v));
}

void bind_linalg(py::module_& m) {
    m.def("eigh", [](const Data& a, std::optional<Index> k, const Context& context) {
        Eigenpairs pairs = released([&] { return eigh(a, k, context); });
        return py::make_tuple(std::move(pairs.values), std::move(pairs.vectors));
    });
    m.def("eig", [](const Data& a, const Context& context) {
        ComplexEigenpairs pairs = released([&] { return eig(a, context); });
        return py::make_tuple(std::move(pairs.values), std::move(pairs.vectors));
    });
    m.def("krylov_eigh", [](const py::function& apply, Index size, Index k, const py::dict& fields,
                            const Context& context) {
        KrylovOptions options;
        read(fields, "tol", options.tolerance);
        read(fields, "block_size", options.block_size);
        read(fields, "max_iter", options.max_restarts);
        const auto call = python_apply(apply);
        KrylovResult pairs = released(
            [&] { return krylov_eigh({size, call, 100 * double(size)}, k, options, context); });

        return py::make_tuple(std::move(pairs.values), std::move(pairs.vectors));
    });
    m.def("svd", [](const Data& a, bool full_matrices, const Context& context) {
        return svd_arrays(released([&] { return svd(a, full_matrices, context); }));
    });
    m.def("randomized_svd", [](const Data& a, Index k, Index n_oversamples,
                               std::optional<Index> n_iter, std::uint64_t seed,
                               const Context& context) {
        return svd_arrays(
            released([&] { return randomized_svd(a, k, {n_oversamples, n_iter, seed}, context); }));
    });
}

}  // namespace lowdim::python
