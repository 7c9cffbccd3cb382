// The definitions for cache.hpp.
#pragma once

#include <atomic>
#include <bit>

#include "lowdim/detail/support/cache.hpp"
#include "lowdim/detail/support/parallel.hpp"
#include "lowdim/detail/support/random.hpp"

namespace lowdim::detail {

/// The sum of the products of each word's halves, after mixing it with its place (the NH hash).
/// The word itself is added too, in case one half comes out as zero.
template <class T>
std::uint64_t hash_of_run(const T* values, Index count, Index first_place) {
    using Word = std::conditional_t<sizeof(T) == 8, std::uint64_t, std::uint32_t>;
    std::uint64_t key = std::uint64_t(first_place) * golden_ratio_bits;
    std::uint64_t sum = 0;
    for (Index i = 0; i < count; ++i) {
        key += golden_ratio_bits;
        const std::uint64_t word = std::bit_cast<Word>(values[i]) ^ key;
        sum += word + std::uint64_t(std::uint32_t(word)) * std::uint32_t(word >> 32);
    }
    return sum;
}

LOWDIM_DEFINE std::uint64_t checksum(const Data& x, const Context& context, std::uint64_t seed) {
    const std::uint64_t shape = mix_bits(mix_bits(seed + x.rows()) + x.cols());
    if (const SparseView* s = x.sparse())
        return shape + hash_of_run(s->values, s->entries(), 0) +
               mix_bits(hash_of_run(s->indices, s->entries(), 0)) +
               3 * hash_of_run(s->starts, s->rows, 0);
    // Integer sums do not depend on their order.
    std::atomic<std::uint64_t> total = shape;
    parallel_ranges<Buffer<double>>(
        context, x.rows(), grain_for(x.cols()), [&](Range rows, Buffer<double>& scratch) {
            const ConstView block = x.block(rows, {0, x.cols()}, scratch);
            const Index joined = block.row_stride == block.cols ? block.rows : 1;
            for (Index i = 0; i < block.rows; i += joined)
                total +=
                    hash_of_run(block.row(i), joined * block.cols, (rows.begin + i) * block.cols);
        });
    return total;
}

}  // namespace lowdim::detail
