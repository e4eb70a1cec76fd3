// What is debugged: a program with its arguments, or a checkpoint.
#pragma once

#include <optional>
#include <string>

#include "tools/run/run_arguments.h"
#include "trace/debugger/symbols.h"

namespace ocelot::debugger {

class Target {
 public:
  // Throws Error if the command names neither.
  explicit Target(tools::RunArguments arguments);

  const std::string& name() const { return arguments_.command.front(); }
  bool isCheckpoint() const { return isCheckpoint_; }
  // In place of those of the command line. A shell reads them.
  void setArguments(std::string text) { shellArguments_ = std::move(text); }

  // The device code that is known before it runs. What cannot be read is left out.
  void addModulesTo(Symbols& symbols) const;
  // For a child process. Gives the exit status.
  int run() const;

 private:
  tools::RunArguments arguments_;
  bool isCheckpoint_;
  std::optional<std::string> shellArguments_;
};

}  // namespace ocelot::debugger
