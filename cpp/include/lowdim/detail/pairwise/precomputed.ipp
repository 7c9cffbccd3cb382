// The definitions for precomputed.hpp.
#pragma once

#include "lowdim/detail/pairwise/precomputed.hpp"
#include "lowdim/detail/support/csr.hpp"
#include "lowdim/detail/support/matching.hpp"

namespace lowdim::detail {

LOWDIM_DEFINE double typical_value(std::vector<double> values) {
    std::erase_if(values, [](double value) { return !(value > 0 && value < infinity); });
    if (values.empty()) return 0;
    const auto middle = values.begin() + (std::ssize(values) - 1) / 2;
    std::nth_element(values.begin(), middle, values.end());
    return *middle;
}

LOWDIM_DEFINE double typical_value(const Pairs& pairs) {
    constexpr Index sampled_rows = 16;
    const Index count = std::min(sampled_rows, pairs.rows);
    std::vector<double> values(count * pairs.cols);
    for (Index s = 0; s < count; ++s) {
        const Index i = s * pairs.rows / count;
        double* const row = values.data() + s * pairs.cols;
        pairs.fill({i, i + 1}, {0, pairs.cols}, {row, 1, pairs.cols, pairs.cols});
        if (pairs.rows == pairs.cols) row[i] = 0;
    }
    return typical_value(std::move(values));
}

/// Whether the triangle above the diagonal, or the one below, holds only zeros and NaN.
inline bool is_empty_triangle(const Data& values, bool upper) {
    Buffer<double> scratch;
    for (Index i = 0; i < values.rows(); ++i) {
        const ConstView part =
            values.block({i, i + 1}, upper ? Range{i + 1, values.cols()} : Range{0, i}, scratch);
        for (Index j = 0; j < part.cols; ++j)
            if (std::abs(part(0, j)) > 0) return false;
    }
    return true;
}

/// The entries with the triangle that was left empty taken from the other; nothing if none was.
inline std::optional<Pairs> mirrored_triangle(const Data& values) {
    const bool no_upper = is_empty_triangle(values, true);
    if (no_upper == is_empty_triangle(values, false)) return {};
    return stored_pairs(values).then([values, no_upper](Range r, Range c, View<double> out) {
        Buffer<double> scratch;
        const ConstView mirrored = values.block(c, r, scratch).transposed();
        for (Index i = 0; i < out.rows; ++i)
            for (Index j = 0; j < out.cols; ++j)
                if ((r.begin + i < c.begin + j) == no_upper) out(i, j) = mirrored(i, j);
    });
}

inline Pairs cleaned(const Pairs& pairs, DistanceCleaner clean) {
    return pairs.then([clean](Range r, Range c, View<double> out) {
        for (Index i = 0; i < out.rows; ++i)
            for (Index j = 0; j < out.cols; ++j)
                out(i, j) = clean(out(i, j), r.begin + i, c.begin + j);
    });
}

LOWDIM_DEFINE Pairs given_kernel(const Data& values) {
    require_square(values, "kernel");
    return mirrored_triangle(values).value_or(symmetrized_pairs(values));
}

LOWDIM_DEFINE Pairs given_among(const Data& values, Gaps gaps, const char* name) {
    require_square(values, "distance");
    const Pairs raw = with_zero_diagonal(mirrored_triangle(values).value_or(stored_pairs(values)));
    const DistanceCleaner clean(typical_value(raw), gaps, name);
    clean.require_squarable();
    return cleaned(raw, clean);
}

LOWDIM_DEFINE Pairs given_from(const Data& values, const Data& training, Gaps gaps) {
    if (values.rows() == values.cols() && same_values(values, training))
        return given_among(values, gaps);
    const Pairs raw = stored_pairs(values);
    return cleaned(raw, {typical_value(raw), gaps, "X"});
}

LOWDIM_DEFINE Pairs given_symmetric(const Data& values, Gaps gaps, const char* name) {
    require(!values.sparse(), name,
            " must be a dense matrix: a sparse one does not say what its absent entries mean");
    const Pairs rows = given_among(values, gaps, name);
    const DistanceCleaner clean(typical_value(rows), gaps, name);
    return rows.then([rows, clean](Range r, Range c, View<double> out) {
        Rows mirrored(c.size(), r.size());
        rows.fill(c, r, mirrored);
        for (Index i = 0; i < out.rows; ++i)
            for (Index j = 0; j < out.cols; ++j)
                out(i, j) = clean.symmetrized(out(i, j), mirrored(j, i), r.begin + i, c.begin + j);
    });
}

LOWDIM_DEFINE Data graph_with_both_triangles(const Data& values, const Context& context) {
    const SparseView graph = *values.sparse();
    bool above = false;
    bool below = false;
    for (Index i = 0; i < graph.rows; ++i)
        if (graph.entries(i) > 0) {
            below |= graph.indices[graph.starts[i]] < i;
            above |= graph.indices[graph.starts[i + 1] - 1] > i;
        }
    if (above == below) return values;
    const FixedSparse mirrored = transpose(graph, context);
    Sparse both{graph.cols};
    both.reserve(2 * graph.entries());
    for (Index i = 0; i < graph.rows; ++i) {
        merge_rows(graph, i, mirrored, i, 0, [&](Id j, double a, double b) { both.add(j, a + b); });
        both.end_row();
    }
    return Data::owning(std::move(both));
}

LOWDIM_DEFINE DistanceCleaner graph_cleaner(SparseView graph) {
    // A prime, so that no column of a regular graph is favoured.
    constexpr Index sampled_entries = 4099;
    const Index count = std::min(sampled_entries, graph.entries());
    std::vector<double> values;
    for (Index s = 0; s < count; ++s) values.push_back(graph.values[s * graph.entries() / count]);
    return {typical_value(std::move(values)), Gaps::refused, "X"};
}

}  // namespace lowdim::detail
