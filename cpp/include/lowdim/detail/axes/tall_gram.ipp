// Forming the Gram matrix of a `TallMatrix`.
#pragma once

#include "lowdim/detail/axes/tall_matrix.hpp"
#include "lowdim/detail/sparse/centred.hpp"

namespace lowdim::detail {

template <class T>
Columns TallMatrix::gram(const Context& context) const {
    if (sparse_) return sparse_->gram(context);
    const Index n = cols();
    // A slab is deep enough that adding its result to the total takes little of its time.
    constexpr Index shortest_slab = 2048;
    constexpr Index least_slab_values = 1 << 18;
    // A result that stays in the cache is cheap to add, so few rows can be cut finer.
    constexpr Index cached_result = 256;
    constexpr Index wanted_slabs = 32;
    Index depth = std::max(shortest_slab, least_slab_values / n);
    if (n <= cached_result) depth = std::min(depth, ceil_div(rows(), wanted_slabs));
    depth = round_up(depth, block_depth);
    auto gram = zeros<Columns>(n, n);
    // A thread's own result must stay in its cache, and there must be slabs enough to share
    // out.
    constexpr Index widest_own_result = 1024;
    constexpr Index fewest_slabs = 8;
    if (n <= widest_own_result && rows() >= fewest_slabs * depth) {
        add_slab_grams<T>(gram, depth, context);
        return gram;
    }
    Buffer<T> staged;
    ColumnsOf<T> part;
    for (Index p = 0; p < ceil_div(rows(), depth); ++p) {
        const Context step = context.at(double(p * depth) / double(rows()));
        const View<const T> slab = read_in_parallel(piece(p, depth, rows()), staged, step);
        if constexpr (std::is_same_v<T, double>) {
            multiply<T>(slab.transposed(), slab, gram, step,
                        {.write = Write::merge, .band = lower_triangle});
        } else {
            if (p == 0) part.setZero(n, n);
            multiply<T>(slab.transposed(), slab, part, step, {.band = lower_triangle});
            add_lower(std::span(&part, 1), gram, step);
        }
    }
    return gram;
}

template <class Part>
void TallMatrix::add_lower(std::span<Part> parts, Columns& total, const Context& context) {
    const Index n = total.rows();
    parallel_ranges(context, n, grain_for(n * std::ssize(parts)), [&](Range r) {
        for (const Part& part : parts)
            for (Index j = r.begin; j < r.end; ++j)
                total.col(j).tail(n - j) += part.col(j).tail(n - j).template cast<double>();
    });
}

template <class T>
void TallMatrix::add_slab_grams(Columns& total, Index depth, const Context& context) const {
    const Index slabs = ceil_div(rows(), depth);
    const Index wave = std::min<Index>(slabs, 2 * context.thread_count());
    std::vector<ColumnsOf<T>> parts(wave);
    std::vector<Scratch<T>> scratch(wave);
    for (Index first = 0; first < slabs; first += wave) {
        const Context step = context.at(double(first) / double(slabs));
        const Index count = std::min(wave, slabs - first);
        parallel_for(step, count, [&](Index i) {
            const Range slab = piece(first + i, depth, rows());
            if (first == 0) parts[i] = zeros<ColumnsOf<T>>(cols(), cols());
            for (Index top = slab.begin; top < slab.end; top += block_depth) {
                const View<const T> tile =
                    read({top, std::min(top + block_depth, slab.end)}, scratch[i].tile);
                scratch[i].factor.pack(tile);
                scratch[i].factor.multiply(tile.transposed(), View<T>(parts[i]).transposed(),
                                           top == slab.begin ? Write::replace : Write::merge, {},
                                           lower_triangle.transposed());
            }
        });
        add_lower(std::span(parts).first(count), total, step);
    }
}

}  // namespace lowdim::detail
