// Times the core's kernels with no Python, beside the machine's measured limits.
//   kernels [--quick] [NAME ...]      for example: perf record ./kernels knn
#include <chrono>
#include <cstdio>
#include <lowdim/detail/dense/eigh.hpp>
#include <lowdim/detail/graph/shortest_paths.hpp>
#include <lowdim/detail/layout/tsne_barnes_hut.hpp>
#include <lowdim/detail/pairwise/kernels.hpp>
#include <lowdim/detail/spectral/centred_kernel.hpp>
#include <lowdim/tsne.hpp>
#include <set>

using namespace lowdim;
using namespace lowdim::detail;

namespace {

const Context context;

/// The best of three runs.
template <class Work>
double seconds(Work&& work) {
    double best = infinity;
    for (int run = 0; run < 3; ++run) {
        const auto start = std::chrono::steady_clock::now();
        work();
        best = std::min(
            best, std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
    }
    return best;
}

/// Operations per second in independent multiply-adds that never leave the registers.
template <class T>
double arithmetic_limit(Index steps) {
    constexpr int chains = 12;
    const Index tasks = 8 * context.thread_count();
    volatile double sink = 0.999;
    const double time = seconds([&] {
        sink = 0.999 + 1e-30 * parallel_sum(context, tasks, 1, [&](Range) {
                           Vec<T> sums[chains];
                           Vec<T> factor = T(sink);
                           for (int c = 0; c < chains; ++c) sums[c] = T(c);
                           for (Index step = 0; step < steps; ++step) {
                               LOWDIM_UNROLL for (int c = 0; c < chains; ++c) sums[c] =
                                   fma(sums[c], factor, factor);
                           }
                           for (int c = 1; c < chains; ++c) sums[0] += sums[c];
                           return double(sums[0].sum());
                       });
    });
    return 2.0 * chains * Vec<T>::size * double(steps * tasks) / time;
}

/// Bytes per second in reading an array far larger than the caches.
double memory_limit(Index size) {
    auto values = uninitialized<Columns>(size, 1);
    values.setOnes();
    volatile double sink = 0;
    const auto sum = [&](Range r) { return values.middleRows(r.begin, r.size()).sum(); };
    return 8 * double(size) /
           seconds([&] { sink = sink + parallel_sum(context, size, 1 << 18, sum); });
}

struct Limit {
    double rate;
    const char* unit;
};

void report(const char* name, const std::string& size, double time, double amount, Limit limit) {
    std::printf("%-16s%-26s%9.4f s%9.1f %-9s%4.0f%% of the limit\n", name, size.c_str(), time,
                amount / time / 1e9, limit.unit, 100 * amount / time / limit.rate);
}

}  // namespace

int main(int argc, char** argv) {
    std::set<std::string> chosen(argv + 1, argv + argc);
    const Index shrink = chosen.erase("--quick") ? 10 : 1;
    const Index side = 2000 / shrink;
    const Index n = 10'000 / shrink;
    const Index d = 50;
    const Limit doubles{arithmetic_limit<double>(2'000'000 / shrink), "GFLOP/s"};
    const Limit floats{arithmetic_limit<float>(2'000'000 / shrink), "GFLOP/s"};
    const Limit memory{memory_limit(60'000'000 / shrink), "GB/s"};
    std::printf("%d threads: %.0f GFLOP/s in double, %.0f in float, %.1f GB/s from memory\n",
                context.thread_count(), doubles.rate / 1e9, floats.rate / 1e9, memory.rate / 1e9);

    Random random;
    const Rows a = random.matrix(side, side);
    const Rows x = random.matrix(n, d);
    const Rows plane = random.matrix(n, 2);
    const double cube = std::pow(double(side), 3);
    const double pairs = double(n) * double(n) / 2;
    const std::string order = message("order ", side);
    const std::string rows = message(n, " x ", d);
    const Kernel rbf{KernelKind::rbf};
    // The amounts count the work that the textbook method needs, so a shortcut can pass 100%.
    const std::pair<const char*, std::function<void(const char*)>> kernels[] = {
        {"product",
         [&](const char* name) {
             report(name, order, seconds([&] { product(a, a, context); }), 2 * cube, doubles);
         }},
        {"eigensolver",
         [&](const char* name) {
             report(name, order, seconds([&] { symmetric_eigen(a, side, context); }), 14 * cube / 3,
                    doubles);
         }},
        {"kernel-matrix",
         [&](const char* name) {
             const double time =
                 seconds([&] { SymmetricTiles(kernel_values(x, rbf, context), context); });
             report(name, rows, time, 2 * pairs * double(d), doubles);
         }},
        {"kernel-operator",
         [&](const char* name) {
             const SymmetricTiles tiles(kernel_values(x, rbf, context), context);
             const CentredKernel kernel(tiles, TileContent::kernel, context);
             const Rows block = x.leftCols(4);
             report(name, message(n, " rows, 4 vectors"),
                    seconds([&] { kernel.as_operator().apply(block, context); }), 8 * pairs,
                    memory);
         }},
        {"knn",
         [&](const char* name) {
             report(name, rows + ", k = 10", seconds([&] { knn(x, 10); }), 2 * pairs * double(d),
                    floats);
         }},
        {"geodesics",
         [&](const char* name) {
             const Sparse graph = neighbor_graph(plane, {.k = 10});
             report(name, message(n, " vertices"),
                    seconds([&] { geodesics(graph, PathMethod::automatic, context); }), 8 * pairs,
                    memory);
         }},
        {"floyd-warshall",
         [&](const char* name) {
             const Sparse graph = neighbor_graph(plane.topRows(side), {.k = 10});
             report(name, order,
                    seconds([&] { geodesics(graph, PathMethod::floyd_warshall, context); }), cube,
                    doubles);
         }},
        {"tsne-forces",
         [&](const char* name) {
             const Sparse p = tsne_affinities(plane).joint;
             const double bytes = 8 * double(p.starts.back());
             const auto edges =
                 std::make_shared<Attraction>(affinities_from(SparseView(p), context), context);
             BarnesHutObjective<2> objective(edges, {}, 0.5);
             const Points y = 50 * plane(edges->order, Eigen::seqN(0, 2)).cast<float>();
             Points gradient(n, 2);
             const auto step = [&] {
                 objective.refresh_repulsion(y, false, context);
                 objective.refresh_light_edges(y, false, context);
                 objective.gradient(y, 1, gradient, context);
             };
             report(name, message(n, " points, one step"), seconds(step), bytes, memory);
         }},
    };
    const bool all = chosen.empty();
    for (const auto& [name, run] : kernels)
        if (chosen.erase(name) || all) run(name);
    for (const std::string& name : chosen)
        std::fprintf(stderr, "no kernel is called %s\n", name.c_str());
    return !chosen.empty();
}
