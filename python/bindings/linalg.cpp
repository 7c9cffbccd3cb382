#include "lowdim/linalg.hpp"

#include "lowdim/detail/dense/affine_map.hpp"
#include "record.hpp"

namespace lowdim::python {

static std::pair<Vector, Columns> as_tuple(Eigenpairs pairs) {
    return {std::move(pairs.values), std::move(pairs.vectors)};
}

static std::tuple<Columns, Vector, Columns> as_tuple(Svd svd) {
    return {std::move(svd.u), std::move(svd.values), std::move(svd.v)};
}

static void bind_krylov_options(py::module_& m) {
    using Self = KrylovOptions;
    bind_record<Self>(
        m, "KrylovOptions",
        {LOWDIM_FIELD(tolerance), LOWDIM_FIELD(block_size), LOWDIM_FIELD(max_restarts)});
}

static void bind_randomized_options(py::module_& m) {
    using Self = RandomizedOptions;
    bind_record<Self>(m, "RandomizedOptions",
                      {LOWDIM_FIELD(n_oversamples), LOWDIM_FIELD(n_iter), LOWDIM_FIELD(seed)});
}

static void bind_affine_map(py::module_& m) {
    using Self = AffineMap;
    auto cls = bind_record<Self>(
        m, "AffineMap", {LOWDIM_FIELD(linear), LOWDIM_FIELD(shift), LOWDIM_FIELD(is_exact)});
    cls.def("apply", &Self::apply, "y"_a, "context"_a, WithoutGil());
    m.def("fit_affine_map", fit_affine_map, "fitted"_a, "edited"_a, "context"_a, WithoutGil());
}

void bind_linalg(py::module_& m) {
    bind_krylov_options(m);
    bind_randomized_options(m);
    bind_affine_map(m);
    m.def(
        "eigh",
        [](const Data& a, OptionalIndex k, const Context& context) {
            return as_tuple(eigh(a, k, context));
        },
        "a"_a, "k"_a, "context"_a, WithoutGil());
    m.def(
        "eig",
        [](const Data& a, const Context& context) {
            ComplexEigenpairs pairs = eig(a, context);
            return std::pair(std::move(pairs.values), std::move(pairs.vectors));
        },
        "a"_a, "context"_a, WithoutGil());
    m.def(
        "krylov_eigh",
        [](const py::function& apply, Index size, Index k, const KrylovOptions& options,
           const Context& context) {
            // Nothing is known of the operator, so it counts as a sparse matrix of a few entries a
            // row.
            constexpr double cost_per_row = 100;
            return as_tuple(krylov_eigh({size, python_apply(apply), cost_per_row * double(size)}, k,
                                        options, context));
        },
        "apply"_a, "size"_a, "k"_a, "options"_a, "context"_a, WithoutGil());
    m.def(
        "svd",
        [](const Data& a, bool full_matrices, const Context& context) {
            return as_tuple(svd(a, full_matrices, context));
        },
        "a"_a, "full_matrices"_a, "context"_a, WithoutGil());
    m.def(
        "randomized_svd",
        [](const Data& a, Index k, const RandomizedOptions& options, const Context& context) {
            return as_tuple(randomized_svd(a, k, options, context));
        },
        "a"_a, "k"_a, "options"_a, "context"_a, WithoutGil());
}

}  // namespace lowdim::python
