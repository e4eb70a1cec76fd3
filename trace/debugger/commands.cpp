#include "trace/debugger/commands.h"

#include <algorithm>
#include <cctype>

#include "support/text.h"
#include "trace/debugger/session.h"

namespace ocelot::debugger {
namespace {

using Groups = std::vector<Commands>;

void info(Session& session, std::string_view arguments);
void help(Session& session, std::string_view arguments);

void echo(Session& session, std::string_view text) {
  const bool isQuoted = text.size() > 1 && text.starts_with('"') && text.ends_with('"');
  session.output += unescaped(isQuoted ? text.substr(1, text.size() - 2) : text);
}

constexpr Command kOthers[] = {
    {"info i", info, "TOPIC", "Show one of the topics below; `info cuda TOPIC` is the same"},
    {"help h", help, "[COMMAND]", "Describe the commands"},
    {"echo", echo, "TEXT", "Print the text, in which \\n ends a line"},
    {"source", ask<Action::Source>, "FILE", "Run the commands in the file"},
    {"quit q exit", ask<Action::Quit>, "", "End the program and leave"},
};

constexpr Command kTopics[] = {
    {"locals", printLocals, "", "The frame's variables"},
    {"args", printArguments, "", "The frame's parameters"},
    {"registers r", printRegisters, "[NAME...]", "The frame's PTX registers"},
    {"breakpoints b watchpoints", printBreakpoints, "", "Breakpoints and watchpoints"},
    {"display", printDisplays, "", "What is displayed at each stop"},
    {"kernels", printKernels, "", "The launch"},
    {"blocks", printBlocks, "", "Which blocks have ended, are running, or are still to begin"},
    {"warps w", printWarps, "", "Where the warps of this block are"},
    {"lanes", printLanes, "", "Where the lanes of this warp are"},
    {"threads", printThreads, "", "Where the threads of the running blocks are"},
};

Groups allCommands() {
  return {runningCommands(), breakpointCommands(), dataCommands(),
          stackCommands(),   threadCommands(),     kOthers};
}

std::vector<const Command*> startingWith(const Groups& groups, std::string_view word) {
  std::vector<const Command*> found;
  for (const Commands group : groups) {
    for (const Command& command : group) {
      if (command.name().starts_with(word)) found.push_back(&command);
    }
  }
  return found;
}

const Command& named(const Groups& groups, std::string_view word, std::string_view kind) {
  for (const Command* command : startingWith(groups, "")) {
    if (contains(fmt::format(" {} ", command->names), fmt::format(" {} ", word))) return *command;
  }
  const std::vector<const Command*> found = startingWith(groups, word);
  if (found.size() == 1) return *found[0];
  if (found.empty())
    throw Error(fmt::format("Undefined {}: \"{}\".  Try \"help\".", kind, printable(word, 40)));
  std::vector<std::string> names;
  for (const Command* command : found) names.emplace_back(command->name());
  throw Error(fmt::format("Ambiguous {} \"{}\": {}.", kind, word, joined(names)));
}

const Command& take(const Groups& groups, std::string_view& line, std::string_view kind) {
  const auto isPart = [](unsigned char c) { return std::isalnum(c) != 0 || c == '-' || c == '_'; };
  std::string_view word(line.begin(), std::ranges::find_if_not(line, isPart));
  if (word.empty()) word = line.substr(0, line.find(' '));
  line = trimmed(line.substr(word.size()));
  const Command& command = named(groups, word, kind);
  if (command.arguments.empty() && !line.empty())
    throw Error(fmt::format("The {} \"{}\" takes no arguments.", kind, command.name()));
  return command;
}

void printLine(Session& session, const Command& command, std::string_view prefix) {
  const std::string usage = fmt::format("{}{} {}", prefix, command.name(), command.arguments);
  session.print("  {:<38}{}\n", usage, command.help.substr(0, command.help.find('\n')));
}

void printTopics(Session& session) {
  for (const Command& topic : kTopics) printLine(session, topic, "info ");
}

void info(Session& session, std::string_view arguments) {
  if (arguments.starts_with("cuda")) takeWord(arguments);
  if (arguments.empty()) return printTopics(session);
  const Command& topic = take({kTopics}, arguments, "info command");
  topic.run(session, arguments);
}

void help(Session& session, std::string_view arguments) {
  if (arguments.empty()) {
    for (const Commands group : allCommands()) {
      for (const Command& command : group) printLine(session, command, "");
      session.print("\n");
    }
    return printTopics(session);
  }
  const Command& command = takeCommand(arguments);
  session.print("{} {}\n{}.\n", command.name(), command.arguments,
                replaced(command.help, "\n", ".\n"));
  if (command.names != command.name())
    session.print("Also:{}\n", command.names.substr(command.name().size()));
  if (command.run == info) printTopics(session);
}

}  // namespace

const Command& takeCommand(std::string_view& line) { return take(allCommands(), line, "command"); }

bool isCommand(std::string_view line) {
  try {
    line = trimmed(line);
    takeCommand(line);
    return true;
  } catch (const Error&) {
    return false;
  }
}

std::vector<std::string> completeCommand(std::string_view line) {
  const std::size_t start = line.rfind(' ') + 1;
  const std::string_view before = trimmed(line.substr(0, start));
  const bool isTopic = before == "info" || before == "i" || before == "info cuda";
  std::vector<std::string> names;
  if (!isTopic && !before.empty() && before != "help") return names;
  for (const Command* command :
       startingWith(isTopic ? Groups{kTopics} : allCommands(), line.substr(start)))
    names.emplace_back(command->name());
  return names;
}

}  // namespace ocelot::debugger
