// Completion of the command line. The scripts in completion/ only pass on what this answers.
#pragma once

#include <span>
#include <string>

#include "tools/manual.h"

namespace ocelot::tools {

// The operand of a command that takes the flags of `ocelot run`, and then a command line.
inline constexpr const char* kProgramOperand = "PROGRAM";

// Throws Error for an unknown shell.
std::string completionScript(const std::string& shell);

// What may stand for the last of the words that follow `ocelot`. The first line is one of:
//   words      each further line is a word, and perhaps a tab and what it means
//   files
//   folders
//   program N  the words from the Nth on, counted from 1, are another command line
std::string complete(const Command& ocelot, std::span<const std::string> words);

}  // namespace ocelot::tools
