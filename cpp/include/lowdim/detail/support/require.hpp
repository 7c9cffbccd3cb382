// Checks that throw InvalidArgument, and the sentences that say why.
#pragma once

#include <concepts>
#include <initializer_list>
#include <string>
#include <string_view>
#include <variant>

#include "lowdim/detail/support/linkage.hpp"
#include "lowdim/errors.hpp"

namespace lowdim::detail {

/// A part of a sentence. Erasing its type keeps the formatting out of every check's code.
struct Phrase {
    std::variant<std::string_view, long long, double> value;

    Phrase(const char* text) : value(std::string_view(text)) {}
    Phrase(const std::string& text) : value(std::string_view(text)) {}
    Phrase(std::string_view text) : value(text) {}
    Phrase(std::integral auto count) : value(static_cast<long long>(count)) {}
    Phrase(double number) : value(number) {}
};

std::string sentence(std::initializer_list<Phrase> parts);
[[noreturn]] void refuse(std::initializer_list<Phrase> parts);

template <class... Parts>
std::string message(const Parts&... parts) {
    return sentence({parts...});
}

/// Throws InvalidArgument with the joined `parts` unless `holds`.
template <class... Parts>
void require(bool holds, const Parts&... parts) {
    if (!holds) refuse({parts...});
}

void require_at_least(const char* name, double value, double least);
void require_within(const char* name, double value, double least, double most);

/// Throws unless a part of a model, which may have been edited or stored, `is_sound`.
void require_sound(bool is_sound, const char* part);

}  // namespace lowdim::detail
