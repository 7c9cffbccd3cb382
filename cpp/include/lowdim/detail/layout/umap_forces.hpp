// UMAP's forces on a vector's worth of points, a point to a lane. Lengths are in the curve's unit,
// so the similarity of two points is q = 1 / (1 + d^2b).
//
// A point i descends  sum_j -w_ij log q_ij  +  repulsion * mass_i * mean_k -log(1 - q_ik),
// with the mean over a sample of all the points. Forces are that gradient over -2b.
#pragma once

#include <array>

#include "lowdim/detail/sparse/sliced.hpp"
#include "lowdim/detail/support/gather.hpp"
#include "lowdim/detail/support/random.hpp"
#include "lowdim/detail/support/rough_power.hpp"

namespace lowdim::detail {

struct UmapForces {
    Index dims = 2;
    float b = 1;
    float repulsion = 1;

    /// The floats that a point takes in a map, which are whole gathers.
    Index stride() const { return dims == 2 ? 2 : round_up(dims, 4); }
};

/// Copies `out.rows` points of the `map` to `out`, one from each part of the `population`. Where
/// that lists near points together, such a sample covers the map more evenly than a free one.
inline void draw_repellers(const Matrix<float>& map, const std::vector<Id>& population,
                           Random& random, View<float> out) {
    const double part = double(population.size()) / double(out.rows);
    for (Index s = 0; s < out.rows; ++s) {
        const Index drawn = Index((double(s) + random.uniform()) * part);
        const Id point = population[std::min(drawn, std::ssize(population) - 1)];
        for (Index c = 0; c < out.cols; ++c) out(s, c) = map(point, c);
    }
}

/// So many independent sums keep the processor busy, however wide the points are.
inline constexpr int repellers_at_once = 4;

/// `Dims` is `Eigen::Dynamic` for the widths that have no code of their own.
template <int Dims>
class LaneForces {
public:
    static constexpr bool is_fixed = Dims != Eigen::Dynamic;
    static constexpr int gathered = Dims == 2 ? 2 : 4;
    using Points = std::conditional_t<is_fixed, std::array<Floats, round_up(Dims, gathered)>,
                                      std::vector<Floats>>;

    explicit LaneForces(const UmapForces& shape)
        : y(points(shape)), force(y), shape_(shape), towards_(y) {}

    /// Zeros.
    static Points points(const UmapForces& shape) {
        Points zeros;
        if constexpr (!is_fixed) zeros.resize(shape.stride());
        std::ranges::fill(zeros, Floats(0));
        return zeros;
    }

    Index dims() const { return is_fixed ? Dims : shape_.dims; }

    LOWDIM_INLINE void gather(const Matrix<float>& map, const Id* ids, Points& out) const {
        for_each_gather(map, ids, [&](Index first, const Floats* some, int count) {
            std::copy_n(some, count, &out[first]);
        });
    }

    /// Sets `force` to the repulsion of the `others`, whose number is a multiple of
    /// `repellers_at_once`.
    LOWDIM_INLINE void repel(View<const float> others, Floats mass) {
        // The push grows as 1 / d down to about the root of this. Sharper is too noisy to sample.
        constexpr float softening = 7e-3f;
        const Floats scale = mass * (shape_.repulsion / float(others.rows));
        for (Index c = 0; c < dims(); ++c) force[c] = 0;
        for (Index s = 0; s < others.rows; s += repellers_at_once) {
            const auto apart = [&](int r, Index c) { return y[c] - others.row(s + r)[c]; };
            Floats pushes[repellers_at_once];
            std::ranges::fill(pushes, Floats(softening));
            for (Index c = 0; c < dims(); ++c)
                LOWDIM_UNROLL for (int r = 0; r < repellers_at_once; ++r) {
                    pushes[r] = fma(apart(r, c), apart(r, c), pushes[r]);
                }
            LOWDIM_UNROLL for (Floats& push : pushes) {
                push = scale / fma(push, rough_power(push, shape_.b), push);
            }
            for (Index c = 0; c < dims(); ++c) {
                Floats sum = force[c];
                LOWDIM_UNROLL for (int r = 0; r < repellers_at_once; ++r) {
                    sum = fma(pushes[r], apart(r, c), sum);
                }
                force[c] = sum;
            }
        }
    }

    /// Adds the attraction along the edges of slice `s`. Returns its stiffness: a step of the
    /// attraction over that takes a point to a weighted mean of its neighbours.
    LOWDIM_INLINE Floats attract(const Matrix<float>& map, CsrView<float> edges, Index s) {
        // With b below 1, points that met would be tied infinitely stiffly.
        constexpr float softening = 3e-3f;
        Floats stiffness = 0;
        for (Index e = edges.starts[s], end = edges.starts[s + 1]; e < end; e += Floats::size) {
            const Floats squared = softening + measure(map, edges.indices + e);
            const Floats power = rough_power(squared, shape_.b);
            const Floats pull = Floats::load(edges.values + e) * (power / (1.0f + power)) / squared;
            for (Index c = 0; c < dims(); ++c) force[c] = fma(pull, towards_[c], force[c]);
            stiffness += pull;
        }
        return stiffness;
    }

    /// Adds `rate` times the step that the force asks for to the `velocity`, which keeps a share
    /// `momentum` of itself, and moves `y` by it.
    LOWDIM_INLINE void move(Floats stiffness, Floats mass, float rate, float momentum,
                            Floats* velocity) {
        // For points with no edge, or only long ones.
        constexpr float least_stiffness = 0.025f;
        constexpr float longest_step = 2;
        const Floats scale = rate / fma(mass, least_stiffness, stiffness);
        Floats squared = 0;
        for (Index c = 0; c < dims(); ++c) {
            velocity[c] = fma(velocity[c], momentum, scale * force[c]);
            squared = fma(velocity[c], velocity[c], squared);
        }
        const Floats kept = longest_step / sqrt(max(squared, square(longest_step)));
        for (Index c = 0; c < dims(); ++c) {
            velocity[c] = velocity[c] * kept;
            y[c] += velocity[c];
        }
    }

    /// Writes `y` to the rows of `map` from `first`.
    LOWDIM_INLINE void store(Matrix<float>& map, Index first) const {
        for (Index c = 0; c < dims(); ++c) {
            float lanes[Floats::size];
            y[c].store(lanes);
            for (int l = 0; l < Floats::size; ++l) map(first + l, c) = lanes[l];
        }
    }

    Points y, force;

private:
    /// Sets the ways from `y` to the points `ids`, and returns their squared lengths.
    LOWDIM_INLINE Floats measure(const Matrix<float>& map, const Id* ids) {
        Floats squared = 0;
        Floats* const towards = towards_.data();
        for_each_gather(map, ids, [&](Index first, const Floats* some, int count) {
            // A sum of its own, so that the gathers of a wide point do not wait for each other.
            Floats part = 0;
            LOWDIM_UNROLL for (int l = 0; l < count; ++l) {
                const Floats way = towards[first + l] = some[l] - y[first + l];
                part = fma(way, way, part);
            }
            squared += part;
        });
        return squared;
    }

    /// Calls `use(first, coordinates, count)` for the points `ids`, a few coordinates at a time.
    template <class Use>
    LOWDIM_INLINE void for_each_gather(const Matrix<float>& map, const Id* ids, Use&& use) const {
        if constexpr (is_fixed) {
            LOWDIM_UNROLL for (int c = 0; c < Dims; c += gathered) {
                gather_from(map, ids, c, std::min(gathered, Dims - c), use);
            }
        } else {
            for (Index c = 0; c < std::ssize(y); c += gathered)
                gather_from(map, ids, c, gathered, use);
        }
    }

    template <class Use>
    LOWDIM_INLINE void gather_from(const Matrix<float>& map, const Id* ids, Index first, int count,
                                   Use&& use) const {
        Floats some[gathered];
        gather_points(map.data() + first, ids, some, std::ssize(y));
        use(first, some, count);
    }

    UmapForces shape_;
    Points towards_;
};

/// Calls `work` with the `LaneForces` for this shape. Plots have 2 or 3 axes, and topic models 5.
template <class Work>
LOWDIM_INLINE void with_lane_forces(const UmapForces& shape, Work&& work) {
    if (shape.dims == 2) return work(LaneForces<2>(shape));
    if (shape.dims == 3) return work(LaneForces<3>(shape));
    if (shape.dims == 5) return work(LaneForces<5>(shape));
    work(LaneForces<Eigen::Dynamic>(shape));
}

/// The share of the full rate at a step. It falls to 0, and the sampling's noise with it.
inline float cooled(Index step, Index steps) {
    return float(std::pow(1 - double(step) / double(steps), 1.5));
}

}  // namespace lowdim::detail
