// The data minus a row vector, as an operator. It is never formed: tiles are shifted as they are
// read, which also converts their element type and drops the columns that are not wanted.
#pragma once

#include "lowdim/detail/dense/product.hpp"
#include "lowdim/detail/support/columns.hpp"

namespace lowdim::detail {

class SparseCentred;

enum class Turning { if_wide, never };

/// M = X - 1 shift^T, by default transposed if need be so that rows() >= cols(). Functions with a
/// type `T` multiply within a tile in that precision, and carry sums across tiles in double.
class TallMatrix {
public:
    /// Dense columns whose `weights` are zero are left out.
    TallMatrix(const Data& x, const Vector& shift, const Vector& weights, const Context& context,
               Turning turning = Turning::if_wide);

    /// Whether M is the transpose: its rows are then the data's kept columns.
    bool is_transposed() const { return transposed_; }
    Index rows() const { return transposed_ ? std::ssize(kept_) : x_.rows(); }
    Index cols() const { return transposed_ ? x_.rows() : std::ssize(kept_); }
    const std::vector<Index>& kept_columns() const { return kept_; }

    /// The work of `gram` and, per vector, of `gram_times`, in operations of a matrix product.
    /// The factors are rough, and only steer the choice of a route.
    double gram_cost() const;
    double gram_times_cost() const;

    /// M B.
    template <class T = double>
    Rows times(const Rows& b, const Context& context) const;

    /// M^T Y.
    template <class T = double>
    Rows transposed_times(const Rows& y, const Context& context) const;

    /// M^T M B, reading the data once.
    template <class T = double>
    Rows gram_times(const Rows& b, const Context& context) const;

    /// The lower triangle of M^T M.
    template <class T = double>
    Columns gram(const Context& context) const;

    /// R of the QR factorisation of M, or of M * basis, absorbing one slab of rows at a time.
    Columns triangular_factor(const Columns* basis, const Context& context) const;

    double squared_norm(const Context& context) const;

private:
    template <class T>
    struct Scratch {
        Buffer<T> tile;
        Matrix<T> image, sum;
        PackedFactor<T> factor;
    };

    template <class T>
    Index tile_rows() const;

    /// Room for some rows of M, laid out as the data is.
    template <class T>
    View<T> shaped(Index count, Buffer<T>& buffer) const;

    template <class T>
    void fill(Range r, View<T> out) const;

    template <class T>
    View<T> read(Range r, Buffer<T>& buffer) const;

    template <class T>
    View<T> read_in_parallel(Range r, Buffer<T>& buffer, const Context& context) const;

    template <class Part>
    static void add_lower(std::span<Part> parts, Columns& total, const Context& context);

    /// Where the result is small, each slab of rows gets one thread and a result of its own, so
    /// that no data moves between caches. Slabs go in waves, and are added in order.
    template <class T>
    void add_slab_grams(Columns& total, Index depth, const Context& context) const;

    /// The rows of a task that adds to a result of its own, of `width` columns. A multiple of
    /// `height`.
    Index rows_per_sum(Index width, Index height) const;

    /// The memory that holds some rows of M, if they lie together there.
    std::span<const std::byte> memory_of(Range r) const;

    Rows narrow_gram_times(const Rows& b, const Context& context) const;

    /// The sum of tile^T * image over the tiles, where `make_image(rows, tile, image)` sets image.
    template <class T, class MakeImage>
    Rows sum_over_tiles(Index width, const Context& context, MakeImage&& make_image) const;

    Data x_;
    Vector shift_;
    std::vector<Range> runs_;
    std::vector<Index> kept_;
    bool transposed_;
    std::shared_ptr<const SparseCentred> sparse_;
};

/// Whether products of float data are both safe in float, and large enough to gain from it.
bool suits_float(const Data& x, double spread);

}  // namespace lowdim::detail
