// Runs every method on half a cylinder, and prints where each places the first row and a new one.
#include <iostream>
#include <lowdim/lowdim.hpp>

template <class Result>
void print(const char* name, const Result& result, const Eigen::MatrixXd& new_rows) {
    std::cout << name << ' ' << result.embedding.row(0) << ' ' << result.transform(new_rows)
              << '\n';
}

int main() {
    Eigen::MatrixXd points(301, 3);
    for (int i = 0; i < points.rows(); ++i) {
        const double angle = 3 * std::fmod(0.7548776662 * i + std::sin(i) / 9 + 1, 1.0);
        points.row(i) << std::cos(angle), std::sin(angle), 1.5 * std::fmod(0.5698402910 * i, 1.0);
    }
    const Eigen::MatrixXd X = points.topRows(300);
    const Eigen::MatrixXd new_rows = points.bottomRows(1);
    std::cout.precision(15);

    auto pca = lowdim::pca(X, {.n_components = 2});
    auto kpca = lowdim::kernel_pca(X, {.n_components = 2, .kernel = {lowdim::KernelKind::rbf}});
    auto classical = lowdim::classical_mds(X, {.metric = {lowdim::MetricKind::manhattan}});
    auto mds = lowdim::mds(X);
    auto lle = lowdim::lle(X, {.n_neighbors = 10});
    auto svd = lowdim::truncated_svd(X, {.n_components = 2});
    auto spectral = lowdim::spectral_embedding(X, {.n_neighbors = 10});
    auto diffusion = lowdim::diffusion_map(X, {.alpha = 1, .t = 2});
    auto tsne = lowdim::tsne(X, {.perplexity = 20});
    auto umap = lowdim::umap(X, {.n_neighbors = 15, .min_dist = 0.2});

    int polls = 0;
    auto on_progress = [&](const lowdim::Progress& progress) {
        polls += progress.phase == "geodesics";
        return true;  // false would cancel the call
    };
    lowdim::Context context{.threads = 2, .progress = on_progress};
    auto map = lowdim::isomap(X, {.n_components = 2, .n_neighbors = 10}, context);
    Eigen::MatrixXd placed = map.transform(new_rows);

    print("pca", pca, new_rows);
    print("kernel_pca", kpca, new_rows);
    print("classical_mds", classical, new_rows);
    print("mds", mds, new_rows);
    print("lle", lle, new_rows);
    print("truncated_svd", svd, new_rows);
    print("spectral", spectral, new_rows);
    print("diffusion", diffusion, new_rows);
    print("umap", umap, new_rows);
    std::cout << "isomap " << map.embedding.row(0) << ' ' << placed << '\n';
    std::cout << "tsne " << tsne.kl_divergence << "\npolls " << polls << '\n';
}
