// A program's commands and options, as its help gives them, and the man page that is made of them.
#pragma once

#include <string>
#include <vector>

namespace ocelot::tools {

struct Parameter {
  std::vector<std::string> names;  // "-j" and "--jobs", or "FILE".
  std::string valueName, help;
};

struct Command {
  std::string name, summary;
  std::string notes;  // Lines that begin with two spaces are shown as they are.
  std::vector<Parameter> options, operands;
  std::vector<Command> commands;
};

// In roff.
std::string manualPage(const Command& program, const std::string& otherProgram);

}  // namespace ocelot::tools
