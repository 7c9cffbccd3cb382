// t-SNE's repulsion in the plane, in time linear in the points and in the map's area. The points
// are spread on a mesh, each Gaussian of the kernel acts on the coarsest level that resolves it,
// and the points read the forces back. Both ways use the same weights, so no point or cluster
// pushes itself.
#pragma once

#include <deque>

#include "lowdim/detail/layout/mesh_frame.hpp"
#include "lowdim/detail/layout/mesh_level.hpp"

namespace lowdim::detail {

class ForceMesh {
public:
    explicit ForceMesh(MapKernel kernel) : kernel_(kernel) {}

    /// Sets row i of `forces` to the sum over j of q w (y_i - y_j). Returns Z.
    double repel(const Points& y, const MeshFrame& frame, Points& forces, const Context& context) {
        low_ = frame.low;
        inverse_spacing_ = float(1 / frame.spacing);
        level(0).reshape(Index(frame.nodes(0)), Index(frame.nodes(1)));
        last_cell_ = Eigen::Array2d(frame.nodes(0) - 4, frame.nodes(1) - 4).cast<float>();
        sort_by_row(y, context);
        spread(context);
        Index top = 0;
        for (; level(top).side() > widest_top_level; ++top)
            level(top + 1).coarsen(level(top), context);
        if (!stencils_ || stencils_->spacing != frame.spacing || stencils_->top() != top)
            stencils_.emplace(kernel_, frame.spacing, top);
        const double n = double(y.rows());
        // Each point has met itself too.
        double z = stencils_->constant * n * n - n;
        for (Index l = top; l >= 0; --l)
            z += level(l).find_forces(stencils_->levels[l], l < top ? &level(l + 1) : nullptr,
                                      context);
        read_back(y, forces, context);
        return z;
    }

private:
    MeshLevel& level(Index l) {
        if (l == std::ssize(levels_)) levels_.emplace_back();
        return levels_[l];
    }

    /// In cells. A map that has diverged stays on the mesh.
    LOWDIM_INLINE float position(const Points& y, Index i, int axis) const {
        const float cells = (y.data()[2 * i + axis] - low_[axis]) * inverse_spacing_;
        return cells > 0 ? std::min(cells, last_cell_[axis]) : 0.0f;
    }

    /// The first of the four nodes that a position touches, and their weights.
    struct Spline {
        Index first;
        Eigen::Array4f weights;

        LOWDIM_INLINE explicit Spline(float position) : first(Index(position)) {
            using Four = Eigen::Array4f;
            const float t = position - float(first);
            weights =
                ((Four(-1, 3, -3, 1) / 6 * t + Four(3, -6, 3, 0) / 6) * t + Four(-3, 0, 3, 0) / 6) *
                    t +
                Four(1, 4, 1, 0) / 6;
        }
    };

    /// A stable counting sort of the positions.
    void sort_by_row(const Points& y, const Context& context) {
        const Index rows = level(0).masses.rows;
        // Each task has a counter for each row, which one thread then goes through.
        constexpr Index points_per_counter = 16;
        const Index grain = std::max(points_per_task / 2, points_per_counter * rows);
        Matrix<Id> next = Matrix<Id>::Zero(ceil_div(y.rows(), grain), rows);
        parallel_ranges(context, y.rows(), grain, [&](Range part) {
            Id* const counts = &next(part.begin / grain, 0);
            for (Index i = part.begin; i < part.end; ++i) ++counts[Index(position(y, i, 0))];
        });
        row_starts_.assign(rows + 1, 0);
        for (Id row = 0, total = 0; row < rows; row_starts_[++row] = total)
            for (Id& count : next.col(row)) total += std::exchange(count, total);
        sorted_.resize(y.rows(), 2);
        parallel_ranges(context, y.rows(), grain, [&](Range part) {
            Id* const places = &next(part.begin / grain, 0);
            for (Index i = part.begin; i < part.end; ++i) {
                const float across = position(y, i, 0);
                float* const to = sorted_.data() + 2 * Index(places[Index(across)]++);
                to[0] = across;
                to[1] = position(y, i, 1);
            }
        });
    }

    /// Each task sums a band of rows, in double since a node can hold a whole cluster.
    void spread(const Context& context) {
        const View<float> masses = level(0).masses;
        // A point touches four rows, so each band also meets those of the three rows before it.
        constexpr Index margin = 3;
        // Lower bands repeat more of that work, and higher ones leave the cache.
        constexpr Index usual_bands = 16;
        constexpr Index lowest = 4;
        constexpr Index highest = 16;
        const Index height = std::clamp(masses.rows / usual_bands, lowest, highest);
        bands_.run(
            context, ceil_div(masses.rows, height), [&](Index band, Buffer<double>& scratch) {
                const Range own = piece(band, height, masses.rows);
                const Index first = std::max<Index>(own.begin - margin, 0);
                const View<double> sums = scratch.shaped(height + 2 * margin, masses.cols);
                std::fill_n(sums.data, sums.rows * sums.cols, 0.0);
                for (Index p = row_starts_[first]; p < row_starts_[own.end]; ++p) {
                    const Spline across(sorted_.data()[2 * p]);
                    const Spline along(sorted_.data()[2 * p + 1]);
                    const Eigen::Array4d line = along.weights.cast<double>();
                    LOWDIM_UNROLL for (int k = 0; k < 4; ++k) {
                        Eigen::Array4d::Map(sums.row(across.first - first + k) + along.first) +=
                            double(across.weights[k]) * line;
                    }
                }
                std::copy_n(sums.row(own.begin - first), own.size() * masses.cols,
                            masses.row(own.begin));
            });
    }

    void read_back(const Points& y, Points& forces, const Context& context) {
        const MeshLevel& finest = level(0);
        parallel_ranges(context, y.rows(), points_per_task / 4, [&](Range part) {
            for (Index i = part.begin; i < part.end; ++i) {
                const Spline across(position(y, i, 0));
                const Spline along(position(y, i, 1));
                LOWDIM_UNROLL for (int c = 0; c < 2; ++c) {
                    Eigen::Array4f line = Eigen::Array4f::Zero();
                    LOWDIM_UNROLL for (int k = 0; k < 4; ++k) {
                        line += across.weights[k] *
                                Eigen::Array4f::Map(finest.forces[c].row(across.first + k) +
                                                    along.first);
                    }
                    forces.data()[2 * i + c] = (line * along.weights).sum();
                }
            }
        });
    }

    MapKernel kernel_;
    std::optional<MeshStencils> stencils_;
    Eigen::Array2f low_, last_cell_;
    float inverse_spacing_ = 1;
    std::deque<MeshLevel> levels_;
    Points sorted_;
    std::vector<Index> row_starts_;
    PerThread<Buffer<double>> bands_;
};

}  // namespace lowdim::detail
