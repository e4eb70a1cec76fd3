#pragma once

#include <fmt/core.h>

#include <string>
#include <string_view>

namespace ocelot::ptx {

// As a `.file` has it.
inline std::string quotedPath(std::string_view path) {
  std::string text = "\"";
  for (const char c : path) {
    if (c == '\\') text += c;
    const bool plain = static_cast<unsigned char>(c) >= ' ' && c != '"';
    text += plain ? std::string(1, c) : fmt::format("\\{:03o}", static_cast<unsigned>(c));
  }
  return text + '"';
}

}  // namespace ocelot::ptx
