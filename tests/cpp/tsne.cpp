// t-SNE's repulsion against its definition, and its stages through the C++ interface.
#include <lowdim/detail/layout/repulsion.hpp>
#include <lowdim/detail/layout/tsne_plan.hpp>

#include "check.hpp"
#include "samples.hpp"

using namespace lowdim;
using namespace lowdim::detail;

namespace {

/// Whether the `forces` and `z` are those of all the pairs.
bool agrees(const Points& y, const Points& forces, double z, double tolerance) {
    const Rows at = y.cast<double>();
    const MapKernel kernel = MapKernel::of(y.cols());
    Rows push(y.rows(), y.cols());
    double total = -double(y.rows());
    for (Index i = 0; i < y.rows(); ++i) {
        const Rows gaps = (-at).rowwise() + at.row(i);
        const Vector w = (1 + gaps.rowwise().squaredNorm().array() / kernel.scale).inverse();
        const Vector q = w.array().pow(kernel.power);
        push.row(i) = q.cwiseProduct(w).transpose().lazyProduct(gaps);
        total += q.sum();
    }
    return same(forces.cast<double>(), push, tolerance) && std::abs(z / total - 1) < tolerance;
}

template <int Dims>
void test_tree() {
    Random random(Dims);
    for (const auto& [angle, tolerance] : {std::pair(0.0, 1e-5), {0.2, 0.005}, {0.5, 0.04}}) {
        MapRepulsion<Dims> repulsion(301, MapKernel::of(Dims), angle);
        // The later maps share nothing with the first, and are too small to have it rebuilt, so
        // the refitted tree is as loose as can be. The last one is not.
        for (const double size : {30.0, 1.0, 1e-3, 30.0}) {
            Points y = (size * random.matrix(301, Dims)).cast<float>();
            y.bottomRows(40).rowwise() = y.row(0).eval();
            repulsion.update(y, false, {});
            CHECK(agrees(y, repulsion.forces(), repulsion.z(), tolerance));
        }
    }
}

void test_mesh() {
    Random random;
    ForceMesh mesh({});
    Points forces(301, 2);
    for (const auto& [height, width] :
         {std::pair(5.0, 5.0), {1e-4, 1e-4}, {0.0, 30.0}, {9.0, 0.1}}) {
        const Eigen::Vector2d sides(height, width);
        const Points y = (random.matrix(301, 2) * sides.asDiagonal()).cast<float>();
        const double z = mesh.repel(y, *MeshFrame::around(y, {}, {}), forces, {});
        CHECK(agrees(y, forces, z, 0.04));
        // What pushes one point pushes another back.
        CHECK(forces.colwise().sum().norm() < 1e-5 * forces.cwiseAbs().sum());
    }
}

void test_rates_of_huge_maps() {
    const TsneSchedule schedule;
    const auto rate_per_row = [&](Index rows) {
        return TsnePlan(schedule, rows, 0, 1).at(500).rate / double(rows);
    };
    CHECK(rate_per_row(10'000) == 0.5 && rate_per_row(250'000) == 0.5);
    CHECK(rate_per_row(260'000) > 0.5 && rate_per_row(990'000) < 1);
    CHECK(rate_per_row(1'000'000) == 1 && rate_per_row(9'000'000) == 1);
}

void test_stages() {
    const Rows x = sheet(130, 3);
    TsneOptions options{.perplexity = {4, 125}, .approximate_neighbors = true, .dof = 0.7};
    options.spectral_init = true;
    options.schedule.max_iter = 60;
    const TsneModel whole = tsne(x, options);

    TsneOptions given = options;
    const TsneAffinities affinities = tsne_affinities(x, options);
    given.affinities = SparseView(affinities.joint);
    CHECK(same(tsne({}, given).embedding, whole.embedding));
    CHECK(throws<InvalidArgument>([&] { tsne({}, given).transform(x); }, "affinities alone"));

    TsneOptions pausing = options;
    pausing.keep_affinities = true;
    pausing.schedule.callback = [](const TsneStep&) { return false; };
    const TsneModel paused = tsne(x, pausing);
    CHECK(paused.stop == TsneStop::callback && paused.iterations == 50);
    const TsneModel resumed = paused.continued(x, options);
    CHECK(same(resumed.embedding, whole.embedding) && resumed.mean_sigma == whole.mean_sigma);
    CHECK(resumed.continued(x, options).iterations == 120);

    const Matrix<float> floats = x.cast<float>();
    static_assert(std::is_same_v<decltype(whole.continued(floats, options)), InFloat<TsneModel>>);

    options.random_init = true;
    CHECK(throws<InvalidArgument>([&] { tsne(x, options); }, "both random and spectral"));
}

}  // namespace

void test_tsne() {
    test_tree<1>();
    test_tree<2>();
    test_tree<3>();
    test_mesh();
    test_rates_of_huge_maps();
    test_stages();
}
