// One of a pyramid of square meshes. A node stands for a cubic B-spline, and each of a coarser
// level's is exactly a sum of five of the finer one's along each axis, with weights 1 4 6 4 1 / 8.
#pragma once

#include "lowdim/detail/layout/mesh_stencils.hpp"
#include "lowdim/detail/support/memory.hpp"
#include "lowdim/detail/support/parallel.hpp"
#include "lowdim/detail/support/simd.hpp"

namespace lowdim::detail {

class MeshLevel {
public:
    /// How many points each node holds, and the forces there along both axes.
    View<float> masses, forces[2];

    void reshape(Index rows, Index cols) {
        const Index width = round_up(cols, block);
        // A growing map would otherwise need new memory at every step.
        float* const memory = memory_.reserve(Index(std::bit_ceil(std::size_t(3 * rows * width))));
        const auto plane = [&](int p) {
            return View<float>(memory + p * rows * width, rows, width, width);
        };
        masses = plane(0);
        forces[0] = plane(1);
        forces[1] = plane(2);
        cols_ = cols;
    }

    Index side() const { return std::max(masses.rows, cols_); }

    /// Node m stands for the finer nodes from 2m - 4 to 2m.
    void coarsen(const MeshLevel& fine, const Context& context) {
        reshape((fine.masses.rows + 5) / 2, (fine.cols_ + 5) / 2);
        constexpr float weights[] = {0.125f, 0.5f, 0.75f, 0.5f, 0.125f};
        for_each_row(0, context, [&](Index row, Buffer<float>& scratch) {
            const Index length = std::max(2 * masses.cols, fine.masses.cols) + 4;
            float* const line = scratch.reserve(length);
            std::fill_n(line, length, 0.0f);
            for (Index k = 0; k < 5; ++k)
                if (const Index from = 2 * row - k; from >= 0 && from < fine.masses.rows)
                    add_scaled(fine.masses.row(from), weights[k], line + 4, fine.masses.cols);
            float* const out = masses.row(row);
            for (Index m = 0; m < masses.cols; ++m) {
                const float* const five = line + 2 * m;
                out[m] = weights[0] * (five[0] + five[4]) + weights[1] * (five[1] + five[3]) +
                         weights[2] * five[2];
            }
        });
    }

    /// Sets the forces to those of the `coarser` level, if any, and of the `stencils`, wherever a
    /// node has mass. Returns the stencils' part of the sum of q over all pairs.
    double find_forces(const std::vector<Stencil>& stencils, const MeshLevel* coarser,
                       const Context& context) {
        std::vector<double> sums(masses.rows, 0.0);
        Index taps = 0;
        for (const Stencil& stencil : stencils) taps += 2 * stencil.radius();
        for_each_row(taps, context, [&](Index row, Buffer<float>& scratch) {
            for (int c = 0; c < 2; ++c) {
                if (coarser)
                    refine(coarser->forces[c], row, forces[c].row(row), scratch);
                else
                    std::fill_n(forces[c].row(row), masses.cols, 0.0f);
            }
            const Range held = held_columns(row);
            if (held.size() == 0) return;
            for (const Stencil& stencil : stencils)
                sums[row] += sum_along(stencil, row, held, sum_across(stencil, row, held, scratch));
        });
        return std::accumulate(sums.begin(), sums.end(), 0.0);
    }

private:
    /// Two vectors at a time keep the arithmetic busy.
    static constexpr int vectors = 2;
    static constexpr Index block = vectors * Floats::size;

    /// For a task that applies so many `taps` of stencils to each node.
    template <class Task>
    void for_each_row(Index taps, const Context& context, Task&& task) {
        constexpr Index operations_per_node = 32;
        constexpr Index operations_per_tap = 5;
        const Index grain =
            grain_for((operations_per_node + operations_per_tap * taps) * masses.cols);
        scratch_.run(context, ceil_div(masses.rows, grain), [&](Index t, Buffer<float>& scratch) {
            const Range rows = piece(t, grain, masses.rows);
            for (Index row = rows.begin; row < rows.end; ++row) task(row, scratch);
        });
    }

    static void add_scaled(const float* from, float factor, float* to, Index count) {
        for (Index m = 0; m < count; m += Floats::size)
            fma(Floats::load(from + m), factor, Floats::load(to + m)).store(to + m);
    }

    void refine(View<float> coarse, Index row, float* out, Buffer<float>& scratch) const {
        const Index length = std::max(coarse.cols, masses.cols / 2 + 2);
        float* const line = scratch.reserve(length);
        std::fill_n(line, length, 0.0f);
        if (row % 2 == 0) add_scaled(coarse.row(row / 2), 0.125f, line, coarse.cols);
        add_scaled(coarse.row(row / 2 + 1), row % 2 ? 0.5f : 0.75f, line, coarse.cols);
        add_scaled(coarse.row(row / 2 + 2), row % 2 ? 0.5f : 0.125f, line, coarse.cols);
        for (Index m = 0; m < masses.cols / 2; ++m) {
            out[2 * m] = 0.125f * (line[m] + line[m + 2]) + 0.75f * line[m + 1];
            out[2 * m + 1] = 0.5f * (line[m + 1] + line[m + 2]);
        }
    }

    /// The blocks from a row's first mass to its last.
    Range held_columns(Index row) const {
        const auto is_empty = [&](Index first) {
            const float* const from = masses.row(row) + first;
            return !(0.0f < Floats::load(from) + Floats::load(from + Floats::size)).any();
        };
        Range held{0, masses.cols};
        while (held.size() > 0 && is_empty(held.begin)) held.begin += block;
        while (held.size() > 0 && is_empty(held.end - block)) held.end -= block;
        return held;
    }

    /// A row's masses after a stencil's even and odd weights have acted across the rows.
    struct Lines {
        float *evens, *odds;
    };

    /// For the `held` columns, and the stencil's radius beyond them.
    Lines sum_across(const Stencil& stencil, Index row, Range held, Buffer<float>& scratch) const {
        const Index radius = stencil.radius();
        const Index margin = round_up(radius, block);
        const Index length = masses.cols + 2 * margin;
        float* const evens = scratch.reserve(2 * length) + margin;
        float* const odds = evens + length;
        const float* const even = stencil.even.data();
        const float* const odd = stencil.odd.data();
        const float* const centre = masses.row(row);
        const Index above = std::min(radius, row);
        const Index below = std::min(radius, masses.rows - 1 - row);
        for (Index m = held.begin - margin; m < held.end + margin; m += block) {
            Floats even_sum[vectors], odd_sum[vectors];
            const bool is_inside = m >= 0 && m < masses.cols;
            LOWDIM_UNROLL for (int v = 0; v < vectors; ++v) {
                odd_sum[v] = 0.0f;
                even_sum[v] =
                    is_inside ? even[0] * Floats::load(centre + m + v * Floats::size) : 0.0f;
            }
            for (Index k = 1; is_inside && k <= radius; ++k) {
                LOWDIM_UNROLL for (int v = 0; v < vectors; ++v) {
                    const float* const at = centre + m + v * Floats::size;
                    const Floats before = k <= above ? Floats::load(at - k * masses.cols) : 0.0f;
                    const Floats after = k <= below ? Floats::load(at + k * masses.cols) : 0.0f;
                    even_sum[v] = fma(before + after, even[k], even_sum[v]);
                    odd_sum[v] = fma(before - after, odd[k], odd_sum[v]);
                }
            }
            LOWDIM_UNROLL for (int v = 0; v < vectors; ++v) {
                even_sum[v].store(evens + m + v * Floats::size);
                odd_sum[v].store(odds + m + v * Floats::size);
            }
        }
        return {evens, odds};
    }

    /// Adds the stencil's forces on the `held` columns, and returns their part of the sum of q.
    double sum_along(const Stencil& stencil, Index row, Range held, Lines lines) const {
        const Index radius = stencil.radius();
        const auto [evens, odds] = lines;
        const float* const even = stencil.even.data();
        const float* const odd = stencil.odd.data();
        const float* const centre = masses.row(row);
        Floats total = 0.0f;
        for (Index m = held.begin; m < held.end; m += block) {
            Floats kernel[vectors], force[2][vectors];
            LOWDIM_UNROLL for (int v = 0; v < vectors; ++v) {
                kernel[v] = even[0] * Floats::load(evens + m + v * Floats::size);
                force[0][v] = even[0] * Floats::load(odds + m + v * Floats::size);
                force[1][v] = 0.0f;
            }
            for (Index k = 1; k <= radius; ++k) {
                LOWDIM_UNROLL for (int v = 0; v < vectors; ++v) {
                    const Index at = m + v * Floats::size;
                    const Floats before = Floats::load(evens + at - k);
                    const Floats after = Floats::load(evens + at + k);
                    const Floats across = Floats::load(odds + at - k) + Floats::load(odds + at + k);
                    kernel[v] = fma(before + after, even[k], kernel[v]);
                    force[0][v] = fma(across, even[k], force[0][v]);
                    force[1][v] = fma(before - after, odd[k], force[1][v]);
                }
            }
            LOWDIM_UNROLL for (int v = 0; v < vectors; ++v) {
                const Index at = m + v * Floats::size;
                total = fma(kernel[v], Floats::load(centre + at), total);
                LOWDIM_UNROLL for (int c = 0; c < 2; ++c) {
                    float* const out = forces[c].row(row) + at;
                    fma(force[c][v], stencil.force_weight, Floats::load(out)).store(out);
                }
            }
        }
        return double(stencil.kernel_weight) * double(total.sum());
    }

    Index cols_ = 0;  // before padding
    Buffer<float> memory_;
    PerThread<Buffer<float>> scratch_;
};

}  // namespace lowdim::detail
