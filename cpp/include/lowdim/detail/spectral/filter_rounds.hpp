// The rounds of a Chebyshev filter on [cut, top]. Ritz values bound the wanted eigenvalues from
// above, so each round shows how far the next can lower the cut safely.
#pragma once

#include "lowdim/detail/support/numbers.hpp"

namespace lowdim::detail {

class FilterRounds {
public:
    explicit FilterRounds(double top) : top_(top), cut_(top / 2) {}

    double cut() const { return cut_; }
    /// Odd, and high enough for the polynomial to have risen clearly at zero.
    Index degree() const { return Index(std::sqrt(top_ / cut_)) | 1; }
    bool can_go_on() const { return kind_ != Kind::over && cut_ > epsilon * top_; }

    /// The restarts that this round gets, if the caller allows the last one `most`.
    Index restarts(Index most) const {
        constexpr Index patient_restarts = 12;
        if (kind_ == Kind::probe) return 0;
        return kind_ == Kind::patient ? patient_restarts : std::max(most, patient_restarts);
    }

    /// After a round that did not converge, and left this as the last wanted Ritz value.
    void advance(double ritz_value) {
        constexpr double degree_growth = 8;
        if (kind_ == Kind::last) {
            kind_ = Kind::over;
            return;
        }
        if (kind_ == Kind::patient) highest_degree_ *= degree_growth;
        const double safe = 2 * ritz_value;
        const double ample = top_ / square(highest_degree_);
        if (safe > cut_ / 2)
            kind_ = Kind::last;
        else
            kind_ = safe < ample ? Kind::patient : Kind::probe;
        cut_ = std::min(cut_, std::max(safe, ample));
    }

private:
    enum class Kind {
        probe,    ///< It only looks for a lower cut.
        patient,  ///< It has the highest degree, which rises only if it fails.
        last,     ///< The cut can fall no further.
        over,
    };

    double top_, cut_;
    /// At this degree the solver's own work is a small part of a step's. Each step of a higher one
    /// gains no more than it costs, and the last would overshoot.
    double highest_degree_ = 64;
    Kind kind_ = Kind::probe;
};

}  // namespace lowdim::detail
