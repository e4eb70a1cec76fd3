#include "support/quoting.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>

#include "support/text.h"

namespace ocelot {
namespace {

// The length of the UTF-8 sequence of several bytes that the text starts with, or 0.
std::size_t sequenceLength(std::string_view text) {
  const auto byte = [&](std::size_t i) { return static_cast<unsigned char>(text[i]); };
  const std::size_t length = std::countl_one(byte(0));
  if (length < 2 || length > 4 || length > text.size()) return 0;
  std::uint32_t code = byte(0) & (0x7F >> length);
  for (std::size_t i = 1; i < length; ++i) {
    if (byte(i) >> 6 != 2) return 0;
    code = code << 6 | (byte(i) & 0x3F);
  }
  const std::uint32_t least = std::array{0x80, 0x800, 0x10000}[length - 2];
  return code < least || code > 0x10FFFF || code >> 11 == 0x1B ? 0 : length;
}

// The length of the character that the text starts with, or 0 unless XML allows it.
std::size_t xmlCharacterLength(std::string_view text) {
  const unsigned char first = text.front();
  if (first < 0x80) return first >= ' ' || first == '\n' || first == '\t' ? 1 : 0;
  return text.starts_with("\uFFFE") || text.starts_with("\uFFFF") ? 0 : sequenceLength(text);
}

}  // namespace

std::string csvField(std::string_view text) {
  std::string field = text.find_first_of("=+-@\t\r'") == 0 ? "'" : "";
  field += text;
  if (text.find_first_of(",\"\r\n") == text.npos) return field;
  return '"' + replaced(field, "\"", "\"\"") + '"';
}

std::string jsonString(std::string_view text) {
  std::string literal = "\"";
  while (!text.empty()) {
    const unsigned char first = text.front();
    const std::size_t length = first < 0x80 ? 1 : sequenceLength(text);
    if (length == 0 || first < ' ' || first == '"' || first == '\\') {
      literal += fmt::format("\\u{:04x}", length == 0 ? 0xFFFD : first);
    } else {
      literal += text.substr(0, length);
    }
    text.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return literal + '"';
}

std::string xmlText(std::string_view text) {
  std::string xml;
  while (!text.empty()) {
    const std::size_t length = xmlCharacterLength(text);
    switch (text.front()) {
      case '<': xml += "&lt;"; break;
      case '>': xml += "&gt;"; break;
      case '&': xml += "&amp;"; break;
      case '"': xml += "&quot;"; break;
      default: xml += length != 0 ? text.substr(0, length) : "?";
    }
    text.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return xml;
}

}  // namespace ocelot
