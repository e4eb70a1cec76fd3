#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

#include "support/diagnostics.h"

namespace ocelot::tools {

// The program could not be started. The text says what to do.
class StartError : public Error {
 public:
  StartError(const std::string& text, int status) : Error(text), status(status) {}
  int status;
};

struct Ending {
  int status = 0;  // As a shell gives it.
  int signal = 0;  // That killed the process, if any.
  bool started = true;
  bool askedToStop = false;  // This process got a signal such as SIGINT or SIGTERM meanwhile.

  static Ending of(int waitStatus);
};

// Throws StartError, with errno as the cause.
[[noreturn]] void failToStart();

// As fork. The child gets the signal when this process ends. Throws StartError.
pid_t forkChild(int signalAtEnd);
Ending awaitChild(pid_t child);

// Whether the word is a path, a file, or a name on PATH.
bool mayBeProgram(const std::string& word);

// The file that a shell would run for this name. Throws StartError.
std::string findProgram(const std::string& name);

// Runs the file as a child and waits for it, passing on the signals that are sent to this process.
// Those stay blocked afterwards, so that they cannot keep the caller from writing its report.
// Throws StartError.
Ending runChild(const std::string& file, const std::vector<std::string>& arguments);

}  // namespace ocelot::tools
