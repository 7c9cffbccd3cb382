// The parts of the sparse and the Krylov solvers, on inputs that no method would give them.
#include <bit>
#include <lowdim/detail/dense/check_schedule.hpp>
#include <lowdim/detail/dense/krylov.hpp>
#include <lowdim/detail/dense/symmetric_product.hpp>
#include <lowdim/detail/graph/components.hpp>
#include <lowdim/detail/sparse/cholesky.hpp>
#include <lowdim/detail/sparse/gram.hpp>
#include <lowdim/detail/sparse/product.hpp>
#include <lowdim/detail/spectral/filter_rounds.hpp>
#include <lowdim/detail/spectral/null_space.hpp>
#include <lowdim/detail/support/csr.hpp>
#include <lowdim/detail/support/random.hpp>

#include "check.hpp"

using namespace lowdim;
using namespace lowdim::detail;

namespace {

/// The Laplacian of the graph on `n` vertices with the links i > j for which `linked(i, j)`.
template <class Linked>
Sparse laplacian(Index n, Linked linked) {
    Sparse a{n};
    for (Index i = 0; i < n; ++i) {
        for (Index j = 0; j < n; ++j)
            if (j != i && linked(std::max(i, j), std::min(i, j))) a.add(j, -1);
        a.add(i, double(std::ssize(a.values) - a.starts.back()));
        a.end_row();
    }
    return a;
}

auto at_random(Index one_in, Index seed = 0) {
    return [=](Index i, Index j) { return mix_bits((seed << 40) + (i << 20) + j) % one_in == 0; };
}

auto grid(Index side) {
    return [side](Index i, Index j) { return i - j == side || (i - j == 1 && i % side > 0); };
}

void check_solves(const Sparse& a) {
    const Rows b = Random().matrix(a.rows(), Doubles::size + 3);
    const auto solve = [&](const Context& context) {
        SparseCholesky factor(analyze_pattern(a, context));
        CHECK(!factor.factorize(a, -1e-3, context));
        CHECK(factor.factorize(a, 0.5, context));
        return factor.solve(b, context);
    };
    const Rows x = solve({.threads = 1});
    CHECK((product(a, x, {}) + 0.5 * x - b).norm() < 1e-12 * b.norm());
    CHECK(x == solve({.threads = 5}));
}

void test_the_sparse_factor_on_any_graph() {
    for (const Index n :
         {Index(1), largest_uncut, largest_uncut + 1, cholesky_panel + 1, Index(400)}) {
        check_solves(laplacian(n, [](Index, Index) { return false; }));
        check_solves(laplacian(n, [](Index, Index) { return true; }));
        check_solves(laplacian(n, [](Index, Index j) { return j < 3; }));
        check_solves(laplacian(n, [](Index i, Index j) { return i % 5 == j % 5; }));
        check_solves(laplacian(n, grid(n)));
        for (const Index one_in : {10, 200}) check_solves(laplacian(n, at_random(one_in)));
    }
    check_solves(laplacian(2500, grid(50)));
}

void test_the_cuts_are_short() {
    const auto first_cut = [](const Sparse& a) { return dissect(a, {}).depths[0][0].own.size(); };
    CHECK(first_cut(laplacian(2000, grid(20))) <= 20);
    CHECK(first_cut(laplacian(500, [](Index, Index j) { return j < 3; })) == 3);
    CHECK(dissect(laplacian(largest_uncut, grid(6)), {}).depths.size() == 1);
    CHECK(dissect(laplacian(largest_uncut + 1, grid(7)), {}).depths.size() == 2);
}

/// Against trying each set of one half's vertices, with the other half's that it leaves linked.
void test_a_separator_is_the_smallest_cover() {
    constexpr Index half = 9;
    const std::vector<Id> order = identity_order(2 * half);
    for (Index seed = 0; seed < 40; ++seed) {
        const auto linked = at_random(3 + seed / 4, seed);
        const Sparse a = laplacian(2 * half, linked);
        int least = half;
        for (unsigned taken = 0; taken < 1 << half; ++taken) {
            unsigned needed = 0;
            for (Index j = 0; j < half; ++j)
                for (Index i = 0; i < half; ++i)
                    if (!(taken >> j & 1) && linked(half + i, j)) needed |= 1 << i;
            least = std::min(least, std::popcount(taken) + std::popcount(needed));
        }
        std::vector<Separator::Keyed> keys;
        for (const Id v : order) keys.emplace_back(float(v), v);
        const Context context;
        Separator separator({a, order.data(), order.data(), {0, 2 * half}}, keys, context);
        CHECK(separator.size() == least);
        const Index left = separator.count(Separator::left);
        separator.shift_towards(Separator::left, left);
        CHECK(separator.count(Separator::left) == left);
        separator.shift_towards(Separator::left, 0);
        CHECK(separator.size() <= least);
        for (Index i = 0; i < 2 * half; ++i)
            for (const Id j : SparseView(a).columns(i))
                CHECK(separator.side_of(i) != Separator::left ||
                      separator.side_of(j) != Separator::right);
    }
}

void test_when_the_filter_is_tried() {
    const auto tries = [](Index rows, Index cols, double fill, bool fits) {
        const std::vector<Index> starts = starts_of(rows, [](Index) { return 10; });
        return tries_filter({rows, cols, starts.data()}, fill * double(10 * rows), fits);
    };
    CHECK(!tries(900, 900, 5e5, true) && tries(900, 900, 7e5, true));
    CHECK(!tries(900, 900, 1e4, false) && tries(900, 900, 3e4, false));
    CHECK(!tries(901, 900, 1e4, true) && tries(901, 900, 3e4, true));
    CHECK(!tries(60'000, 50'000, 4e4, true) && tries(60'000, 50'000, 6e4, true));
}

void test_the_filters_rounds() {
    FilterRounds round(1);
    round.advance(1e-3);
    CHECK(round.cut() == 2e-3 && round.degree() == 23 && round.restarts(100) == 0);
    round.advance(1e-9);
    CHECK(round.degree() == 65 && round.restarts(100) == 12);
    round.advance(1e-9);
    CHECK(round.degree() == 513 && round.restarts(100) == 12);
    round.advance(round.cut() / 3);
    CHECK(round.restarts(100) == 100 && round.can_go_on());
    round.advance(1e-9);
    CHECK(!round.can_go_on());
}

void test_small_matrices_skip_the_krylov_solver() {
    // Wider vectors bring wider blocks, which pay later.
    for (const Index n : {Index(200), 75 * krylov_block(10)}) {
        const Vector values = (-Eigen::ArrayXd::LinSpaced(n, 0, 30)).exp();
        const Rows a = values.asDiagonal();
        const std::optional<Eigenpairs> pairs = few_eigenpairs(a, 10, {});
        CHECK(pairs.has_value() == (n > 200));
        CHECK(!pairs || pairs->values.isApprox(values.head(10)));
    }
}

void test_the_schedule_of_checks() {
    CheckSchedule schedule(0, 0);
    CHECK(!schedule.is_due(1, CheckSchedule::least_work - 1, 1));
    CHECK(schedule.is_due(1, CheckSchedule::least_work, 1));
    // No progress waits for a share of the run, unless checks cost next to nothing.
    schedule.record(101, 0, 1 / epsilon);
    CHECK(!schedule.is_due(131, 50, 1) && schedule.is_due(132, 50, 1));
    CHECK(!schedule.is_due(102, CheckSchedule::most_work - 1, 1));
    CHECK(schedule.is_due(102, CheckSchedule::most_work, 1));
    // Half the digits in eleven steps foretell eleven more.
    schedule.record(112, 0, 1 / std::sqrt(epsilon));
    CHECK(!schedule.is_due(118, 50, 1) && schedule.is_due(119, 50, 1));
}

template <class T>
void test_products_keep_within_their_edges() {
    for (Index rows = 1; rows <= block_rows + 1; ++rows)
        for (Index cols = 1; cols <= 8 * Vec<T>::size + 1; ++cols) {
            const Matrix<T> a = (9 * Random(rows).matrix(rows, 3)).array().round().cast<T>();
            const Matrix<T> b = (9 * Random(cols).matrix(3, cols)).array().round().cast<T>();
            Matrix<T> frame = Matrix<T>::Ones(rows + 1, cols + 1);
            Matrix<T> expected = frame;
            expected.topLeftCorner(rows, cols) += a.lazyProduct(b);
            tile_product<T>(a, b, frame.topLeftCorner(rows, cols), Write::merge);
            CHECK(frame == expected);
        }
}

void test_symmetric_products_read_one_triangle() {
    for (const Index n : {Index(1), symmetric_side - 1, symmetric_side, 2 * symmetric_side + 3}) {
        Rows lower = Random(n).matrix(n, n);
        const Rows x = Random().matrix(n, Doubles::size + 1);
        Rows whole = lower;
        mirror_lower(whole, {});
        lower.triangularView<Eigen::StrictlyUpper>().setConstant(std::nan(""));
        const Rows expected = product(whole, x, {});
        CHECK((symmetric_product(lower, x, {}) - expected).norm() < 1e-14 * expected.norm());
        CHECK((symmetric_product(Columns(lower), x, {}) - expected).norm() <
              1e-14 * expected.norm());
    }
}

void test_threads_draw_one_sequence() {
    Random shared(3);
    Random alone(3);
    const Rows values = shared.matrix(9000, 5, {.threads = 3});
    Index same = 0;
    for (Index i = 0; i < values.size(); ++i) same += values.data()[i] == 2 * alone.uniform() - 1;
    CHECK(same == values.size() && shared.uniform() == alone.uniform());
}

void test_threads_join_sets() {
    constexpr Id n = 60'000;
    UnionFind sets(n);
    // The step is prime to n, so each link is made once, and in no order.
    parallel_ranges({.threads = 4}, n, 100, [&](Range part) {
        for (Index i = part.begin; i < part.end; ++i)
            if (const Id v = Id(i * 7919 % n); v + 3 < n) sets.join(v + 3, v);
    });
    const Components parts = sets.components();
    Index right = 0;
    for (Id v = 0; v < n; ++v) right += parts.labels[v] == v % 3;
    CHECK(parts.count == 3 && right == n);
}

}  // namespace

void test_solvers() {
    test_the_sparse_factor_on_any_graph();
    test_the_cuts_are_short();
    test_a_separator_is_the_smallest_cover();
    test_when_the_filter_is_tried();
    test_the_filters_rounds();
    test_small_matrices_skip_the_krylov_solver();
    test_the_schedule_of_checks();
    test_products_keep_within_their_edges<float>();
    test_products_keep_within_their_edges<double>();
    test_symmetric_products_read_one_triangle();
    test_threads_draw_one_sequence();
    test_threads_join_sets();
}
