// Small helpers for text that people read or type.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace ocelot {

std::string_view trimmed(std::string_view text);
std::string lowerCase(std::string_view text);
// The items between commas, trimmed, without empty ones.
std::vector<std::string> splitList(std::string_view text);
std::string joined(std::span<const std::string> items, std::string_view separator = ", ");

// "1 byte", "1,024 bytes".
std::string counted(std::uint64_t count, std::string_view noun);
// Fit for one line of a terminal: no control characters, and cut with "..." after `limit` bytes.
std::string printable(std::string_view text, std::size_t limit = 200);

// The insertions, deletions, replacements and swaps of neighbours that turn one into the other.
std::size_t editDistance(std::string_view from, std::string_view to);

}  // namespace ocelot
