// Which kernels of a program can run, found without running any.
#pragma once

#include <string>
#include <vector>

#include "ptx/program.h"

namespace ocelot::tools {

// A function that cannot run.
struct Problem {
  std::string function;
  std::string reason;
  std::string through;  // The other function that holds the cause, if it is not this one.
};

struct Verdicts {
  std::size_t kernels = 0, functions = 0;  // With a body; the second excludes the first.
  std::vector<Problem> kernelProblems;
  std::vector<Problem> otherProblems;  // Of functions that no kernel's problem names.
  bool malformed = false;              // Some body is not valid PTX.
};

// Checks every function of every program, on all cores.
Verdicts judge(const std::vector<const ptx::Program*>& programs);

}  // namespace ocelot::tools
