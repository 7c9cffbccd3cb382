// Models and indices that are kept: shared among threads, copied, edited and damaged.
#include <lowdim/detail/neighbors/index_parts.hpp>
#include <lowdim/lowdim.hpp>
#include <thread>

#include "check.hpp"
#include "samples.hpp"

using namespace lowdim;

namespace {

/// The first calls come together, so they race to build what the model keeps.
template <class Model>
void check_serving(const Model& model, const Rows& queries) {
    std::vector<Rows> places(3);
    std::vector<std::thread> threads;
    for (Rows& own : places)
        threads.emplace_back([&] { own = model.transform(queries, {.threads = 1}); });
    for (std::thread& thread : threads) thread.join();
    for (const Rows& own : places) CHECK(same(own, Model(model).transform(queries)));
    CHECK(same(model.transform(queries.topRows(1)), places[0].topRows(1), 1e-12));
}

void test_serving() {
    const Rows x = sheet(150, 11);
    const Rows queries = 1.01 * x.topRows(20);
    check_serving(pca(x), queries);
    check_serving(kernel_pca(x, {.n_components = 2}), queries);
    check_serving(kernel_pca(x, {.n_components = 2, .kernel = {KernelKind::cosine}}), queries);
    check_serving(classical_mds(x), queries);
    check_serving(isomap(x, {.n_neighbors = 9, .metric = {MetricKind::cosine}}), queries);
    check_serving(lle(x, {.n_neighbors = 9}), queries);
    check_serving(spectral_embedding(x), queries);
    check_serving(spectral_embedding(x, {.affinity = Affinity::rbf}), queries);
    check_serving(diffusion_map(x), queries);
    check_serving(umap(x, {.n_components = 6, .n_epochs = 5}), queries);
    check_serving(tsne(x, {.perplexity = 5, .schedule = {.max_iter = 9}}), queries);
}

void test_edits_after_a_transform() {
    Rows x = sheet(80, 3);
    const Rows queries = 1.01 * x.topRows(5);
    KernelPcaModel linear = kernel_pca(borrowed(x), {.n_components = 2});
    ClassicalMdsModel scaling = classical_mds(x);
    TsneModel map = tsne(x, {.perplexity = 5, .schedule = {.max_iter = 9}});
    const Rows before = linear.transform(queries);
    linear.eigenvectors *= 2;
    CHECK(same(linear.transform(queries), 2 * before, 1e-12));
    map.transform(queries);
    map.embedding *= 2;
    CHECK(same(map.transform(queries), TsneModel(map).transform(queries)));
    x *= 3;
    CHECK(same(linear.transform(3 * queries), 18 * before, 1e-12));
    const Rows scaled = scaling.transform(queries);
    scaling.index = NeighborIndex(x);
    CHECK(same(scaling.transform(3 * queries), 9 * scaled, 1e-12));

    IsomapModel damaged = isomap(x, {.n_neighbors = 9});
    damaged.transform(queries);
    damaged.graph.indices[3] = 80;
    CHECK(throws<InvalidArgument>([&] { damaged.transform(queries); }, "damaged"));
}

void test_index() {
    for (const Index cols : {3, 11}) {
        const Rows x = sheet(200, cols);
        const NeighborIndex index(Rows(x), {});
        CHECK(index.nearest(4).indices == knn(x, 4).indices);
        CHECK(index.within(x, 0.2).indices == radius_neighbors(x, x, 0.2).indices);
        // The structure is there already, so a copy of the index is not asked to make it.
        const NeighborIndex copy = index;
        const detail::Cache& kept = cols == 3 ? copy.parts().tree : copy.parts().blocks;
        kept.get(0, [] {
            CHECK(false);
            return 0;
        });
    }
}

void test_warnings_and_pre_images() {
    Rows apart = sheet(60, 3);
    apart.bottomRows(30).array() += 100;
    std::string heard;
    const Context listening{.warning = [&](std::string_view sentence) { heard = sentence; }};
    CHECK(isomap(apart, {.n_neighbors = 9}, listening).graph_components == 2 &&
          heard.find("is 2") != std::string::npos);
    CHECK(lle(apart, {.n_neighbors = 9}, listening).islands == 2 &&
          heard.find("has 2") != std::string::npos);

    const Rows x = sheet(60, 3);
    const KernelPcaModel model = kernel_pca(x, {.n_components = 9,
                                                .kernel = {KernelKind::rbf},
                                                .fit_inverse_transform = true,
                                                .alpha = 1e-6});
    CHECK(same(model.inverse_transform(model.embedding), x, 1e-2));
    CHECK(throws<InvalidArgument>([&] { kernel_pca(x).inverse_transform(x); },
                                  "fit_inverse_transform"));
}

}  // namespace

void test_models() {
    test_serving();
    test_edits_after_a_transform();
    test_index();
    test_warnings_and_pre_images();
}
