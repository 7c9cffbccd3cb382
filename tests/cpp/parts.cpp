// The pieces that Python cannot reach on their own.
#include <lowdim/detail/support/abandonable.hpp>
#include <lowdim/detail/support/columns.hpp>
#include <lowdim/detail/support/csr.hpp>
#include <lowdim/detail/support/team.hpp>
#include <lowdim/neighbors.hpp>
#include <thread>

#ifdef __linux__
#include <sys/mman.h>
#endif

#include "check.hpp"

using namespace lowdim;
using namespace lowdim::detail;

namespace {

void test_parallel_for() {
    const auto caller = std::this_thread::get_id();
    std::vector<int> visits(1000, 0);
    bool reported_elsewhere = false;
    const Context context{.threads = 3, .progress = [&](const Progress&) {
                              reported_elsewhere |= std::this_thread::get_id() != caller;
                              return true;
                          }};
    parallel_for(context, 1000, [&](Index i) { ++visits[i]; });
    CHECK(std::ranges::count(visits, 1) == 1000 && !reported_elsewhere);
    CHECK(throws<InvalidArgument>(
        [&] { parallel_for(context, 1000, [](Index i) { require(i != 777, "task ", i); }); },
        "task 777"));
}

void test_abandoning_work() {
    CHECK(abandonable({}, [] { return 7; }) == 7);
#ifdef _OPENMP
    const auto gate = std::make_shared<std::promise<void>>();
    const auto wait = [gate, opened = gate->get_future().share()] {
        opened.wait();
        return 0;
    };
    CHECK(throws<Cancelled>(
        [&] { abandonable({.progress = [](const Progress&) { return false; }}, wait); }));
    gate->set_value();
#endif
}

/// The pages in between are never touched, so they take no memory.
void test_offsets_past_32_bits() {
#ifdef __linux__
    const auto reserve = [](std::size_t bytes) {
        return mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    };
    const Index stride = 70'000'000;
    const Index n = 70;
    const View<std::uint8_t> rows(static_cast<std::uint8_t*>(reserve(n * stride)), n, 1, stride);
    for (Index i = 0; i < n; ++i) rows(i, 0) = std::uint8_t(3 * i);
    CHECK(summarize_columns(rows, {}).mean[0] == 1.5 * (n - 1));
    CHECK(knn(rows, 1).indices(n - 1, 0) == n - 2);
    munmap(rows.data, n * stride);
#endif
}

void test_a_team_follows_the_size_of_its_loops() {
    Team team;
    CHECK(team.size(3, 64, 0) == 4);
    CHECK(team.size(40, 48, 1) == 48);
    CHECK(team.size(2, 48, 1 + 0.9 * Team::keeping_time) == 48);
    CHECK(team.size(2, 48, 1 + 1.1 * Team::keeping_time) == 2);
}

void test_a_team_gives_way_on_a_busy_machine() {
    Team team;
    const auto size_at = [&](double now) { return team.size(8, 8, now); };
    for (int loop = 0; loop < 1000; ++loop) team.record(8, 0, 0.9 * Team::shortest_stall, 0);
    CHECK(size_at(0) == 8);
    // Uneven tasks are no stall, and earlier gains excuse some.
    team.record(8, 5, 5, 0);
    team.record(8, 5, 0, 0);
    team.record(8, 0, 0.9 * Team::most_credit, 0);
    CHECK(size_at(0) == 8);
    team.record(8, 0, 0.2 * Team::most_credit, 0);
    CHECK(size_at(0.9 * Team::shortest_pause) == 4);
    double now = 0;
    for (double pause = Team::shortest_pause; pause < 4 * Team::longest_pause; pause *= 2) {
        const double expected = std::min(pause, Team::longest_pause);
        CHECK(size_at(now + 0.9 * expected) == 4);
        now += 1.1 * expected;
        CHECK(size_at(now) == 8);
        team.record(8, 0, 1.1 * Team::shortest_stall, now);
    }
    for (const int size : {4, 2}) team.record(size, 0, 1, now);
    CHECK(size_at(now) == 1);
    for (const int size : {2, 4, 8}) CHECK(size_at(now += 1) == size);
    team.record(8, 0, 1, now);
    CHECK(size_at(now + 1.1 * Team::shortest_pause) == 8);
}

}  // namespace

void test_parts() {
    test_a_team_follows_the_size_of_its_loops();
    test_a_team_gives_way_on_a_busy_machine();
    test_parallel_for();
    test_abandoning_work();
    test_offsets_past_32_bits();
}
