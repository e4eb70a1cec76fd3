// The preloaded library has this too, so it may need nothing but libc.
#pragma once

#include <cstring>
#include <span>
#include <string_view>

namespace ocelot {

inline bool hasText(std::span<const char> bytes, std::string_view text) {
  return !bytes.empty() && memmem(bytes.data(), bytes.size(), text.data(), text.size());
}

}  // namespace ocelot
