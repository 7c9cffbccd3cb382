// The parts of the approximate search, on rows too few for its own plan to choose it.
#include <lowdim/detail/neighbors/recall_sample.hpp>

#include "check.hpp"

using namespace lowdim;
using namespace detail;

namespace {

void test_pool_against_sorting() {
    const Rows values = Random().matrix(1, 99).cwiseAbs();
    CandidatePool pool;
    pool.reset({.k = 5, .reach = 100, .most = 11});
    for (Id v = 0; v < values.size(); ++v) {
        pool.offer(shortened(values(0, v)), v);
        pool.trim();
    }
    std::vector<Id> order = identity_order(values.size());
    std::ranges::sort(order, {}, [&](Id v) { return values(0, v); });
    for (const Id v : std::span(order).first(11)) CHECK(pool.take() == v);
    CHECK(pool.take() == -1);
}

/// Pairs on each side of the distance at which codes give way to measuring.
void test_estimates() {
    Rows x = Random().matrix(400, 30);
    for (Index i = 1; i < 200; ++i) x.row(i) = x.row(0) + std::pow(0.95, double(i)) * x.row(i);
    const RowImages images{x, {}};
    const RowSketch sketch(images, identity_order(400), {});
    const std::vector<Id> all = identity_order(400);
    Vector estimates(400);
    Probe probe;
    probe.aim_at({sketch, images}, 0);
    probe.estimate(all, estimates.data());
    CHECK(probe.blurred_count() > 100 && probe.blurred_count() < 200);
    for (Index i = 1; i < 400; ++i) {
        const double ratio = (x.row(i) - x.row(0)).squaredNorm() / estimates[i];
        CHECK(ratio > Probe::least_share() && std::abs(ratio - 1) < 0.06);
    }
}

void test_graphs(const Data& x, MetricKind kind, bool is_coded) {
    const std::vector<RowMap> maps = row_maps(x, kind, goes_by_entries(x), {});
    const RowImages images{x, maps};
    for (const Index scale : {1, 3}) {
        const SearchGraph graph =
            SearchGraphBuilder(images, identity_order(x.rows()), scale, {}).build();
        CHECK(graph.sketch.is_coded() == is_coded);
        const RecallSample sample({graph.sketch, images}, 9, {});
        for (const Seeker seeker : {Seeker::vertex, Seeker::query})
            CHECK(sample.try_search(graph, images, seeker, shortest_list, {}).recall > 0.98);
    }
}

/// Each row has a run of columns, which moves along with it.
Data runs(Index rows, Index cols, Index used) {
    Sparse x{cols};
    Random random;
    for (Index i = 0; i < rows; ++i) {
        for (Index j = 0; j < used; ++j) x.add(i / 4 + j, 1 + random.uniform() / 9);
        x.end_row();
    }
    return Data::owning(std::move(x));
}

}  // namespace

void test_approximate_search() {
    test_pool_against_sorting();
    test_estimates();
    const Rows x = Random().matrix(400, 3) * Random(1).matrix(3, 70);
    test_graphs(x, MetricKind::euclidean, true);
    // On each side of the density below which the entries are read in place.
    test_graphs(runs(400, 320, 20), MetricKind::cosine, true);
    test_graphs(runs(400, 320, 19), MetricKind::correlation, false);
}
