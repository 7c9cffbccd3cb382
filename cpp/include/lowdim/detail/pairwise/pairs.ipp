// The definitions for pairs.hpp.
#pragma once

#include "lowdim/detail/pairwise/pairs.hpp"

namespace lowdim::detail {

LOWDIM_DEFINE Pairs stored_pairs(const Data& values) {
    return {values.rows(), values.cols(),
            [values](Range r, Range c, View<double> out) { values.read(r, c, out); }};
}

LOWDIM_DEFINE void require_square(const Data& values, const char* what) {
    require(values.rows() == values.cols(), "X must be a square ", what,
            " matrix: the array must be 2-dimensional and square, not ", values.rows(), " x ",
            values.cols());
}

LOWDIM_DEFINE Pairs symmetrized_pairs(const Data& values) {
    return stored_pairs(values).then([values](Range r, Range c, View<double> out) {
        Buffer<double> scratch;
        const ConstView mirrored = values.block(c, r, scratch).transposed();
        out.map() = 0.5 * (out.map() + mirrored.map());
    });
}

LOWDIM_DEFINE Pairs with_zero_diagonal(const Pairs& pairs) {
    return pairs.then([](Range r, Range c, View<double> out) {
        for (Index i = std::max(r.begin, c.begin); i < std::min(r.end, c.end); ++i)
            out(i - r.begin, i - c.begin) = 0;
    });
}

LOWDIM_DEFINE Pairs turned(const Pairs& pairs) {
    const auto fill = [inner = pairs.fill](Range r, Range c, View<double> out) {
        Rows block(c.size(), r.size());
        inner(c, r, block);
        out.map() = block.transpose();
    };
    return {pairs.cols, pairs.rows, fill, pairs.thread_safe, pairs.cost};
}

LOWDIM_DEFINE Pairs checked(const Pairs& pairs, double least, const char* complaint) {
    return pairs.then([least, complaint](Range r, Range c, View<double> out) {
        for (Index i = 0; i < out.rows; ++i)
            for (Index j = 0; j < out.cols; ++j)
                require(std::isfinite(out(i, j)) && out(i, j) >= least, complaint, ": the pair (",
                        r.begin + i, ", ", c.begin + j, ") has ", out(i, j));
    });
}

template <class T>
Matrix<T> to_matrix(const Pairs& pairs, bool symmetric, const Context& context) {
    require_memory(sizeof(T) * double(pairs.rows) * double(pairs.cols),
                   message("A ", pairs.rows, " x ", pairs.cols, " matrix"),
                   "Compute it in blocks of rows.");
    auto all = uninitialized<Matrix<T>>(pairs.rows, pairs.cols);
    const Index across = ceil_div(pairs.cols, tile_size);
    const Index tiles = ceil_div(pairs.rows, tile_size) * across;
    parallel_for<Rows>(pairs.allowed(context).main_loop(), tiles, [&](Index t, Rows& tile) {
        const Range r = piece(t / across, tile_size, pairs.rows);
        const Range c = piece(t % across, tile_size, pairs.cols);
        if (symmetric && c.begin > r.begin) return;
        tile.resize(r.size(), c.size());
        pairs.fill(r, c, tile);
        if (symmetric && c.begin == r.begin) mirror_lower(tile, serial());
        all.block(r.begin, c.begin, r.size(), c.size()) = tile.cast<T>();
        if (symmetric) all.block(c.begin, r.begin, c.size(), r.size()) = tile.transpose().cast<T>();
    });
    return all;
}

LOWDIM_DEFINE void for_each_strip(const Pairs& pairs, const Context& context,
                                  const std::function<void(Range, View<double>)>& task) {
    // A strip takes a few megabytes, is tall enough to repay packing the other rows, and is
    // done in a fraction of a second.
    constexpr Index strip_values = 1 << 20;
    constexpr Index shortest = 12;
    constexpr Index tallest = 96;
    constexpr double most_work = 3e9;
    const Index in_cache = std::clamp<Index>(strip_values / pairs.cols, shortest, tallest);
    const Index height = std::clamp<Index>(Index(most_work / pairs.cost) / pairs.cols, 1, in_cache);
    const Index width = 4 * tile_size;
    // A lone strip shares out its columns instead, if they are worth it.
    if (pairs.rows <= height && pairs.thread_safe &&
        pairs.cost * double(pairs.rows * pairs.cols) >= least_parallel_work) {
        auto strip = uninitialized<Rows>(pairs.rows, pairs.cols);
        parallel_ranges(context, pairs.cols, width, [&](Range cols) {
            pairs.fill({0, pairs.rows}, cols, View<double>(strip).col_range(cols));
        });
        return task({0, pairs.rows}, strip);
    }
    parallel_ranges<Buffer<double>>(pairs.allowed(context).main_loop(), pairs.rows, height,
                                    [&](Range rows, Buffer<double>& scratch) {
                                        const View<double> strip =
                                            scratch.shaped(rows.size(), pairs.cols);
                                        for (Index t = 0; t < ceil_div(pairs.cols, width); ++t) {
                                            const Range cols = piece(t, width, pairs.cols);
                                            if (!pairs.thread_safe) context.poll();
                                            pairs.fill(rows, cols, strip.col_range(cols));
                                        }
                                        task(rows, strip);
                                    });
}

LOWDIM_DEFINE Rows product(const Pairs& pairs, const PackedFactor<double>& b,
                           const Context& context) {
    auto result = uninitialized<Rows>(pairs.rows, b.cols());
    for_each_strip(pairs, context, [&](Range rows, ConstView strip) {
        b.multiply(strip, View<double>(result).row_range(rows));
    });
    return result;
}

LOWDIM_DEFINE bool both_very_sparse(const Data& a, const Data& b, double density) {
    const auto very_sparse = [&](const SparseView* x) {
        return x && x->cols > block_depth &&
               double(x->entries()) < density * double(x->rows) * double(x->cols);
    };
    return very_sparse(a.sparse()) && very_sparse(b.sparse());
}

}  // namespace lowdim::detail
