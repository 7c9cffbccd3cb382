// Points in float, grouped into compact blocks and laid out for the product kernel.
#pragma once

#include "lowdim/detail/dense/eigh.hpp"
#include "lowdim/detail/neighbors/nearest.hpp"
#include "lowdim/detail/neighbors/split_tree.hpp"
#include "lowdim/detail/support/columns.hpp"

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
            radii_[b] = (points.rowwise() - centres_.row(b)).rowwise().norm().maxCoeff();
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
        Eigen::MatrixXf sample(dims, count);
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

/// Both sides of a search as blocks, in common units.
class BlockedSearch {
public:
    BlockedSearch(const Search& search, const Context& context) : search_(search) {
        const Vector centre = typical_row(search.training);
        double reach = summarize_columns(search.training, context).magnitude_about(centre);
        if (search.queries)
            reach = std::max(reach,
                             summarize_columns(*search.queries, context).magnitude_about(centre));
        // Small differences stay clear of underflow, and squares are still far from overflow.
        constexpr double headroom = 1024;
        scale_ = headroom * normalizing_scale(std::max(reach, smallest_difference));
        training_.emplace(search.training, centre, scale_, context);
        if (search.queries) queries_.emplace(*search.queries, centre, scale_, context);
    }

    const Search& search() const { return search_; }
    const PointBlocks& training() const { return *training_; }
    const PointBlocks& sought() const { return queries_ ? *queries_ : *training_; }
    Index dims() const { return search_.training.cols(); }

    /// A half squared distance from float products errs by less than this times the half norms.
    float error() const {
        constexpr Index other_roundings = 16;  // of the points, their norms and the sums
        return float(dims() + other_roundings) * float(rounding_of<float>);
    }
    static constexpr float underflow = float(tiny_float);
    float upper_bound(Index position, Index other, float lower_bound) const {
        return lower_bound + underflow +
               2 * error() * (sought().half_norms()[position] + training_->half_norms()[other]);
    }
    /// Half a squared distance of the data in the blocks' units, rounded up.
    float in_block_units(double squared) const {
        return float(squared * square(scale_) / 2 * (1 + float_slack)) + underflow;
    }

    struct Scratch {
        Buffer<double> own, other;
    };
    const double* sought_row(Index position, Scratch& scratch) const {
        return search_.sought().row(sought().id(position), scratch.own);
    }
    /// From the data's own values, by direct differences.
    LOWDIM_INLINE double squared_distance(const double* own, Id row, Scratch& scratch) const {
        const double* const other = search_.training.row(row, scratch.other);
        Doubles sums = 0.0;
        Index c = 0;
        for (; c + Doubles::size <= dims(); c += Doubles::size) {
            const Doubles gap = Doubles::load(own + c) - Doubles::load(other + c);
            sums = fma(gap, gap, sums);
        }
        for (; c < dims(); ++c) {
            const Doubles gap = (Doubles::ramp(0) < 1.0) & (own[c] - other[c]);
            sums = fma(gap, gap, sums);
        }
        return sums.sum();
    }

private:
    /// The medians of a sample: unlike the mean, outliers cannot drag them away from the bulk.
    static Vector typical_row(const Data& x) {
        constexpr Index sample_size = 63;
        Columns sample =
            x.select_rows(sample_indices(x.rows(), std::min(sample_size, x.rows()), 0)).dense();
        const Index count = sample.rows();
        for (auto column : sample.colwise())
            std::nth_element(column.data(), column.data() + count / 2, column.data() + count);
        return sample.row(count / 2);
    }

    Search search_;
    double scale_ = 1;
    std::optional<PointBlocks> training_, queries_;
};

}  // namespace lowdim::detail
