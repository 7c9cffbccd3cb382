// The definitions for unit_rows.hpp.
#pragma once

#include "lowdim/detail/pairwise/unit_rows.hpp"
#include "lowdim/detail/support/parallel.hpp"

namespace lowdim::detail {

LOWDIM_DEFINE UnitRows unit_rows(const Data& x, bool centre, const Context& context) {
    Vector is_zero(x.rows());
    const auto normalize = [&](Index i, double* first, Index count) {
        const std::span row(first, count);
        if (centre) {
            // Shifting by an entry first makes a constant row exactly zero.
            const double pivot = row[0];
            double sum = 0;
            for (double& value : row) sum += value -= pivot;
            for (double& value : row) value -= sum / double(count);
        }
        double largest = 0;
        double squares = 0;
        for (const double value : row) largest = std::max(largest, std::abs(value));
        is_zero[i] = largest == 0;
        if (largest == 0) return;
        for (double& value : row) squares += square(value /= largest);
        for (double& value : row) value /= std::sqrt(squares);
    };
    if (x.sparse() && !centre) {
        Sparse unit{x.cols()};
        unit.append(*x.sparse());
        for (Index i = 0; i < x.rows(); ++i)
            normalize(i, unit.values.data() + unit.starts[i], unit.starts[i + 1] - unit.starts[i]);
        return {Data::owning(std::move(unit)), is_zero};
    }
    require_memory(8 * double(x.rows()) * double(x.cols()), "Normalising the rows", "");
    auto unit = uninitialized<Rows>(x.rows(), x.cols());
    parallel_ranges(context, x.rows(), grain_for(x.cols()), [&](Range rows) {
        x.read(rows, Range{0, x.cols()}, View<double>(unit).row_range(rows));
        for (Index i = rows.begin; i < rows.end; ++i) normalize(i, &unit(i, 0), x.cols());
    });
    return {Data::owning(std::move(unit)), is_zero};
}

}  // namespace lowdim::detail
