// The definitions for tall_matrix.hpp.
#pragma once

#include "lowdim/detail/axes/narrow_gram.hpp"
#include "lowdim/detail/axes/tall_matrix.hpp"
#include "lowdim/detail/dense/householder.hpp"
#include "lowdim/detail/sparse/centred.hpp"

namespace lowdim::detail {

LOWDIM_DEFINE TallMatrix::TallMatrix(const Data& x, const Vector& shift, const Vector& weights,
                                     const Context& context, Turning turning)
    : x_(x),
      shift_(shift),
      runs_(x.sparse() ? std::vector<Range>{{0, x.cols()}} : nonzero_runs(weights)),
      kept_(indices_in(runs_)),
      transposed_(turning == Turning::if_wide && std::ssize(kept_) > x.rows()) {
    if (x.sparse())
        sparse_ = std::make_shared<const SparseCentred>(*x.sparse(), shift, transposed_, context);
}

LOWDIM_DEFINE double TallMatrix::gram_cost() const {
    // Each adds to a place of its own in the result.
    constexpr double scattered_product = 50;
    return sparse_ ? scattered_product * sparse_->gram_products()
                   : double(rows()) * square(double(cols()));
}

LOWDIM_DEFINE double TallMatrix::gram_times_cost() const {
    // Two products per entry, and reading it.
    constexpr double sparse_entry = 12;
    constexpr double dense_entry = 5;
    return sparse_ ? sparse_entry * double(sparse_->entries() + 2 * rows())
                   : dense_entry * double(rows()) * double(cols());
}

template <class T>
Rows TallMatrix::times(const Rows& b, const Context& context) const {
    if (sparse_) return sparse_->times(b, context);
    const Matrix<T>& narrowed = b.cast<T>();
    const PackedFactor<T> factor(narrowed);
    auto result = uninitialized<Rows>(rows(), b.cols());
    parallel_ranges<Scratch<T>>(context, rows(), tile_rows<T>(), [&](Range r, Scratch<T>& s) {
        s.image.resize(r.size(), b.cols());
        factor.multiply(read(r, s.tile), s.image);
        result.middleRows(r.begin, r.size()) = s.image.template cast<double>();
    });
    return result;
}

template <class T>
Rows TallMatrix::transposed_times(const Rows& y, const Context& context) const {
    if (sparse_) return sparse_->transposed_times(y, context);
    return sum_over_tiles<T>(y.cols(), context, [&](Range r, View<const T>, Matrix<T>& image) {
        image = y.middleRows(r.begin, r.size()).template cast<T>();
    });
}

template <class T>
Rows TallMatrix::gram_times(const Rows& b, const Context& context) const {
    if (sparse_) return transposed_times(times(b, context), context);
    if (std::is_same_v<T, double> && b.cols() > 0 && b.cols() <= 2 * Doubles::size)
        return narrow_gram_times(b, context);
    const Matrix<T>& narrowed = b.cast<T>();
    const PackedFactor<T> factor(narrowed);
    return sum_over_tiles<T>(b.cols(), context, [&](Range r, View<const T> tile, Matrix<T>& image) {
        image.resize(r.size(), b.cols());
        factor.multiply(tile, image);
    });
}

LOWDIM_DEFINE Columns TallMatrix::triangular_factor(const Columns* basis,
                                                    const Context& context) const {
    const Index n = basis ? basis->cols() : cols();
    // A slab is a few megabytes, and tall enough that factorising R again adds only a quarter.
    constexpr Index slab_values = 1 << 20;
    constexpr Index shortest_slab = 64;
    constexpr Index tallest_slab = 4096;
    const Index depth =
        std::max(4 * n, std::clamp<Index>(slab_values / cols(), shortest_slab, tallest_slab));
    const Rows whole = sparse_ && basis ? times(*basis, context) : Rows();
    Columns r = Columns::Zero(n, n);
    Buffer<double> staged;
    for (Index p = 0; p < ceil_div(rows(), depth); ++p) {
        const Context step = context.at(double(p * depth) / double(rows()));
        const Range range = piece(p, depth, rows());
        auto stacked = uninitialized<Columns>(n + range.size(), n);
        stacked.topRows(n) = r;
        auto below = stacked.bottomRows(range.size());
        if (whole.size() > 0)
            below = whole.middleRows(range.begin, range.size());
        else if (basis)
            below = product(read_in_parallel(range, staged, step), *basis, step);
        else
            below = read_in_parallel(range, staged, step).map();
        r = Qr(std::move(stacked), step).r();
    }
    return r;
}

LOWDIM_DEFINE double TallMatrix::squared_norm(const Context& context) const {
    if (sparse_) return sparse_->squared_norm(context);
    return parallel_sum(context, rows(), tile_rows<double>(), [&](Range r) {
        // In the same order, whatever the data's layout.
        Buffer<double> tile;
        fill(r, is_transposed() ? tile.shaped(cols(), r.size()).transposed()
                                : tile.shaped(r.size(), cols()));
        return Eigen::Map<const Vector>(tile.data(), r.size() * cols()).squaredNorm();
    });
}

template <class T>
Index TallMatrix::tile_rows() const {
    // A tile stays in the second-level cache for both its products, unless it would be too
    // short to repay reading the other factor. Transposed rows are read in whole cache lines.
    constexpr Index tile_bytes = 200'000;
    constexpr Index shortest = 48;
    constexpr Index tallest = 1536;
    const Index fitting = tile_bytes / Index(sizeof(T)) / std::max<Index>(1, cols());
    return round_up(std::clamp<Index>(fitting, is_transposed() ? 2 * shortest : shortest, tallest),
                    shortest / 2);
}

template <class T>
View<T> TallMatrix::shaped(Index count, Buffer<T>& buffer) const {
    return is_transposed() == x_.has_contiguous_rows() ? buffer.shaped(cols(), count).transposed()
                                                       : buffer.shaped(count, cols());
}

template <class T>
void TallMatrix::fill(Range r, View<T> out) const {
    if (!is_transposed()) return x_.read(r, runs_, out, shift_.data());
    std::vector<Range> runs;
    for (const Range run : runs_) {
        const Range part{std::max(run.begin, kept_[r.begin]),
                         std::min(run.end, kept_[r.end - 1] + 1)};
        if (part.size() > 0) runs.push_back(part);
    }
    x_.read({0, x_.rows()}, runs, out.transposed(), shift_.data());
}

template <class T>
View<T> TallMatrix::read(Range r, Buffer<T>& buffer) const {
    const View<T> out = shaped(r.size(), buffer);
    fill(r, out);
    return out;
}

template <class T>
View<T> TallMatrix::read_in_parallel(Range r, Buffer<T>& buffer, const Context& context) const {
    const View<T> out = shaped(r.size(), buffer);
    parallel_ranges(
        context, r.size(), std::max(2 * problems_per_task, grain_for(cols())),
        [&](Range part) { fill({r.begin + part.begin, r.begin + part.end}, out.row_range(part)); });
    return out;
}

LOWDIM_DEFINE Index TallMatrix::rows_per_sum(Index width, Index height) const {
    // A task has rows enough to repay clearing and adding its sum. Together the sums take at most
    // 64 MB.
    constexpr Index fewest_rows = 128;
    constexpr Index least_work = 2'000'000;
    constexpr Index most_sum_values = 1 << 23;
    const Index size = cols() * width;
    const Index most_tasks = std::min(2 + most_sum_values / size, most_partial_results);
    return round_up(std::max({fewest_rows, least_work / size, ceil_div(rows(), most_tasks)}),
                    height);
}

LOWDIM_DEFINE std::span<const std::byte> TallMatrix::memory_of(Range r) const {
    return x_.visit([&]<class Stored>(Stored stored) -> std::span<const std::byte> {
        if constexpr (!std::is_same_v<Stored, SparseView>) {
            const auto m = is_transposed() ? stored.transposed() : stored;
            if (m.col_stride == 1 && m.row_stride == m.cols && r.end <= rows())
                return std::as_bytes(std::span(m.row(r.begin), r.size() * m.cols));
        }
        return {};
    });
}

LOWDIM_DEFINE Rows TallMatrix::narrow_gram_times(const Rows& b, const Context& context) const {
    // Rows that lie together are read a few at a time, and stay in the nearest cache.
    constexpr Index tile_values = 2048;
    const bool lie_together = !memory_of({0, 1}).empty();
    const Index height =
        round_up(lie_together ? 1 + tile_values / cols() : tile_rows<double>(), narrow_rows);
    const Rows padded = padded_to_lanes(b, context);
    const Index grain = rows_per_sum(padded.cols(), narrow_rows);
    std::vector<Rows> parts(ceil_div(rows(), grain));
    parallel_ranges<Buffer<double>>(
        context, rows(), grain, [&](Range group, Buffer<double>& buffer) {
            Rows& part = parts[group.begin / grain] = Rows::Zero(cols(), padded.cols());
            const View<double> tile = shaped(height, buffer);
            for (Index top = group.begin; top < group.end; top += height) {
                const Index count = std::min(height, group.end - top);
                fill({top, top + count}, tile.row_range({0, count}));
                tile.row_range({count, round_up(count, narrow_rows)}).map().setZero();
                for (Index i = 0; i < count; i += narrow_rows)
                    add_narrow_gram(tile.row_range({i, i + narrow_rows}), padded, part,
                                    memory_of({top + height + i, top + height + i + narrow_rows}));
            }
        });
    Rows sum = sum_of(std::move(parts), context);
    sum.conservativeResize(Eigen::NoChange, b.cols());
    return sum;
}

template <class T, class MakeImage>
Rows TallMatrix::sum_over_tiles(Index width, const Context& context, MakeImage&& make_image) const {
    const Index height = tile_rows<T>();
    const Index grain = rows_per_sum(width, height);
    std::vector<Rows> parts(ceil_div(rows(), grain));
    parallel_ranges<Scratch<T>>(context, rows(), grain, [&](Range group, Scratch<T>& s) {
        Rows& part = parts[group.begin / grain] = Rows::Zero(cols(), width);
        for (Index top = group.begin; top < group.end; top += height) {
            const Range r{top, std::min(top + height, group.end)};
            const View<const T> tile = read(r, s.tile);
            make_image(r, tile, s.image);
            s.factor.pack(s.image);
            if constexpr (std::is_same_v<T, double>) {
                s.factor.multiply(tile.transposed(), part, Write::merge);
            } else {
                s.sum.resize(cols(), width);
                s.factor.multiply(tile.transposed(), s.sum);
                part += s.sum.template cast<double>();
            }
        }
    });
    return sum_of(std::move(parts), context);
}

LOWDIM_DEFINE bool suits_float(const Data& x, double spread) {
    // Sums of squares stay far from float's limits. Fewer values take no time in double either.
    constexpr double safe_spread = 1e10;
    constexpr Index few_values = 100'000;
    return x.is_float32() && spread > 1 / safe_spread && spread < safe_spread &&
           x.rows() * x.cols() > few_values;
}

}  // namespace lowdim::detail
