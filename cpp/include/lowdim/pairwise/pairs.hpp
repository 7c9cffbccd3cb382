// A matrix of values for pairs of rows, made tile by tile on demand.
#pragma once

#include "lowdim/linalg/product.hpp"
#include "lowdim/support/columns.hpp"

namespace lowdim {

/// The side of a tile: it and the rows that make it fit in the second-level cache.
inline constexpr Index tile_size = 128;

struct Pairs {
    Index rows = 0;
    Index cols = 0;
    /// Writes a block. Each entry has the same bits in whichever block it is asked for.
    std::function<void(Range rows, Range cols, View<double> out)> fill = {};
    bool thread_safe = true;
    /// About the work per pair, in operations of a matrix product. It keeps tasks short.
    double cost = 10;

    /// The context to fill tiles in.
    Context allowed(const Context& context) const {
        return thread_safe ? context : context.single_threaded();
    }

    /// The same pairs, with `edit(rows, cols, block)` run on each block while it is in the cache.
    template <class Edit>
    Pairs then(Edit edit) const {
        return {rows, cols,
                [inner = fill, edit](Range r, Range c, View<double> out) {
                    inner(r, c, out);
                    edit(r, c, out);
                },
                thread_safe, cost};
    }
    /// The same pairs, with a function from `Doubles` to `Doubles` applied to the values.
    template <class Function>
    Pairs mapped(Function function) const {
        return then([function](Range, Range, View<double> out) {
            for (Index i = 0; i < out.rows; ++i) transform_in_place(out.row(i), out.cols, function);
        });
    }
};

/// The entries of a matrix that the caller has computed.
inline Pairs stored_pairs(const Data& values) {
    return {values.rows(), values.cols(),
            [values](Range r, Range c, View<double> out) { values.read(r, c, out); }};
}

inline void require_square(const Data& values, const char* what) {
    require(values.rows() == values.cols(), "X must be a square ", what,
            " matrix: the array must be 2-dimensional and square, not ", values.rows(), " x ",
            values.cols());
}

/// The mean of a square matrix and its transpose.
inline Pairs symmetrized_pairs(const Data& values) {
    return stored_pairs(values).then([values](Range r, Range c, View<double> out) {
        Buffer<double> scratch;
        const ConstView mirrored = values.block(c, r, scratch).transposed();
        out.map() = 0.5 * (out.map() + mirrored.map());
    });
}

inline Pairs with_zero_diagonal(const Pairs& pairs) {
    return pairs.then([](Range r, Range c, View<double> out) {
        for (Index i = std::max(r.begin, c.begin); i < std::min(r.end, c.end); ++i)
            out(i - r.begin, i - c.begin) = 0;
    });
}

/// The pairs, throwing with `complaint` when a value is not a finite number of at least `least`.
inline Pairs checked(const Pairs& pairs, double least, const char* complaint) {
    return pairs.then([least, complaint](Range r, Range c, View<double> out) {
        for (Index i = 0; i < out.rows; ++i)
            for (Index j = 0; j < out.cols; ++j)
                require(std::isfinite(out(i, j)) && out(i, j) >= least, complaint, ": the pair (",
                        r.begin + i, ", ", c.begin + j, ") has ", out(i, j));
    });
}

/// `rule` accumulated over the columns, for each row of `a` with each row of `b`.
template <class Rule>
Pairs accumulated_pairs(const Data& a, const Data& b, Rule rule) {
    const auto fill = [a, b, rule](Range r, Range c, View<double> out) {
        Buffer<double> left, right;
        for (Index p = 0; p < ceil_div(a.cols(), detail::block_depth); ++p) {
            const Range depth = piece(p, detail::block_depth, a.cols());
            tile_product(a.block(r, depth, left), b.block(c, depth, right).transposed(), out,
                         p ? Write::merge : Write::replace, rule);
        }
    };
    return {a.rows(), b.rows(), fill, true, 3 * double(a.cols())};
}

/// All the pairs as one matrix. If `symmetric`, only one triangle is computed.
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

/// Runs `task(rows, strip)` on strips of whole rows of the pairs.
template <class Task>
void for_each_strip(const Pairs& pairs, const Context& context, Task&& task) {
    // A strip takes a few megabytes, is tall enough to repay packing the other rows, and is
    // done in a fraction of a second.
    constexpr Index strip_values = 1 << 20;
    constexpr Index shortest = 12;
    constexpr Index tallest = 96;
    constexpr double most_work = 3e9;
    const Index in_cache = std::clamp<Index>(strip_values / pairs.cols, shortest, tallest);
    const Index height = std::clamp<Index>(Index(most_work / pairs.cost) / pairs.cols, 1, in_cache);
    parallel_ranges<Buffer<double>>(
        pairs.allowed(context).main_loop(), pairs.rows, height,
        [&](Range rows, Buffer<double>& scratch) {
            const View<double> strip = scratch.shaped(rows.size(), pairs.cols);
            for (Index t = 0; t < ceil_div(pairs.cols, 4 * tile_size); ++t) {
                const Range cols = piece(t, 4 * tile_size, pairs.cols);
                if (!pairs.thread_safe) context.poll();
                pairs.fill(rows, cols, strip.col_range(cols));
            }
            task(rows, strip);
        });
}

/// The pairs times `b`, without ever holding them all.
inline Rows product(const Pairs& pairs, ConstView b, const Context& context) {
    auto result = uninitialized<Rows>(pairs.rows, b.cols);
    const PackedFactor<double> factor(b);
    for_each_strip(pairs, context, [&](Range rows, ConstView strip) {
        factor.multiply(strip, View<double>(result).row_range(rows));
    });
    return result;
}

}  // namespace lowdim
