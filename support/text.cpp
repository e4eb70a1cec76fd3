#include "support/text.h"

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

std::string joined(std::span<const std::string> items, std::string_view separator) {
  std::string result;
  for (const std::string& item : items) {
    if (&item != items.data()) result += separator;
    result += item;
  }
  return result;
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
