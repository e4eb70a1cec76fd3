#include "support/option_values.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <optional>

#include "support/diagnostics.h"
#include "support/text.h"

namespace ocelot {
namespace {

constexpr std::string_view kCapabilities = "7.5, 8.0, 8.6, 8.9, 9.0";

// Decimal or hexadecimal. JSON writers also spell whole numbers as 4.0 or 1e3.
std::optional<std::uint64_t> wholeNumber(std::string_view value) {
  std::string text = lowerCase(trimmed(value));
  const int base = text.starts_with("0x") ? 16 : 10;
  text.erase(0, base == 16 ? 2 : text.starts_with('+') ? 1 : 0);
  const char* end = text.data() + text.size();
  const auto readsAll = [end](auto result) {
    return result.ec == std::errc{} && result.ptr == end;
  };
  if (std::uint64_t number = 0; readsAll(std::from_chars(text.data(), end, number, base))) {
    return number;
  }
  double real = 0;
  if (!readsAll(std::from_chars(text.data(), end, real)) || !(real >= 0 && real < 0x1p53))
    return {};
  const auto number = static_cast<std::uint64_t>(real);
  return static_cast<double>(number) == real ? std::optional(number) : std::nullopt;
}

}  // namespace

void expected(std::string_view what, std::string_view found) {
  throw Error(fmt::format("expected {} but found '{}'", what, printable(found, 60)));
}

bool parseBoolean(std::string_view value) {
  const std::string word = lowerCase(trimmed(value));
  if (word == "true" || word == "yes" || word == "on" || word == "1") return true;
  if (word == "false" || word == "no" || word == "off" || word == "0") return false;
  expected("true or false", value);
}

std::uint64_t parseNumber(std::string_view value, std::uint64_t least, std::uint64_t most) {
  const auto number = wholeNumber(value);
  if (!number || *number < least || *number > most) {
    expected(fmt::format("a whole number from {} to {}", least, most), value);
  }
  return *number;
}

IndexRange parseRange(std::string_view value) {
  const std::size_t dash = value.find('-');
  const auto bound = [](std::string_view text, std::uint64_t ifEmpty) {
    return trimmed(text).empty() ? ifEmpty : wholeNumber(text);
  };
  const auto first = bound(value.substr(0, dash), 0);
  const auto last = bound(dash == value.npos ? value : value.substr(dash + 1), UINT64_MAX);
  if (!first || !last || *first > *last) expected("a range such as 10-19, 10- or 10", value);
  return {*first, *last};
}

std::uint64_t parseMemorySize(std::string_view value) {
  const std::string text = lowerCase(trimmed(value));
  double bytes = -1;
  const char* const end = std::from_chars(text.data(), text.data() + text.size(), bytes).ptr;
  std::string_view unit = trimmed(end);
  const std::size_t power = unit.empty() ? unit.npos : std::string_view("kmgt").find(unit[0]);
  if (power != unit.npos) {
    bytes *= static_cast<double>(std::uint64_t{1024} << 10 * power);
    unit.remove_prefix(unit.substr(1) == "ib" ? 2 : 1);
  }
  const bool inRange = bytes == 0 || (bytes >= 0x1p20 && bytes <= 0x1p40);
  if (!inRange || !(unit.empty() || unit == "b")) {
    expected("a size from 1M to 1T, such as 512M or 8G", value);
  }
  return static_cast<std::uint64_t>(bytes);
}

unsigned parseCapability(std::string_view value) {
  std::string text = lowerCase(trimmed(value));
  for (const std::string_view prefix : {"sm_", "compute_"}) {
    if (text.starts_with(prefix)) text.erase(0, prefix.size());
  }
  if (text.size() == 1) text += '0';
  if (text.size() == 2) text.insert(1, 1, '.');
  if (std::ranges::count(splitList(kCapabilities), text) == 0) {
    expected(fmt::format("one of {}", kCapabilities), value);
  }
  return (text[0] - '0') * 10 + (text[2] - '0');
}

std::vector<std::string> parseNames(std::string_view value, std::string_view choices) {
  const std::vector<std::string> known = splitList(lowerCase(choices));
  const std::vector<std::string> names = splitList(lowerCase(value));
  const std::string what = fmt::format("one or more of {}", choices);
  if (names.empty()) expected(what, value);
  for (const std::string& name : names) {
    if (std::ranges::find(known, name) == known.end()) expected(what, name);
  }
  return names;
}

}  // namespace ocelot
