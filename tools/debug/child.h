// The process that runs a target, as `ocelot run` or `ocelot replay` would.
#pragma once

#include <sys/types.h>

#include <string>

#include "tools/debug/target.h"
#include "tools/run/process.h"

namespace ocelot::debugger {

class Child {
 public:
  // If its streams are captured, it has no input, and its output goes to pipes. Throws Error.
  Child(const Target& target, const std::string& socket, bool capturesStreams);
  Child(const Child&) = delete;
  ~Child();

  // For poll(). The first is readable when the process ends; the others are -1 if there is no pipe.
  int endDescriptor() const { return end_; }
  int outputDescriptor(bool isError) const { return outputs_[isError]; }

  // What is in that pipe now.
  std::string takeOutput(bool isError);
  // Suspends all that it has started, or lets them go on.
  void suspend(bool wanted);
  void askToEnd();
  // Kills it if it does not end soon.
  tools::Ending reap();

 private:
  pid_t process_ = 0;
  int end_ = -1;
  int outputs_[2] = {-1, -1};
  bool isSuspended_ = false;
};

}  // namespace ocelot::debugger
