#include "support/diagnostics.h"

#include <cxxabi.h>

#include <cstdio>
#include <cstdlib>
#include <memory>

namespace ocelot {
namespace {

void printLines(std::string_view label, std::string_view text) {
  std::string output;
  do {
    const std::size_t end = text.find('\n');
    output.append("==Ocelot== ").append(label).append(text.substr(0, end)).push_back('\n');
    text.remove_prefix(end == std::string_view::npos ? text.size() : end + 1);
    label = {};
  } while (!text.empty());
  std::fwrite(output.data(), 1, output.size(), stderr);
}

}  // namespace

void printMessage(std::string_view text) { printLines("", text); }
void printWarning(std::string_view text) { printLines("warning: ", text); }
void printError(std::string_view text) { printLines("error: ", text); }

std::string demangle(std::string_view name) {
  std::string mangled(name);
  if (!name.starts_with("_Z")) return mangled;
  const std::unique_ptr<char, decltype(&std::free)> readable(
      abi::__cxa_demangle(mangled.c_str(), nullptr, nullptr, nullptr), &std::free);
  return readable ? readable.get() : mangled;
}

}  // namespace ocelot
