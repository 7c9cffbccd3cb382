// A matrix of values for pairs of rows, made tile by tile on demand.
#pragma once

#include "lowdim/detail/dense/product.hpp"
#include "lowdim/detail/support/columns.hpp"

namespace lowdim::detail {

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
Pairs stored_pairs(const Data& values);

void require_square(const Data& values, const char* what);

/// The mean of a square matrix and its transpose.
Pairs symmetrized_pairs(const Data& values);

Pairs with_zero_diagonal(const Pairs& pairs);

/// Pairs are made by packing or indexing the rows on their right, which a few on the left do not
/// repay. Such pairs are made the other way round, with the same bits, and then turned.
inline bool is_better_turned(const Data& left, const Data& right) {
    constexpr Index few_rows = 8;
    return left.rows() <= few_rows && right.rows() > few_rows;
}

Pairs turned(const Pairs& pairs);

/// The pairs, throwing with `complaint` when a value is not a finite number of at least `least`.
Pairs checked(const Pairs& pairs, double least, const char* complaint);

/// All the pairs as one matrix. If `symmetric`, only one triangle is computed.
template <class T>
Matrix<T> to_matrix(const Pairs& pairs, bool symmetric, const Context& context);

/// Runs `task(rows, strip)` on strips of whole rows of the pairs.
void for_each_strip(const Pairs& pairs, const Context& context,
                    const std::function<void(Range, View<double>)>& task);

/// The pairs times `b`, without ever holding them all.
Rows product(const Pairs& pairs, const PackedFactor<double>& b, const Context& context);

/// The densities below which stored entries beat dense tiles: in products, which visit only the
/// columns that both rows have, and in merges, which visit those of either.
inline constexpr double sparse_for_products = 0.1;
inline constexpr double sparse_for_merges = 0.005;

/// Whether to work on the stored entries. Otherwise tiles are made dense, and multiply faster.
bool both_very_sparse(const Data& a, const Data& b, double density);

}  // namespace lowdim::detail
