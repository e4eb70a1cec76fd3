#include "tools/preload/line_info.h"

#include <algorithm>

namespace ocelot::preload {

bool givesLineInfo(std::string_view option, std::string_view debug) {
  return option == "-lineinfo" || option == "--generate-line-info" || option == debug ||
         option == "--device-debug";
}

OwnedWords withLineInfo(Words words, std::size_t position, std::string_view debug) {
  // A null among them is for the compiler to refuse.
  const auto settles = [&](const char* word) { return !word || givesLineInfo(word, debug); };
  if (std::ranges::any_of(words, settles)) return nullptr;
  OwnedWords extended(static_cast<const char**>(std::calloc(words.size() + 2, sizeof(char*))));
  if (!extended) return nullptr;
  std::ranges::copy(words.first(position), extended.get());
  extended[position] = "-lineinfo";
  std::ranges::copy(words.subspan(position), &extended[position + 1]);
  return extended;
}

}  // namespace ocelot::preload
