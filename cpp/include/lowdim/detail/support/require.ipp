// The definitions for require.hpp.
#pragma once

#include <cmath>
#include <sstream>

#include "lowdim/detail/support/require.hpp"

namespace lowdim::detail {

LOWDIM_DEFINE std::string sentence(std::initializer_list<Phrase> parts) {
    std::ostringstream text;
    for (const Phrase& part : parts) std::visit([&](auto value) { text << value; }, part.value);
    return text.str();
}

LOWDIM_DEFINE void refuse(std::initializer_list<Phrase> parts) {
    throw InvalidArgument(sentence(parts));
}

LOWDIM_DEFINE void require_at_least(const char* name, double value, double least) {
    require(std::isfinite(value) && value >= least, name, " must be finite and at least ", least,
            ", not ", value);
}

LOWDIM_DEFINE void require_within(const char* name, double value, double least, double most) {
    require(value >= least && value <= most, name, " must be between ", least, " and ", most,
            ", not ", value);
}

LOWDIM_DEFINE void require_sound(bool is_sound, const char* part) {
    require(is_sound, "the model is damaged: its ", part,
            " must be finite, in range, and of the shape that the fit gave. Fit it again");
}

}  // namespace lowdim::detail
