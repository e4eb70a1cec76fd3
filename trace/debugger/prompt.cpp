#include "trace/debugger/prompt.h"

#include <unistd.h>

#include <cerrno>
#include <cstdio>

namespace ocelot::debugger {

std::optional<std::string> askForLine(const char* prompt) {
  std::fputs(prompt, stdout);
  std::fflush(stdout);
  std::string line;
  for (char next = 0; TEMP_FAILURE_RETRY(read(STDIN_FILENO, &next, 1)) == 1; line += next) {
    if (next == '\n') return line;
  }
  return line.empty() ? std::nullopt : std::optional(line);
}

}  // namespace ocelot::debugger
