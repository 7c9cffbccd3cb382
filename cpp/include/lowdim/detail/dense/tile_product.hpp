// The serial, register-blocked kernel under every product-shaped loop. A rule says how two numbers
// combine and how results accumulate, so the same code multiplies matrices, measures distances and
// relaxes paths. An entry's bits depend only on its own row and column, not on how work is tiled.
#pragma once

#include <cstring>

#include "lowdim/detail/support/memory.hpp"
#include "lowdim/detail/support/transpose.hpp"

namespace lowdim::detail {

/// The rule of the ordinary product, C += scale * A * B.
template <class T>
struct ProductRule {
    T scale = 1;
    static constexpr T neutral = 0;
    LOWDIM_INLINE Vec<T> step(Vec<T> sum, Vec<T> a, Vec<T> b) const { return fma(a, b, sum); }
    LOWDIM_INLINE Vec<T> merge(Vec<T> c, Vec<T> sum) const { return fma(sum, Vec<T>(scale), c); }
};

/// Whether a product replaces the contents of its output or is merged into them.
enum class Write { replace, merge };

/// The entries of a product that are wanted: those whose column minus row lies in [low, high].
/// The others may or may not be written.
struct Band {
    Index low = std::numeric_limits<Id>::min();
    Index high = std::numeric_limits<Id>::max();

    /// The same entries, counted within a block whose corner is at (row, column).
    Band from(Index row, Index column) const { return {low + row - column, high + row - column}; }
    Band transposed() const { return {-high, -low}; }
};

inline constexpr Band lower_triangle{.high = 0};

/// Accumulates R rows of A, each with `a_step` between its entries, against V vectors' worth of B's
/// columns. Those lie in panels, one after another, that are P vectors wide and stored row by row.
template <int R, int V, int P = V, class T, class Rule>
LOWDIM_INLINE void register_block(const T* const (&a)[R], Index a_step, const T* b, Index depth,
                                  const Rule& rule, Vec<T> (&sums)[R][V]) {
    LOWDIM_UNROLL for (int r = 0; r < R; ++r) {
        LOWDIM_UNROLL for (int v = 0; v < V; ++v) sums[r][v] = Rule::neutral;
    }
    for (Index p = 0, at = 0; p < depth; ++p, at += a_step, b += P * Vec<T>::size) {
        Vec<T> across[V];
        LOWDIM_UNROLL for (int v = 0; v < V; ++v) {
            across[v] = Vec<T>::load(b + (v / P * P * depth + v % P) * Vec<T>::size);
        }
        LOWDIM_UNROLL for (int r = 0; r < R; ++r) {
            if (r == R / 2) keep_loads_below();
            const Vec<T> down = a[r][at];
            LOWDIM_UNROLL for (int v = 0; v < V; ++v) {
                sums[r][v] = rule.step(sums[r][v], down, across[v]);
            }
        }
    }
}

inline constexpr int block_rows = 6;
// A depth x width block of B stays in the second-level cache while the rows of A pass over it.
// Processors with more registers have more of that cache too.
inline constexpr Index block_depth = 256;
template <class T>
inline constexpr Index block_width = (has_32_registers ? 2048 : 1024) / sizeof(T);

/// Copies up to `Width` columns into a panel of exactly that width, padded with zeros.
template <int Width, class T>
void pack_panel(View<const T> b, T* __restrict panel) {
    if (b.cols == Width && b.col_stride == 1) {
        for (Index p = 0; p < b.rows; ++p)
            std::memcpy(panel + p * Width, b.row(p), Width * sizeof(T));
    } else if (b.cols == Width && b.row_stride == 1 && Width % Vec<T>::size == 0) {
        copy_turning(b, View<T>(panel, b.rows, Width, Width));
    } else if (b.cols == Width) {
        for (Index p = 0; p < b.rows; ++p) {
            LOWDIM_UNROLL for (int j = 0; j < Width; ++j) panel[p * Width + j] = b(p, j);
        }
    } else {
        std::fill_n(panel, b.rows * Width, T(0));
        for (Index j = 0; j < b.cols; ++j)
            for (Index p = 0; p < b.rows; ++p) panel[p * Width + j] = b(p, j);
    }
}

/// One register block of C, which may be cut short by the edge of the matrix. Inlined, it would
/// lose registers to what its caller keeps, and spill in its inner loop.
template <int V, class T, class Rule>
EIGEN_DONT_INLINE void update_block(const T* const (&a)[block_rows], Index a_step, const T* panel,
                                    Index depth, View<T> c, Write write, const Rule& rule) {
    constexpr int lanes = Vec<T>::size;
    for (Index r = 0; r < c.rows; ++r) {
        LOWDIM_UNROLL for (int v = 0; v < V; v += 2) { prefetch(c.row(r) + v * lanes); }
        prefetch(c.row(r) + c.cols - 1);
    }
    Vec<T> sums[block_rows][V];
    register_block<block_rows, V, std::min(V, 2)>(a, a_step, panel, depth, rule, sums);
    const Rule own = rule;  // which no store can change
    LOWDIM_UNROLL for (int r = 0; r < block_rows; ++r) {
        if (r == c.rows) return;
        LOWDIM_UNROLL for (int v = 0; v < V; ++v) {
            T* const to = c.row(r) + v * lanes;
            const Index count = v < V - 1 ? lanes : c.cols - v * lanes;
            const Vec<T> old =
                write == Write::merge ? Vec<T>::load_first(to, count) : Rule::neutral;
            own.merge(old, sums[r][v]).store_first(to, count);
        }
    }
}

/// The right-hand factor of a product, laid out for the kernel. Pack it once to use it many times.
template <class T>
class PackedFactor {
public:
    PackedFactor() = default;
    explicit PackedFactor(View<const T> b) { pack(b); }

    Index cols() const { return cols_; }

    void pack(View<const T> b) {
        rows_ = b.rows;
        cols_ = b.cols;
        values_.reserve(rows_ * round_up(cols_, lanes));
        for (Index top = 0; top < rows_; top += block_depth)
            for (Index j = 0; j < cols_; j += width) {
                const auto part = b.block({top, std::min(top + block_depth, rows_)},
                                          {j, std::min(j + width, cols_)});
                if (part.cols > lanes)
                    pack_panel<width>(part, panel(top, j));
                else
                    pack_panel<lanes>(part, panel(top, j));
            }
    }

    /// C = A * B under `rule`; C has contiguous rows.
    template <class Rule = ProductRule<T>>
    void multiply(View<const T> a, View<T> c, Write write = Write::replace, Rule rule = {},
                  Band band = {}) const {
        if (rows_ == 0 && write == Write::replace) c.map().setConstant(Rule::neutral);
        for (Index top = 0; top < rows_; top += block_depth, write = Write::merge) {
            const Range depth{top, std::min(top + block_depth, rows_)};
            for (Index left = 0; left < cols_; left += block_width<T>)
                for (Index i = 0; i < c.rows; i += block_rows) {
                    const Range rows{i, std::min(i + block_rows, c.rows)};
                    const Index right =
                        std::min({left + block_width<T>, cols_, rows.end + band.high});
                    const Index first = std::max(left, i + band.low) / width * width;
                    if (first < right)
                        strip(a.block(rows, depth), top, {first, right}, c.row_range(rows), write,
                              rule);
                }
        }
    }

private:
    static constexpr int lanes = Vec<T>::size;
    static constexpr int width = 2 * lanes;

    T* panel(Index top, Index column) const {
        const Index depth = std::min(block_depth, rows_ - top);
        return values_.data() + top * round_up(cols_, lanes) + column * depth;
    }

    template <class Rule>
    void strip(View<const T> a, Index top, Range cols, View<T> c, Write write, Rule rule) const {
        T gathered[block_rows * block_depth];
        if (a.col_stride != 1 && cols.size() > 2 * width) {
            pack_panel<block_rows>(a.transposed(), gathered);
            a = {gathered, a.rows, a.cols, 1, block_rows};
        }
        const T* rows[block_rows];
        for (Index r = 0; r < block_rows; ++r) rows[r] = a.row(std::min(r, a.rows - 1));
        Index j = cols.begin;
        // The plain product waits for its loads, so it takes two panels at once if they fit.
        if constexpr (has_32_registers && std::is_same_v<Rule, ProductRule<T>>)
            for (; j + width + lanes < cols.end; j += 2 * width)
                update_block<4>(rows, a.col_stride, panel(top, j), a.cols,
                                c.col_range({j, std::min(j + 2 * width, cols_)}), write, rule);
        for (; j < cols.end; j += width) {
            const View<T> out = c.col_range({j, std::min(j + width, cols_)});
            if (out.cols > lanes)
                update_block<2>(rows, a.col_stride, panel(top, j), a.cols, out, write, rule);
            else
                update_block<1>(rows, a.col_stride, panel(top, j), a.cols, out, write, rule);
        }
    }

    Buffer<T> values_;
    Index rows_ = 0;
    Index cols_ = 0;
};

/// C = A * B under `rule`, on the calling thread, packing B a cache block at a time.
/// C has contiguous rows.
template <class T, class Rule = ProductRule<T>>
void tile_product(std::type_identity_t<View<const T>> a, std::type_identity_t<View<const T>> b,
                  View<T> c, Write write = Write::replace, Rule rule = {}, Band band = {}) {
    PackedFactor<T> factor;
    for (Index left = 0; left < b.cols; left += block_width<T>) {
        const Range cols{left, std::min(left + block_width<T>, b.cols)};
        for (Index p = 0; p == 0 || p * block_depth < b.rows; ++p) {
            const Range depth = piece(p, block_depth, b.rows);
            factor.pack(b.block(depth, cols));
            factor.multiply(a.col_range(depth), c.col_range(cols), p ? Write::merge : write, rule,
                            band.from(0, left));
        }
    }
}

}  // namespace lowdim::detail
