// The doubly centred kernel H K H, with H = I - 1 1^T / n, as an operator on stored tiles.
#pragma once

#include "lowdim/detail/pairwise/symmetric_tiles.hpp"
#include "lowdim/linalg.hpp"

namespace lowdim::detail {

struct KernelOfDistance {
    LOWDIM_INLINE Doubles operator()(Doubles d) const { return -0.5 * d * d; }
};

/// What the tiles hold. Distances D stand for the kernel K = -D^2 / 2, formed on the fly.
enum class TileContent { kernel, distances };

class CentredKernel {
public:
    /// One pass finds the means of K's rows. `rounding` is that of the tiles' values.
    CentredKernel(const SymmetricTiles& tiles, TileContent content, const Context& context,
                  double rounding = rounding_of<double>);

    const Vector& means() const { return means_; }
    /// The size of the rounding errors that centring leaves in the eigenvalues.
    double noise() const { return 4 * epsilon * double(n_) * means_.cwiseAbs().maxCoeff(); }
    double trace() const { return trace_; }

    /// The eigenvalue that rounding alone can make, beside some computed `eigenvalues`.
    double rounding_level(const Vector& eigenvalues) const;

    SymmetricOperator as_operator() const;

    /// The lower triangle of H K H.
    Columns dense(const Context& context) const;

    /// The Frobenius norm of H K H.
    double norm(const Context& context) const;

private:
    using Row = Eigen::Array<double, tile_size, 1>;

    Row kernel_row(const Tile& tile, Index i) const;
    Row centred_row(const Tile& tile, Index i) const;

    /// K X. Within a tile's rows, X and the result are stored one vector's worth of columns at a
    /// time.
    Rows times(const Rows& x, const Context& context) const;

    const SymmetricTiles& tiles_;
    TileContent content_;
    Index n_;
    double rounding_;
    double trace_ = 0;
    Vector means_, offsets_;  // (H K H)(i, j) = K(i, j) - offset_i - offset_j
};

}  // namespace lowdim::detail
