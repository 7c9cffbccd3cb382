// The doubly centred kernel H K H, with H = I - 1 1^T / n, as an operator on stored tiles.
#pragma once

#include "lowdim/linalg/krylov.hpp"
#include "lowdim/linalg/rounding.hpp"
#include "lowdim/pairwise/symmetric_tiles.hpp"

namespace lowdim {

/// What the tiles hold. Distances D stand for the kernel K = -D^2 / 2, formed on the fly.
enum class TileContent { kernel, distances };

class CentredKernel {
public:
    /// One pass finds the means of K's rows. `rounding` is that of the tiles' values.
    CentredKernel(const SymmetricTiles& tiles, TileContent content, const Context& context,
                  double rounding = rounding_of<double>)
        : tiles_(tiles), content_(content), n_(tiles.size()), rounding_(rounding) {
        Vector diagonal(n_);
        means_ = tiles
                     .sweep(1, context,
                            [&](const Tile& tile, double* rows, double* cols) {
                                for (Index i = 0; i < tile.rows.size(); ++i) {
                                    const Row row = kernel_row(tile, i);
                                    rows[i] += row.sum();
                                    if (tile.is_diagonal())
                                        diagonal[tile.rows.begin + i] = row[i];
                                    else
                                        Eigen::Map<Row>(cols) += row;
                                }
                            })
                     .head(n_) /
                 double(n_);
        require(means_.allFinite(),
                "the kernel or the squared distances overflow; rescale the data");
        offsets_ = Vector::Zero(tiles.padded_size());
        offsets_.head(n_) = means_.array() - means_.mean() / 2;
        trace_ = (diagonal - means_).sum();
    }

    const Vector& means() const { return means_; }
    /// The size of the rounding errors that centring leaves in the eigenvalues.
    double noise() const { return 4 * epsilon * double(n_) * means_.cwiseAbs().maxCoeff(); }
    double trace() const { return trace_; }

    /// The eigenvalue that rounding alone can make, beside some computed `eigenvalues`.
    double rounding_level(const Vector& eigenvalues) const {
        const double norm = std::max(eigenvalues.stableNorm(), -trace_);
        // Independent errors of size e in the entries have a norm of 2 e sqrt(n). Each entry may
        // carry a few roundings, and some rows are larger than the rest.
        constexpr double margin = 16;
        const double n = double(n_);
        const double typical_entry = means_.cwiseAbs().maxCoeff() + norm / n;
        return noise() + 2 * arithmetic_error * norm +
               margin * rounding_ * typical_entry * std::sqrt(n);
    }

    SymmetricOperator as_operator() const {
        return {n_,
                [this](const Rows& x, const Context& c) { return centered(times(centered(x), c)); },
                3 * square(double(n_))};
    }

    /// The lower triangle of H K H.
    Columns dense(const Context& context) const {
        auto all = uninitialized<Columns>(n_, n_);
        tiles_.sweep(0, context, [&](const Tile& tile, double*, double*) {
            for (Index i = 0; i < tile.rows.size(); ++i)
                all.row(tile.rows.begin + i).segment(tile.cols.begin, tile.cols.size()) =
                    centred_row(tile, i).head(tile.cols.size());
        });
        return all;
    }

    /// The Frobenius norm of H K H.
    double norm(const Context& context) const {
        const double scale = normalizing_scale(means_.cwiseAbs().maxCoeff());
        const Vector sums = tiles_.sweep(1, context, [&](const Tile& tile, double* rows, double*) {
            for (Index i = 0; i < tile.rows.size(); ++i)
                rows[i] += (tile.is_diagonal() ? 1 : 2) *
                           (scale * centred_row(tile, i).head(tile.cols.size())).square().sum();
        });
        return std::sqrt(sums.sum()) / scale;
    }

private:
    using Row = Eigen::Array<double, tile_size, 1>;
    static constexpr int lanes = Doubles::size;
    static constexpr int group = 4;

    Row kernel_row(const Tile& tile, Index i) const {
        const Eigen::Map<const Row> stored(tile.values + i * tile_size);
        if (content_ == TileContent::kernel) return stored;
        return -0.5 * stored.square();
    }
    Row centred_row(const Tile& tile, Index i) const {
        return kernel_row(tile, i) - offsets_.segment<tile_size>(tile.cols.begin).array() -
               offsets_[tile.rows.begin + i];
    }

    /// Four rows of a tile against one vector's worth of columns of X. Each entry is read once, and
    /// serves both K(i, j) x_j and K(j, i) x_i. `next` is fetched from memory meanwhile.
    static void rows_times(const double* rows, const double* next, Index count,
                           const double* x_rows, const double* x_cols, double* y_rows,
                           double* y_cols) {
        Doubles own[group], sums[group];
        LOWDIM_UNROLL for (int r = 0; r < group; ++r) {
            own[r] = Doubles::load(x_rows + r * lanes);
            sums[r] = 0.0;
        }
        for (Index j = 0; j < count; ++j) {
            prefetch(next + group * j);
            const Doubles other = Doubles::load(x_cols + j * lanes);
            Doubles mirrored = Doubles::load(y_cols + j * lanes);
            LOWDIM_UNROLL for (int r = 0; r < group; ++r) {
                const Doubles entry = rows[r * tile_size + j];
                sums[r] = fma(entry, other, sums[r]);
                mirrored = fma(entry, own[r], mirrored);
            }
            mirrored.store(y_cols + j * lanes);
        }
        LOWDIM_UNROLL for (int r = 0; r < group; ++r) {
            (Doubles::load(y_rows + r * lanes) + sums[r]).store(y_rows + r * lanes);
        }
    }

    /// K X. Within a tile's rows, X and the result are stored one vector's worth of columns at a
    /// time.
    Rows times(const Rows& x, const Context& context) const {
        const Index width = round_up(x.cols(), lanes);
        const Index slab = tile_size * lanes;
        const auto place = [&](Index i, Index c) {
            return i / tile_size * tile_size * width + c / lanes * slab + i % tile_size * lanes +
                   c % lanes;
        };
        Vector packed = Vector::Zero(tiles_.padded_size() * width);
        for (Index i = 0; i < n_; ++i)
            for (Index c = 0; c < x.cols(); ++c) packed[place(i, c)] = x(i, c);
        const Vector sums =
            tiles_.sweep(width, context, [&](const Tile& tile, double* y_rows, double* y_cols) {
                Eigen::Array<double, group * tile_size, 1> squared;
                double discarded[tile_size * lanes];
                if (tile.is_diagonal()) std::fill_n(discarded, slab, 0.0);
                const double* x_rows = &packed[tile.rows.begin * width];
                const double* x_cols = &packed[tile.cols.begin * width];
                for (Index i = 0; i < tile.rows.size(); i += group) {
                    const double* rows = tile.values + i * tile_size;
                    const double* const next = rows + group * tile_size;
                    if (content_ == TileContent::distances) {
                        squared = -0.5 * decltype(squared)::Map(rows).square();
                        rows = squared.data();
                    }
                    for (Index at = 0; at < tile_size * width; at += slab)
                        rows_times(rows, next, tile.cols.size(), x_rows + at + i * lanes,
                                   x_cols + at, y_rows + at + i * lanes,
                                   tile.is_diagonal() ? discarded : y_cols + at);
                }
            });
        Rows result(n_, x.cols());
        for (Index i = 0; i < n_; ++i)
            for (Index c = 0; c < x.cols(); ++c) result(i, c) = sums[place(i, c)];
        return result;
    }

    const SymmetricTiles& tiles_;
    TileContent content_;
    Index n_;
    double rounding_;
    double trace_ = 0;
    Vector means_, offsets_;  // (H K H)(i, j) = K(i, j) - offset_i - offset_j
};

}  // namespace lowdim
