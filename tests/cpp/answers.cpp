// Prints each method's answers, for compare_answers.py to hold against another target's.
#include <lowdim/detail/support/random.hpp>
#include <lowdim/lowdim.hpp>

#include "check.hpp"
#include "samples.hpp"

using namespace lowdim;
using detail::message;
using detail::Random;

namespace {

/// The relative differences that rounding explains: in double, in an iterative solver's answer, and
/// in float.
constexpr double direct = 1e-11;
constexpr double iterated = 1e-7;
constexpr double single = 1e-4;

/// A few random sums of the entries, which differ by about as much as the entries do.
void print(const std::string& name, double tolerance, const Data& answer) {
    const Rows values = answer.dense();
    CHECK(values.size() > 0 && values.allFinite());
    std::cout << "answer: " << name << ": " << tolerance;
    constexpr int sums = 5;
    for (int seed = 0; seed < sums; ++seed)
        std::cout << ' '
                  << Random(seed).matrix(values.rows(), values.cols()).cwiseProduct(values).sum();
    std::cout << '\n';
}

void print(const std::string& name, double tolerance, double score) {
    print(name, tolerance, Vector::Constant(1, score));
}

template <class Model, class Input>
void print_map(const std::string& name, double tolerance, const Model& model, const Input& x) {
    print(name, tolerance, model.embedding);
    print(name + " of new rows", tolerance, model.transform(1.01 * x.topRows(20)));
}

/// Wide enough for whole register blocks and ragged edges, with a falling spectrum.
Rows wide_rows(Index n, Index cols) {
    return Random(7).matrix(n, cols) *
           Vector::LinSpaced(cols, 1, double(cols)).cwiseInverse().asDiagonal();
}

Eigen::SparseMatrix<double> thinned(const Rows& x) {
    return Rows(x.cwiseProduct(
                    (Random(8).matrix(x.rows(), x.cols()).array() > 0.5).cast<double>().matrix()))
        .sparseView();
}

void print_solvers() {
    const Rows x = wide_rows(170, 150);
    const Rows gram = kernel_matrix(x, {KernelKind::rbf, 0.5});
    print("eigenvalues", direct, eigh(gram).values);
    print("leading eigenvectors", iterated, eigh(gram, 5).vectors);
    print("singular values", direct, svd(x).values);
    print("singular vectors", iterated, svd(x).v.leftCols(20));
    print("randomized_svd", iterated, randomized_svd(x, 5).u);
    print("eig", iterated, eig(x.topLeftCorner(30, 30)).values.real());
}

void print_pairs() {
    const Rows x = wide_rows(70, 37);
    const Rows counts = (40 * x).array().round().max(0.0);
    for (int kind = 0; kind <= int(MetricKind::yule); ++kind) {
        Metric metric{MetricKind(kind), 3};
        const Vector variances = Vector::LinSpaced(x.cols(), 1, 2);
        if (metric.kind == MetricKind::seuclidean) metric.scales = variances.transpose();
        if (metric.kind == MetricKind::mahalanobis)
            metric.scales = Rows(Rows(variances.asDiagonal()).array() + 0.1);
        if (metric.kind == MetricKind::precomputed || metric.kind == MetricKind::custom) continue;
        const Rows rows = metric.kind == MetricKind::haversine    ? Rows(x.leftCols(2))
                          : metric.kind >= MetricKind::braycurtis ? counts
                                                                  : x;
        print(message("metric ", kind), direct, distance_matrix(rows, metric));
    }
    for (int kind = 0; kind <= int(KernelKind::cosine); ++kind)
        print(message("kernel ", kind), direct, kernel_matrix(x, {KernelKind(kind), 0.5}));
    // Whole distances tie, and lie on a radius.
    const Rows lattice = (6 * Random().matrix(300, 2)).array().round();
    print("tied neighbours", direct, knn(lattice, 9).indices);
    print("radius", direct, SparseView(radius_neighbors(lattice, 5)));
}

void print_graphs() {
    const Rows x = wide_rows(300, 37);
    print("neighbours by tree", direct, knn(sheet(300, 3), 9).indices);
    print("neighbours by tiles", direct, knn(x, 9).indices);
    print("sparse neighbours", direct, knn(thinned(x), 9, {MetricKind::cosine}).distances);
    const Sparse graph = neighbor_graph(sheet(141, 3), {.k = 8});
    for (const PathMethod method :
         {PathMethod::automatic, PathMethod::floyd_warshall, PathMethod::dijkstra})
        print(message("paths ", int(method)), direct, shortest_paths(graph, {.method = method}));
}

void print_projections() {
    const Rows x = wide_rows(400, 90);
    const Rows flat = wide_rows(70, 150);
    const Matrix<float> floats = x.cast<float>();
    const Eigen::SparseMatrix<double> sparse = thinned(x);
    print_map("pca", direct, pca(x, {.n_components = 7, .whiten = true}), x);
    print_map("pca of floats", single, pca(floats, {.n_components = 7}), floats.cast<double>());
    print_map("pca of few rows", direct, pca(flat, {.n_components = 7}), flat);
    print_map("pca of sparse rows", iterated,
              pca(sparse, {.n_components = 3, .solver = PcaSolver::krylov}), x);
    print_map("truncated_svd", iterated, truncated_svd(sparse, {.n_components = 3}), x);
    const Summary half = with_rows({.n_components = 3}, x.topRows(200));
    print("streamed pca", direct,
          pca_from_summary(with_rows(half, x.bottomRows(200)), {3}).components);
}

void print_manifolds() {
    const Rows x = sheet(263, 11);
    const Kernel rbf{KernelKind::rbf, 0.5};
    print_map("kernel_pca", iterated, kernel_pca(x, {.n_components = 3, .kernel = rbf}), x);
    print_map("kernel_pca by landmarks", iterated,
              kernel_pca(x, {.n_components = 3, .kernel = rbf, .landmarks = {19}}), x);
    print_map("classical_mds", iterated, classical_mds(x, {.metric = {MetricKind::manhattan}}), x);
    print_map("mds", iterated, mds(x, {.smacof = {.max_iter = 9}}), x);
    print_map("ordinal mds", iterated, mds(x, {.smacof = {.ordinal = true, .max_iter = 3}}), x);
    print_map("isomap", iterated, isomap(x, {.n_neighbors = 9}), x);
    print_map("isomap by landmarks", single, isomap(x, {.n_neighbors = 9, .landmarks = {19}}), x);
    for (const LleMethod method :
         {LleMethod::standard, LleMethod::modified, LleMethod::hessian, LleMethod::ltsa})
        print_map(message("lle ", int(method)), iterated,
                  lle(x, {.n_neighbors = 12, .method = method}), x);
    print_map("spectral_embedding", iterated, spectral_embedding(x, {.n_neighbors = 9}), x);
    print_map("diffusion_map", iterated, diffusion_map(x, {.n_neighbors = 9}), x);
    print("local_pca", direct, local_pca(x, {.n_neighbors = 9}).explained_variance);
    print("local_pca in space", iterated, local_pca(x.leftCols(3)).explained_variance);
    print("trustworthiness", direct, trustworthiness(x, x.leftCols(2)));
    print("stress", direct, stress(x, x.leftCols(2)));
}

/// A descent amplifies rounding, so maps are compared at its start, and then by their quality.
constexpr double amplified = 0.05;

void print_tsne() {
    const Rows x = sheet(263, 11);
    print("tsne_affinities", single, SparseView(tsne_affinities(x, {.perplexity = {5, 20}}).joint));
    const auto first_step = [](const Rows& rows, TsneOptions options) {
        options.init = 3 * rows.leftCols(options.n_components);
        options.perplexity = 5;
        options.schedule = {.early_exaggeration = 1, .learning_rate = 1000, .max_iter = 1};
        const TsneModel model = tsne(rows, options);
        return Rows(model.embedding - options.init->dense());
    };
    for (const Index dims : {1, 2, 3})
        print(message("tsne in ", dims), single, first_step(x, {.n_components = dims}));
    print("tsne with heavy tails", single, first_step(x, {.dof = 0.7}));
    print("exact tsne", single, first_step(x, {.exact = true}));
    print("tsne on a mesh", single, first_step(sheet(4000, 3), {}));
    const TsneModel still = tsne(x, {.init = 9 * x.leftCols(2), .schedule = {.max_iter = 0}});
    print_map("tsne", single, still, x);
    print("divergence", amplified, tsne(x, {.perplexity = 10}).kl_divergence);
}

void print_umap() {
    const Rows x = sheet(263, 11);
    for (const Index dims : {2, 3, 5, 7}) {
        const UmapModel model = umap(x, {.n_components = dims, .n_epochs = 2});
        print_map(message("umap in ", dims), single, model, x);
    }
    const UmapModel model = umap(x);
    print("umap's graph", single, SparseView(model.graph));
    print("umap's recall", amplified, neighbor_recall(x, model.embedding));
}

}  // namespace

void print_answers() {
    std::cout.precision(16);
    print_solvers();
    print_pairs();
    print_graphs();
    print_projections();
    print_manifolds();
    print_tsne();
    print_umap();
}
