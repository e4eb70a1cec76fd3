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
// Also the empty ones. A line ends with LF, CRLF or CR.
std::vector<std::string> splitLines(std::string_view text);
std::string joined(std::span<const std::string> items, std::string_view separator = ", ");

bool contains(std::string_view text, std::string_view part);
std::string replaced(std::string_view text, std::string_view part, std::string_view replacement);
// The first place of the character that is in no <>, () or [].
std::size_t findOutsideBrackets(std::string_view text, char wanted);
// In the pattern, * stands for any characters and ? for one.
bool matchesWildcards(std::string_view pattern, std::string_view text);

// The content of a file that is UTF-8, or UTF-16 with a byte order mark.
std::string asUtf8(std::string_view bytes);
// The same without byte order marks, and with ordinary spaces for no-break ones.
std::string plainText(std::string_view bytes);
inline constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
inline constexpr std::string_view kNoBreakSpace = "\xC2\xA0";  // Comes with text from the web.

// "1 byte", "1,024 bytes".
std::string counted(std::uint64_t count, std::string_view noun);
// Fit for one line of a terminal: no control characters, and cut with "..." after `limit` bytes.
std::string printable(std::string_view text, std::size_t limit = 200);

// The insertions, deletions, replacements and swaps of neighbours that turn one into the other.
std::size_t editDistance(std::string_view from, std::string_view to);

}  // namespace ocelot
