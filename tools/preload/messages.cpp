#include "tools/preload/messages.h"

#include <unistd.h>

#include <climits>
#include <cstdarg>
#include <cstdio>
#include <string_view>

#include "support/colour.h"
#include "tools/exit_status.h"

namespace ocelot::preload {
namespace {

void printList(const char* label, const char* format, std::va_list arguments) {
  char text[2 * PATH_MAX];
  std::vsnprintf(text, sizeof text, format, arguments);
  const bool isColoured = wantsColour(STDERR_FILENO);
  const char* const colour = label == std::string_view("error") ? kRed : kYellow;
  dprintf(STDERR_FILENO, "==Ocelot== %s%s:%s %s\n", isColoured ? colour : "", label,
          isColoured ? kPlain : "", text);
}

}  // namespace

void print(const char* label, const char* format, ...) {
  std::va_list arguments;
  va_start(arguments, format);
  printList(label, format, arguments);
  va_end(arguments);
}

void stop(const char* format, ...) {
  std::fflush(stdout);
  std::va_list arguments;
  va_start(arguments, format);
  printList("error", format, arguments);
  va_end(arguments);
  _exit(tools::kCannotRun);
}

}  // namespace ocelot::preload
