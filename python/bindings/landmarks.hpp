// Landmark options and summaries, to and from dicts.
#pragma once

#include "convert.hpp"

namespace lowdim::python {

inline LandmarkOptions read_landmarks(const py::dict& fields) {
    LandmarkOptions options;
    read(fields, "n_landmarks", options.count);
    read(fields, "landmark_seed", options.seed);
    return options;
}

inline py::array index_array(const std::vector<Index>& indices) {
    return py::array(std::ssize(indices), indices.data());
}

/// In the order of `SummaryForm`.
inline constexpr const char* summary_forms[] = {"auto", "scatter", "factor", "low_rank", "moments"};

inline Summary read_summary(const py::dict& fields) {
    Summary summary;
    const auto form = std::ranges::find(summary_forms, fields["form"].cast<std::string>());
    require(form != std::end(summary_forms), "unknown form of summary");
    summary.form = SummaryForm(form - summary_forms);
    read(fields, "rank", summary.rank);
    read(fields, "count", summary.count);
    read(fields, "mean", summary.mean);
    read(fields, "squares", summary.squares);
    read(fields, "matrix", summary.matrix);
    read(fields, "n_components", summary.n_components);
    read(fields, "adapts", summary.adapts);
    read(fields, "rounding", summary.rounding);
    read(fields, "mean_remainder", summary.mean_remainder);
    return summary;
}

inline py::dict summary_fields(Summary s) {
    return py::dict("form"_a = summary_forms[int(s.form)], "rank"_a = s.rank, "count"_a = s.count,
                    "mean"_a = std::move(s.mean), "squares"_a = std::move(s.squares),
                    "matrix"_a = std::move(s.matrix),
                    "n_components"_a = std::optional<Index>(s.n_components), "adapts"_a = s.adapts,
                    "rounding"_a = s.rounding, "mean_remainder"_a = std::move(s.mean_remainder));
}

}  // namespace lowdim::python
