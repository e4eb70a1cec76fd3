#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace ocelot::debugger {

class Session;
struct Breakpoint;

// What an empty line does after the command.
enum class Repetition : std::uint8_t { None, Whole, Bare };

struct Command {
  // The name, then its short forms, with blanks between. Any unique start of a name works too.
  std::string_view names;
  // Throws Error.
  void (*run)(Session& session, std::string_view arguments);
  std::string_view arguments, help;
  Repetition repetition = Repetition::None;

  std::string_view name() const { return names.substr(0, names.find(' ')); }
};
using Commands = std::span<const Command>;

Commands runningCommands();
Commands breakpointCommands();
Commands dataCommands();
Commands stackCommands();
Commands threadCommands();

// Takes a command's name from the front of the line. Throws Error.
const Command& takeCommand(std::string_view& line);
bool isCommand(std::string_view line);
// The names that could end the line, which ends with the start of one.
std::vector<std::string> completeCommand(std::string_view line);

// The topics of `info`.
void printBreakpoints(Session& session, std::string_view);
void printDisplays(Session& session, std::string_view);
void printLocals(Session& session, std::string_view);
void printArguments(Session& session, std::string_view);
void printRegisters(Session& session, std::string_view names);
void printKernels(Session& session, std::string_view);
void printBlocks(Session& session, std::string_view);
void printWarps(Session& session, std::string_view);
void printLanes(Session& session, std::string_view);
void printThreads(Session& session, std::string_view);

// Both take a command's arguments.
Breakpoint& addBreakpoint(Session& session, std::string_view arguments, bool temporary);
Breakpoint& addWatchpoint(Session& session, std::string_view arguments, std::string_view access);
// Takes a place in the code as the user may write it, also relative to the selected frame.
std::string absoluteLocation(Session& session, std::string_view text);

// For `ocelot debug --dap`: a name and its arguments give the fields of some rows.
std::vector<std::string> answerQuery(Session& session, std::span<const std::string> query);

}  // namespace ocelot::debugger
