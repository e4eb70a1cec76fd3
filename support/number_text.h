#pragma once

#include <charconv>
#include <optional>
#include <string_view>

namespace ocelot {

// Nothing unless all of the text is an integer that T can hold, with no spaces and no prefix.
template <class T>
std::optional<T> numberIn(std::string_view text, int base = 10) {
  T number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number, base);
  return error == std::errc{} && end == text.end() ? std::optional(number) : std::nullopt;
}

}  // namespace ocelot
