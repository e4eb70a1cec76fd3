#include "support/diagnostics.h"

#include <cxxabi.h>
#include <fcntl.h>
#include <unistd.h>

#include <charconv>
#include <cstdio>
#include <cstdlib>
#include <memory>

#include "support/colour.h"
#include "support/file_tag.h"
#include "support/message_log.h"
#include "support/status_line.h"

namespace ocelot {
namespace {

std::string& logFile() {
  // Never destroyed: static destructors have messages too.
  static auto* const path = new std::string;
  return *path;
}

// The file is opened each time, because programs close descriptors that they do not know.
bool addToLog(std::string_view output) {
  if (logFile().empty()) return false;
  const int file = open(logFile().c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
  if (file < 0) return false;
  const bool isWritten = write(file, output.data(), output.size()) == std::ssize(output);
  close(file);
  return isWritten;
}

std::string labelOf(const std::string& word, const char* colour) {
  const bool isColoured = logFile().empty() && wantsColour(STDERR_FILENO);
  return isColoured ? colour + word + ':' + kPlain + ' ' : word + ": ";
}

void printLines(std::string_view label, std::string_view text) {
  std::string output;
  do {
    const std::size_t end = text.find('\n');
    output.append("==Ocelot== ").append(label).append(text.substr(0, end)).push_back('\n');
    text.remove_prefix(end == std::string_view::npos ? text.size() : end + 1);
    label = {};
  } while (!text.empty());
  clearStatus();
  if (!addToLog(output)) std::fwrite(output.data(), 1, output.size(), stderr);
}

}  // namespace

void printMessage(std::string_view text) { printLines("", text); }
void printWarning(std::string_view text) { printLines(labelOf("warning", kYellow), text); }
void printError(std::string_view text) { printLines(labelOf("error", kRed), text); }

void logMessagesTo(const std::string& path) { logFile() = path; }

std::string_view withoutFileTag(std::string_view name) {
  constexpr std::string_view kPrefix = "__nv_static_";
  if (!name.starts_with(kPrefix)) return name;
  std::size_t length = 0;
  const char* const end = name.data() + name.size();
  const std::string_view rest(std::from_chars(name.data() + kPrefix.size(), end, length).ptr, end);
  return length != 0 && rest.size() > 2 && length < rest.size() - 2 ? rest.substr(length + 2)
                                                                    : name;
}

std::string demangle(std::string_view name) {
  name = withoutFileTag(name);
  std::string mangled(name);
  if (!name.starts_with("_Z")) return mangled;
  const std::unique_ptr<char, decltype(&std::free)> readable(
      abi::__cxa_demangle(mangled.c_str(), nullptr, nullptr, nullptr), &std::free);
  return readable ? readable.get() : mangled;
}

}  // namespace ocelot
