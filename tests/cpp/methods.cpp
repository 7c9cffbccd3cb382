// The C++ interface, and a walk through every route for the sanitizers to watch.
#include <lowdim/detail/support/random.hpp>
#include <lowdim/lowdim.hpp>
#include <thread>

#include "check.hpp"
#include "samples.hpp"

using namespace lowdim;
using detail::Random;

namespace {

void test_input_forms() {
    const Rows x = sheet(61, 5);
    const Rows expected = pca(x, {.n_components = 2}).embedding;
    const Eigen::MatrixXd by_column = x;
    const Eigen::MatrixXf floats = x.cast<float>();
    CHECK(same(pca(by_column, {.n_components = 2}).embedding, expected));
    CHECK(same(pca(Eigen::Map<const Rows>(x.data(), 61, 5), {.n_components = 2}).embedding,
               expected));
    CHECK(same(pca(2 * x, {.n_components = 2}).embedding, 2 * expected));
    CHECK(same(pca(x.sparseView(), {.n_components = 2}).embedding, expected, 1e-12));
    const Eigen::MatrixXf single = pca(floats, {.n_components = 2}).transform(floats);
    CHECK(same(single.cast<double>(), expected, 1e-6));
    const Rows positive = x.array() + 2;
    const Rows logs = positive.array().log();
    CHECK(same(pca(positive.array().log()).embedding, pca(logs).embedding));
    CHECK(same(pca(positive.array()).transform(positive.array() + 0), pca(positive).embedding));
    static_assert(std::is_same_v<decltype(lle(floats.array().abs()).embedding), Matrix<float>>);
    // A result outlives its input.
    CHECK(same(isomap(Rows(x), {.n_neighbors = 9}).transform(x),
               isomap(x, {.n_neighbors = 9}).embedding, 1e-10));
}

/// The same bits on one and three threads, a transform that nearly gives back the fit, and a stop
/// at any point that the callback picks.
void check_route(const char* name, const std::function<std::pair<Rows, Rows>(const Context&)>& run,
                 double tolerance) {
    Index polls = 0;
    const auto [fitted, placed] =
        run({.threads = 1, .progress = [&](const Progress&) { return ++polls; }});
    check(same(placed, fitted.topRows(placed.rows()), tolerance), name, __FILE__, __LINE__);
    const auto on_the_calling_thread = [caller = std::this_thread::get_id()](const Progress&) {
        return std::this_thread::get_id() == caller;
    };
    check(same(run({3, on_the_calling_thread}).first, fitted), name, __FILE__, __LINE__);
    for (const int threads : {1, 3}) {
        Index left = threads == 1 ? polls / 3 : 3;
        const Context impatient{threads, [&](const Progress&) { return --left > 0; }};
        check(throws<Cancelled>([&] { run(impatient); }), name, __FILE__, __LINE__);
    }
}

#define CHECK_ROUTE(tolerance, method, x, ...)                                            \
    check_route(                                                                          \
        #method " " #__VA_ARGS__,                                                         \
        [&](const Context& context) {                                                     \
            const auto result = method(x, __VA_ARGS__, context);                          \
            return std::pair(result.embedding, result.transform(x.topRows(70), context)); \
        },                                                                                \
        tolerance)

void test_routes() {
    const Rows x = sheet(263, 11);
    const Rows few = sheet(141, 3);
    const Rows wide = Random().matrix(71, 150);
    Rows deficient = wide.transpose();
    deficient.col(3) = deficient.col(4);
    deficient.col(5).setOnes();
    const Metric manhattan{MetricKind::manhattan};
    const Kernel rbf{KernelKind::rbf};
    CHECK_ROUTE(0, pca, deficient, {});
    CHECK_ROUTE(0, pca, wide, {.variance_fraction = 0.9, .whiten = true});
    CHECK_ROUTE(0, pca, x, {.mle = true, .solver = PcaSolver::full});
    CHECK_ROUTE(0, pca, wide, {.n_components = 3, .solver = PcaSolver::krylov});
    CHECK_ROUTE(0, pca, wide, {.n_components = 3, .solver = PcaSolver::randomized});
    CHECK_ROUTE(1e-9, kernel_pca, x, {.n_components = 2});
    CHECK_ROUTE(
        1e-9, kernel_pca, x,
        {.n_components = 2, .kernel = rbf, .eigen = {EigenSolver::krylov}, .max_memory = 2e5});
    CHECK_ROUTE(1e-9, kernel_pca, few, {.n_components = 3, .kernel = {KernelKind::sigmoid}});
    CHECK_ROUTE(1e-9, classical_mds, few, {.metric = {MetricKind::minkowski, 3}});
    CHECK_ROUTE(0, mds, few, {.n_components = 3, .metric = manhattan, .smacof = {.max_iter = 5}});
    const Rows weights = distance_matrix(few).array().floor() + 0.1;
    CHECK_ROUTE(
        0, mds, few,
        {.smacof = {.ordinal = true, .ties = Ties::primary, .max_iter = 3}, .weights = weights});
    CHECK_ROUTE(1e-9, isomap, x, {.n_neighbors = 2});
    CHECK_ROUTE(1e-9, isomap, few, {.radius = 0.5, .path_method = PathMethod::floyd_warshall});
    CHECK_ROUTE(1e-9, isomap, few, {.metric = manhattan, .path_method = PathMethod::dijkstra});
    CHECK_ROUTE(1e-6, isomap, x, {.landmarks = {19}});
    CHECK_ROUTE(1e-9, kernel_pca, x, {.kernel = rbf, .landmarks = {19}});
    CHECK_ROUTE(0, mds, few, {.landmarks = {19}});
    CHECK_ROUTE(0.1, lle, x, {.n_neighbors = 9});
    CHECK_ROUTE(
        0.1, lle, few,
        {.n_neighbors = 9, .method = LleMethod::modified, .solver = NullSpaceSolver::polynomial});
    CHECK_ROUTE(0.1, lle, few,
                {.n_neighbors = 9, .method = LleMethod::ltsa, .solver = NullSpaceSolver::dense});
    CHECK_ROUTE(1e-12, truncated_svd, x, {.n_components = 2});
    CHECK_ROUTE(0, spectral_embedding, x, {.n_neighbors = 9});
    CHECK_ROUTE(0, spectral_embedding, few, {.affinity = Affinity::rbf});
    CHECK_ROUTE(0, diffusion_map, x, {.n_neighbors = 9});
    CHECK_ROUTE(0, umap, few, {.n_neighbors = 6, .n_epochs = 10});
    CHECK_ROUTE(0, tsne, x, {.perplexity = 5, .schedule = {.max_iter = 30}});
    CHECK_ROUTE(0, tsne, few, {.n_components = 4, .exact = true, .schedule = {.max_iter = 3}});
}

void test_analysis() {
    const Rows x = sheet(263, 11);
    const Rows space = x.leftCols(3);
    CHECK((local_pca(x, {.n_neighbors = 9}).dimension.array() <= 2).all());
    CHECK(local_pca(space, {.cell = 4 * Rows::Identity(3, 3)}).dimension.maxCoeff() == 2);
    CHECK(trustworthiness(x, space) > 0.99 && stress(x, space) < 0.01);
    for (const SummaryForm form :
         {SummaryForm::scatter, SummaryForm::factor, SummaryForm::low_rank}) {
        const Summary first = with_rows({form, 5}, x.topRows(4));
        const Summary rest = with_rows({form, 5}, x.bottomRows(259));
        CHECK(same(pca_from_summary(merged(first, rest), {2}).components, pca(x, {2}).components,
                   1e-6));
    }
}

void test_options() {
    static_assert(!std::is_convertible_v<double, decltype(PcaOptions::n_components)>);
    static_assert(!std::is_convertible_v<double, decltype(KernelPcaOptions::n_components)>);
    static_assert(!std::is_convertible_v<float, decltype(LandmarkOptions::count)>);
    const Rows x = sheet(40, 3);
    CHECK(pca(x, {.n_components = std::optional<int>(2)}).embedding.cols() == 2);

    // Options own their matrices: these are gone, or changed, before the fit.
    Rows start = x.leftCols(2);
    const MdsOptions scaling{.weights = Rows(Rows::Ones(40, 40)), .init = start};
    const TsneOptions mapping{
        .perplexity = 5, .init = Rows(x).leftCols(2), .schedule = {.max_iter = 0}};
    start.setZero();
    CHECK(same(mds(x, scaling).embedding, mds(x, {.init = x.leftCols(2)}).embedding, 1e-6));
    CHECK(same(tsne(x, mapping).embedding, x.leftCols(2), 1e-6));

    // A callback's state runs on through the phases of a call.
    Index polls = 0;
    Index counted = 0;
    const auto counter = [&, own = Index(0)](const Progress&) mutable {
        ++polls;
        counted = ++own;
        return true;
    };
    isomap(x, {}, {.progress = counter});
    CHECK(polls > 10 && counted == polls);
}

void test_mixed_summaries() {
    Rows x = Random(2).matrix(900, 130);
    x.col(0) *= 5;
    x.col(1).tail(300) *= 1e10;
    const Summary empty{.n_components = 2};
    const Summary calm = with_rows(empty, x.topRows(600));
    const Summary steep = with_rows(empty, x.bottomRows(300));
    CHECK(calm.form == SummaryForm::scatter && steep.form == SummaryForm::factor);
    const double expected = pca(x, {2}).explained_variance[1];
    for (const Summary& both : {merged(calm, steep), merged(steep, calm)})
        CHECK(std::abs(pca_from_summary(both, {2}).explained_variance[1] / expected - 1) < 1e-9);
}

void test_errors() {
    const Rows x = sheet(30, 3);
    Rows holed = x;
    holed(4, 1) = std::nan("");
    CHECK(throws<InvalidArgument>([&] { lle(holed); }, "NaN in row 4, column 1"));
    CHECK(throws<InvalidArgument>([&] { mds(Rows()); }, "empty"));
    CHECK(throws<InvalidArgument>([&] { pca(x, {.n_components = -1}); }, "n_components"));
    CHECK(throws<InvalidArgument>([&] { pca(x).transform(x.leftCols(2)); }, "2 features"));
    CHECK(throws<InvalidArgument>([&] { kernel_pca(x, {.kernel = {KernelKind::rbf, -1}}); },
                                  "gamma"));
    CHECK(throws<InvalidArgument>([&] { classical_mds(x, {.metric = {MetricKind::custom}}); },
                                  "function"));
    CHECK(throws<InvalidArgument>([&] { isomap(x, {.n_neighbors = 0}); }, "n_neighbors"));
    CHECK(throws<InvalidArgument>([&] { isomap(x, {.n_components = -3}); }, "n_components"));
    CHECK(throws<InvalidArgument>([&] { tsne(x, {.perplexity = 5, .angle = 2}); }, "angle"));
}

}  // namespace

int main() {
    test_vectors();
    test_system();
    test_parts();
    test_solvers();
    test_models();
    test_tsne();
    test_umap();
    test_approximate_search();
    test_input_forms();
    test_routes();
    test_analysis();
    test_options();
    test_mixed_summaries();
    test_errors();
    print_answers();
    return failures > 0;
}
