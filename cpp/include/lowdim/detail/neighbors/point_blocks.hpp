// Points in float, grouped into compact blocks and laid out for the product kernel.
#pragma once

#include <optional>

#include "lowdim/data.hpp"
#include "lowdim/detail/neighbors/split_tree.hpp"
#include "lowdim/detail/support/simd.hpp"

namespace lowdim::detail {

/// More than the few roundings in float that a bound goes through.
inline constexpr double float_slack = 1e-6;

class PointBlocks {
public:
    static constexpr int panel_vectors = 3;
    static constexpr int panel_width = panel_vectors * Floats::size;
    /// Whole panels for every vector width. Smaller blocks prune better, and cost more to pair up.
    static constexpr Index block_size = 192;

    /// The points are (x - centre) * scale.
    PointBlocks(const Data& x, const Vector& centre, double scale, const Context& context)
        : dims_(x.cols()),
          size_(x.rows()),
          tree_(size_, block_size),
          centres_(count(), dims_),
          radii_(count()),
          panels_(count() * block_size * dims_),
          half_norms_(count() * block_size, std::numeric_limits<float>::quiet_NaN()) {
        const auto read = [&](Id id, double* out) {
            x.read({id, id + 1}, Range{0, dims_}, View<double>(out, 1, dims_, dims_),
                   centre.data());
            for (Index c = 0; c < dims_; ++c) out[c] *= scale;
        };
        // The panels' memory first holds the points row by row, to be split.
        const View<float> rows(panels_.data(), size_, dims_, dims_);
        parallel_ranges<Vector>(context, size_, grain_for(dims_), [&](Range part, Vector& row) {
            row.resize(dims_);
            for (Index i = part.begin; i < part.end; ++i) {
                read(Id(i), row.data());
                Eigen::Map<Eigen::VectorXf>(rows.row(i), dims_) = row.cast<float>();
            }
        });
        tree_.split(context,
                    [&](std::span<SplitTree::Keyed> own) { project_on_main_axis(rows, own); });
        parallel_for<Rows>(context, count(), [&](Index b, Rows& points) {
            const Range range = block(b);
            points.resize(range.size(), dims_);
            std::fill_n(panels_.data() + range.begin * dims_, block_size * dims_, 0.0f);
            for (Index i = range.begin; i < range.end; ++i) {
                const auto point = points.row(i - range.begin);
                read(id(i), &points(i - range.begin, 0));
                float* const column = coordinates(i);
                for (Index c = 0; c < dims_; ++c) column[c * panel_width] = float(point[c]);
                half_norms_[i] = float(point.squaredNorm() / 2);
            }
            centres_.row(b) = points.colwise().mean();
            radii_[b] =
                std::sqrt((points.rowwise() - centres_.row(b)).rowwise().squaredNorm().maxCoeff());
        });
    }

    Index size() const { return size_; }
    Index count() const { return ceil_div(size_, block_size); }
    Range block(Index b) const { return piece(b, block_size, size_); }
    const std::vector<Id>& order() const { return tree_.order(); }
    /// The row of the data that stands at a position.
    Id id(Index position) const { return tree_.order()[position]; }
    /// A position's coordinates are `panel_width` apart, beside those of the next positions.
    float* coordinates(Index position) const {
        return panels_.data() + position / panel_width * panel_width * dims_ +
               position % panel_width;
    }
    /// |x|^2 / 2 by position; NaN past the last point, so that padding passes no comparison.
    const float* half_norms() const { return half_norms_.data(); }
    auto centre(Index b) const { return centres_.row(b); }
    double radius(Index b) const { return radii_[b]; }

private:
    /// Keys along the direction in which a sample of the points varies most, by power iteration.
    static void project_on_main_axis(View<float> rows, std::span<SplitTree::Keyed> own) {
        // A rough axis splits nearly as well as the true one.
        constexpr Index sample_size = 128;
        constexpr int steps = 5;
        const Index count = std::min(sample_size, std::ssize(own));
        const Index dims = rows.cols;
        const auto row = [&](Id id) {
            return Eigen::Map<const Eigen::VectorXf>(rows.row(id), dims);
        };
        ColumnsOf<float> sample(dims, count);
        for (Index i = 0; i < count; ++i) sample.col(i) = row(own[i * std::ssize(own) / count].id);
        sample.colwise() -= sample.rowwise().mean().eval();
        Eigen::VectorXf axis = sample.col(0);
        for (int step = 0; step < steps; ++step) {
            axis.normalize();
            axis = (sample * (sample.transpose() * axis).eval()).eval();
        }
        axis.normalize();
        for (SplitTree::Keyed& p : own) p.key = row(p.id).dot(axis);
    }

    Index dims_, size_;
    SplitTree tree_;
    Rows centres_;
    Vector radii_;
    Buffer<float> panels_;
    std::vector<float> half_norms_;
};

}  // namespace lowdim::detail
