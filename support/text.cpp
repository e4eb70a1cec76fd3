#include "support/text.h"

#include <iconv.h>

#include <algorithm>
#include <numeric>

namespace ocelot {

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view kSpaces = " \t\r\n";
  const std::size_t first = text.find_first_not_of(kSpaces);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(kSpaces) + 1 - first);
}

std::string lowerCase(std::string_view text) {
  std::string result(text);
  // Not std::tolower, which follows the host program's locale.
  for (char& c : result) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  return result;
}

std::vector<std::string> splitList(std::string_view text) {
  std::vector<std::string> items;
  for (std::size_t begin = 0; begin < text.size();) {
    const std::size_t end = std::min(text.find(',', begin), text.size());
    const std::string_view item = trimmed(text.substr(begin, end - begin));
    if (!item.empty()) items.emplace_back(item);
    begin = end + 1;
  }
  return items;
}

std::vector<std::string> splitLines(std::string_view text) {
  std::vector<std::string> lines;
  while (!text.empty()) {
    lines.emplace_back(text.substr(0, text.find_first_of("\r\n")));
    text.remove_prefix(lines.back().size());
    if (!text.empty()) text.remove_prefix(text.starts_with("\r\n") ? 2 : 1);
  }
  return lines;
}

std::string joined(std::span<const std::string> items, std::string_view separator) {
  std::string result;
  for (const std::string& item : items) {
    if (&item != items.data()) result += separator;
    result += item;
  }
  return result;
}

bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

std::string replaced(std::string_view text, std::string_view part, std::string_view replacement) {
  std::string result;
  for (std::size_t at = 0; (at = text.find(part)) != std::string_view::npos;) {
    result.append(text.substr(0, at)).append(replacement);
    text.remove_prefix(at + part.size());
  }
  return result.append(text);
}

std::size_t findOutsideBrackets(std::string_view text, char wanted) {
  int depth = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (depth == 0 && text[i] == wanted) return i;
    if (contains("<([", text.substr(i, 1))) ++depth;
    if (contains(">)]", text.substr(i, 1)) && depth > 0) --depth;
  }
  return std::string_view::npos;
}

bool matchesWildcards(std::string_view pattern, std::string_view text) {
  // After a mismatch the last star takes one more character; earlier stars need never change.
  std::size_t next = 0, afterStar = 0, starEnd = 0;
  for (std::size_t at = 0; at < text.size();) {
    if (next < pattern.size() && pattern[next] == '*') {
      afterStar = ++next;
      starEnd = at;
    } else if (next < pattern.size() && (pattern[next] == '?' || pattern[next] == text[at])) {
      ++next;
      ++at;
    } else if (afterStar != 0) {
      next = afterStar;
      at = ++starEnd;
    } else {
      return false;
    }
  }
  return pattern.find_first_not_of('*', next) == std::string_view::npos;
}

// Of UTF-16, as much as is valid.
std::string asUtf8(std::string_view bytes) {
  std::string text(bytes);
  if (!text.starts_with("\xFF\xFE") && !text.starts_with("\xFE\xFF")) return text;
  const iconv_t converter = iconv_open("UTF-8", "UTF-16");
  if (reinterpret_cast<std::intptr_t>(converter) == -1) return text;
  std::string result(2 * text.size(), '\0');
  char *input = text.data(), *output = result.data();
  std::size_t inputLeft = text.size(), outputLeft = result.size();
  iconv(converter, &input, &inputLeft, &output, &outputLeft);
  iconv_close(converter);
  result.resize(result.size() - outputLeft);
  return result;
}

std::string plainText(std::string_view bytes) {
  return replaced(replaced(asUtf8(bytes), kByteOrderMark, ""), kNoBreakSpace, " ");
}

std::string counted(std::uint64_t count, std::string_view noun) {
  std::string result = std::to_string(count);
  for (std::size_t end = result.size(); end > 3; end -= 3) result.insert(end - 3, 1, ',');
  return result.append(" ").append(noun).append(count == 1 ? "" : "s");
}

std::string printable(std::string_view text, std::size_t limit) {
  const auto continuesCharacter = [](unsigned char c) { return (c & 0xC0) == 0x80; };
  const auto isControl = [](unsigned char c) { return c < ' ' || c == 0x7F; };
  std::size_t length = std::min(limit, text.size());
  while (length > 0 && length < text.size() && continuesCharacter(text[length])) --length;
  std::string result(text.substr(0, length));
  std::ranges::replace_if(result, isControl, ' ');
  return length < text.size() ? result + "..." : result;
}

std::size_t editDistance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> older(to.size() + 1), previous(to.size() + 1), row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (std::size_t i = 1; i <= from.size(); ++i) {
    older.swap(previous);
    previous.swap(row);
    row[0] = i;
    for (std::size_t j = 1; j <= to.size(); ++j) {
      const std::size_t replacing = previous[j - 1] + (from[i - 1] == to[j - 1] ? 0 : 1);
      row[j] = std::min({previous[j] + 1, row[j - 1] + 1, replacing});
      if (i > 1 && j > 1 && from[i - 1] == to[j - 2] && from[i - 2] == to[j - 1]) {
        row[j] = std::min(row[j], older[j - 2] + 1);
      }
    }
  }
  return row.back();
}

}  // namespace ocelot
