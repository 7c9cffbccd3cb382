// The parts of UMAP's layout, against their definitions.
#include <lowdim/detail/layout/umap_descent.hpp>

#include "check.hpp"

using namespace lowdim;
using namespace lowdim::detail;

namespace {

/// A ring with chords, in which every seventh vertex has no edge.
Rows ring(Index n) {
    Rows w = Rows::Zero(n, n);
    Random random;
    for (Index i = 0; i < n; ++i)
        for (const Index j : {(i + 1) % n, (i + 2) % n, (3 * i + 5) % n})
            if (i != j && i % 7 != 0 && j % 7 != 0) w(i, j) = w(j, i) = random.uniform();
    return w;
}

void test_rough_power() {
    for (const float p : {0.5f, 0.9f, 1.9f})
        for (float x = 1e-6f; x < 1e6f; x *= 1.07f)
            CHECK(std::abs(rough_power(Floats(x), p).first() / std::pow(x, p) - 1) < 2e-3f);
    CHECK(rough_power(Floats(1e10f), 100.0f).first() == 0x1p60f);
    CHECK(rough_power(Floats(1e-10f), 100.0f).first() == 0x1p-60f);
}

/// The points are far enough apart for the softening not to show.
void test_forces_are_the_gradient(Index dims) {
    constexpr Index n = 48;
    const UmapForces shape{dims, 0.8f, 3};
    const Rows w = ring(n);
    Rows y = Random(dims).matrix(n, dims);
    y.col(0) += 4 * Vector::LinSpaced(n, 0, n - 1);
    const auto loss = [&](Index i, const Eigen::RowVectorXd& point) {
        double sum = 0;
        for (Index j = 0; j < n; ++j) {
            const double q = 1 / (1 + std::pow((point - y.row(j)).squaredNorm(), shape.b));
            if (j != i) sum -= w(i, j) * std::log(q) + shape.repulsion * std::log(1 - q) / n;
        }
        return sum;
    };
    Matrix<float> map = Matrix<float>::Zero(n, shape.stride());
    map.leftCols(dims) = y.cast<float>();
    const std::vector<Id> order = identity_order(n);
    const Slices edges = sliced(*Data(w.sparseView()).sparse(), order, order, serial());
    Matrix<float> forces = map;
    with_lane_forces(shape, [&](auto lanes) {
        for (Index s = 0; s < edges.rows(); ++s) {
            lanes.gather(map, &order[s * Floats::size], lanes.y);
            lanes.repel(map.leftCols(dims), 1.0f);
            lanes.attract(map, edges, s);
            lanes.y = lanes.force;
            lanes.store(forces, s * Floats::size);
        }
    });
    for (Index i = 0; i < n; ++i)
        for (Index c = 0; c < dims; ++c) {
            const Eigen::RowVectorXd step = 1e-5 * Eigen::RowVectorXd::Unit(dims, c);
            const double slope = (loss(i, y.row(i) + step) - loss(i, y.row(i) - step)) / 2e-5;
            CHECK(std::abs(forces(i, c) + slope / (2 * shape.b)) < (i % 7 ? 1e-3 : 5e-5));
        }
}

void test_coarsening() {
    const Rows w = ring(700);
    const Data graph(w.sparseView());
    CHECK(coarsened(graph, 700, 0, serial()).size() == 1);
    CHECK(coarsened(graph, 699, 0, serial()).size() == 2);
    // It stops once the 100 single vertices are most of a level.
    const std::vector<GraphLevel> levels = coarsened(graph, 1, 0, serial());
    CHECK(levels.back().graph.rows() > 100 && levels.back().graph.rows() < 150);
    for (std::size_t l = 0; l + 1 < levels.size(); ++l) {
        const Groups& groups = *levels[l].groups;
        Rows member = Rows::Zero(levels[l].graph.rows(), groups.count());
        for (Index g = 0; g < groups.count(); ++g)
            for (const Id v : groups[g]) member(v, g) = 1;
        const Eigen::SparseMatrix<double> p = member.sparseView();
        Rows expected = p.transpose() * (levels[l].graph.dense() * p);
        expected.diagonal().setZero();
        CHECK(levels[l + 1].graph.dense().isApprox(expected));
        CHECK(levels[l + 1].sizes == p.transpose() * levels[l].sizes);
        CHECK(levels[l + 1].sizes.sum() == 700);
    }
}

void test_repeller_counts() {
    CHECK(repeller_count(10, 10) == 12);
    CHECK(repeller_count(1024, 1024) == 128);
    CHECK(repeller_count(1'000'000, 1'000'000) == 32);
    CHECK(repeller_count(250'000, 1'000'000) == 64);
    CHECK(repeller_count(1000, 1'000'000) == 512);
}

}  // namespace

void test_umap() {
    test_rough_power();
    for (const Index dims : {1, 2, 3, 4, 5, 6, 9}) test_forces_are_the_gradient(dims);
    test_coarsening();
    test_repeller_counts();
}
