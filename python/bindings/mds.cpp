#include "lowdim/detail/methods/classical_mds.hpp"
#include "spectrum.hpp"

namespace lowdim::python {

static void bind_classical_mds_options(py::module_& m) {
    using Self = ClassicalMdsOptions;
    bind_record<Self>(m, "ClassicalMdsOptions",
                      {LOWDIM_FIELD(n_components), LOWDIM_FIELD(metric), LOWDIM_FIELD(landmarks)});
}

static void bind_classical_mds_model(py::module_& m) {
    using Self = ClassicalMdsModel;
    auto cls = bind_record<Self>(m, "ClassicalMdsModel",
                                 with_spectral_fields<Self>({LOWDIM_FIELD(index)}));
    bind_method<Self, ClassicalMdsOptions>(m, cls, "classical_mds", classical_mds);
    m.def(
        "classical_mds_basis",
        [](const Data& landmarks, const ClassicalMdsOptions& options, const Context& context) {
            return made_from(options,
                             [&] { return classical_mds_basis(landmarks, options, context); });
        },
        "landmarks"_a, "options"_a, "context"_a);
    cls.def(
        "from_features",
        [](const Self& basis, const Summary& features, const ClassicalMdsOptions& options,
           const Context& context) {
            return made_from(basis, [&] {
                return classical_mds_from_features(basis, features, options, context);
            });
        },
        "features"_a, "options"_a, "context"_a);
}

static void bind_smacof_options(py::module_& m) {
    using Self = SmacofOptions;
    bind_record<Self>(m, "SmacofOptions",
                      {LOWDIM_FIELD(ordinal), LOWDIM_FIELD(ties), LOWDIM_FIELD(max_iter),
                       LOWDIM_FIELD(eps), LOWDIM_FIELD(on_step)});
}

static void bind_mds_options(py::module_& m) {
    using Self = MdsOptions;
    bind_record<Self>(m, "MdsOptions",
                      {LOWDIM_FIELD(n_components), LOWDIM_FIELD(metric), LOWDIM_FIELD(smacof),
                       LOWDIM_FIELD(weights), LOWDIM_FIELD(init), LOWDIM_FIELD(random_starts),
                       LOWDIM_FIELD(seed), LOWDIM_FIELD(landmarks), LOWDIM_FIELD(also_classical)});
}

static void bind_monotone_map(py::module_& m) {
    using Self = MonotoneMap;
    bind_record<Self>(m, "MonotoneMap",
                      {field<Self, &Self::from>("knots"), field<Self, &Self::to>("values")});
}

static void bind_mds_model(py::module_& m) {
    using Self = MdsModel;
    auto cls = bind_record<Self>(
        m, "MdsModel",
        {LOWDIM_FIELD(embedding), LOWDIM_FIELD(stress), LOWDIM_FIELD(normalized_stress),
         LOWDIM_FIELD(iterations), LOWDIM_FIELD(converged), LOWDIM_FIELD(disparities),
         LOWDIM_FIELD(landmarks), LOWDIM_FIELD(index)});
    bind_method<Self, MdsOptions>(m, cls, "mds", mds);
}

void bind_mds(py::module_& m) {
    choices<Ties> = {{"primary", Ties::primary}, {"secondary", Ties::secondary}};
    bind_classical_mds_options(m);
    bind_classical_mds_model(m);
    bind_smacof_options(m);
    bind_mds_options(m);
    bind_monotone_map(m);
    bind_mds_model(m);
    m.def(
        "dissimilarity_matrix",
        [](const NeighborIndex& index, const Context& context) {
            return in_precision(index.rows().rounding() == rounding_of<float>, [&]<class T>(T) {
                index.check(context);
                const Context phase = context.phase("distances");
                return to_matrix<T>(
                    dissimilarities(index.rows(), index.metric(), Gaps::missing, phase), true,
                    phase);
            });
        },
        "index"_a, "context"_a);
}

}  // namespace lowdim::python
