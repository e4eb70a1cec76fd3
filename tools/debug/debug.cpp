#include "tools/debug/debug.h"

#include <algorithm>

#include "support/diagnostics.h"
#include "support/text.h"
#include "tools/debug/adapter.h"
#include "tools/debug/console.h"

namespace ocelot::debugger {
namespace {

constexpr Flag kFlags[] = {
    {"--ex", "COMMAND", "Run this command first; also -ex", true},
    {"-x", "FILE", "Run the commands in this file first", true},
    {"--batch", "", "Then leave, with status 1 if a command has failed"},
    {"--return-child-result", "", "Leave with the program's status"},
    {"--dap", "", "Speak the Debug Adapter Protocol on the standard streams"},
};

constexpr std::pair<std::string_view, std::string_view> kSpellings[] = {
    {"-ex", "--ex"},     {"--eval-command", "--ex"},
    {"--command", "-x"}, {"-batch", "--batch"},
    {"--args", "--"},    {"-return-child-result", "--return-child-result"},
    {"-q", ""},          {"--quiet", ""},
    {"-nx", ""}};

}  // namespace

std::span<const Flag> debugFlags() { return kFlags; }

std::vector<std::string> withPlainFlags(std::span<const std::string> words) {
  std::vector<std::string> plain{words.front()};
  auto word = words.begin() + 1;
  while (word != words.end() && word->starts_with('-') && plain.back() != "--") {
    const std::size_t equals = std::min(word->find('='), word->size());
    std::string name = word->substr(0, equals), value = word->substr(equals);
    ++word;
    for (const auto& [spelling, meaning] : kSpellings) {
      if (name == spelling) name = meaning;
    }
    if (value.empty() && tools::flagTakesValue(name, kFlags) && word != words.end() &&
        *word != "--")
      value = '=' + *word++;
    if (name == "-x") {
      plain.push_back("--ex=source " + value.erase(0, 1));
    } else if (!name.empty()) {
      plain.push_back(name + value);
    }
  }
  plain.insert(plain.end(), word, words.end());
  return plain;
}

int debug(tools::RunArguments arguments) {
  const ConsoleOptions options{splitLines(arguments.take("--ex")), arguments.takeSwitch("--batch"),
                               arguments.takeSwitch("--return-child-result")};
  if (arguments.takeSwitch("--dap")) {
    if (!options.commands.empty() || options.isBatch)
      throw Error("--dap takes its commands from the editor, not from -ex, -x or --batch");
    return runAdapter(std::move(arguments));
  }
  if (arguments.command.empty()) throw Error("name the program to debug");
  return runConsole(Target(std::move(arguments)), options);
}

}  // namespace ocelot::debugger
