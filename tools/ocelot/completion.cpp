#include "tools/ocelot/completion.h"

#include <fmt/core.h>

#include <algorithm>

#include "support/diagnostics.h"
#include "support/files.h"
#include "support/options.h"
#include "support/text.h"
#include "tools/installation.h"

namespace ocelot::tools {
namespace {

constexpr std::size_t kLongestScript = 1 << 16;
constexpr std::pair<std::string_view, const char*> kScripts[] = {
    {"bash", "bash-completion/completions/ocelot"},
    {"fish", "fish/vendor_completions.d/ocelot.fish"},
    {"zsh", "zsh/vendor-completions/_ocelot"}};

struct Offers {
  std::string typed;
  std::string answer = "words\n";

  void add(const std::string& word, std::string_view meaning = {}) {
    if (!word.starts_with(typed) || contains(answer, '\n' + word + '\t')) return;
    answer += fmt::format("{}\t{}\n", word, meaning);
  }
};

bool accepts(const Option& option, std::string_view value) {
  Request request;
  try {
    (option.setFromFlag ? option.setFromFlag : option.set)(request, value);
    return true;
  } catch (const Error&) {
    return false;
  }
}

// The words of the flag's help that it takes as its value, unless it takes any number or name.
std::vector<std::string> choicesOf(std::string_view flag) {
  const auto option = std::ranges::find(options(), flag, [](auto& one) { return one.flag.name; });
  if (option == options().end() || accepts(*option, "1") || accepts(*option, "x")) return {};
  std::string help(option->flag.help);
  std::ranges::replace_if(help, [](char c) { return contains(" :;()`", {&c, 1}); }, ',');
  std::vector<std::string> words = splitList(help);
  std::erase_if(words, [&](const std::string& word) { return !accepts(*option, word); });
  return words;
}

// The value begins at `start` in what was typed.
std::string completeValue(const Parameter& parameter, const std::string& typed, std::size_t start) {
  const std::string& type = parameter.valueName.empty() ? parameter.names[0] : parameter.valueName;
  if (type.starts_with("DIR")) return "folders\n";
  if (type.starts_with("FILE") || type.starts_with("PATH")) return "files\n";
  if (type.starts_with("LIST")) start = std::max(start, typed.rfind(',') + 1);
  Offers offers{typed};
  for (const std::string& choice : choicesOf(parameter.names.back())) {
    offers.add(typed.substr(0, start) + choice);
  }
  if (type == "SHELL") {
    for (const auto& [shell, file] : kScripts) offers.add(std::string(shell));
  }
  return offers.answer;
}

const Command* findCommand(const Command& ocelot, std::string_view name) {
  const auto found = std::ranges::find(ocelot.commands, name, &Command::name);
  return found != ocelot.commands.end() ? &*found : nullptr;
}

bool runsProgram(const Command& command) {
  return !command.operands.empty() && command.operands.front().names.front() == kProgramOperand;
}

const Parameter* findValued(const std::vector<Parameter>& flags, std::string_view name) {
  const auto found = std::ranges::find_if(flags, [&](const Parameter& flag) {
    return !flag.valueName.empty() && std::ranges::count(flag.names, name) != 0;
  });
  return found != flags.end() ? &*found : nullptr;
}

std::string completeFlag(const std::vector<Parameter>& flags, const std::string& typed) {
  if (const std::size_t equals = typed.find('='); equals != std::string::npos) {
    if (const Parameter* flag = findValued(flags, typed.substr(0, equals))) {
      return completeValue(*flag, typed, equals + 1);
    }
  }
  Offers offers{typed};
  for (const Parameter& flag : flags) offers.add(flag.names.back(), flag.help);
  return offers.answer;
}

// The command's own words begin at `first`.
std::string completeArguments(const Command& command, const std::vector<Parameter>& flags,
                              std::span<const std::string> words, std::size_t first) {
  const auto program = [](std::size_t index) { return fmt::format("program {}\n", index + 1); };
  const Parameter* waiting = nullptr;
  for (std::size_t i = first; i + 1 < words.size(); ++i) {
    if (waiting) {
      if (words[i] != "=") waiting = nullptr;  // Bash makes a word of the sign.
    } else if (words[i].starts_with('-') && words[i] != "--") {
      waiting = findValued(flags, words[i]);
    } else if (runsProgram(command)) {
      return program(words[i] == "--" ? i + 1 : i);
    }
  }
  const std::string& typed = words.back();
  if (waiting) return completeValue(*waiting, typed == "=" ? "" : typed, 0);
  if (runsProgram(command) && !typed.starts_with('-')) return program(words.size() - 1);
  if (typed.starts_with('-') || command.operands.empty()) return completeFlag(flags, typed);
  return completeValue(command.operands.front(), typed, 0);
}

}  // namespace

std::string completionScript(const std::string& shell) {
  for (const auto& [name, file] : kScripts) {
    if (name == shell)
      return readFile(Installation::find().prefix + "/share/" + file, kLongestScript);
  }
  throw Error(
      fmt::format("there is completion for bash, fish and zsh, not for '{}'", printable(shell)));
}

std::string complete(const Command& ocelot, std::span<const std::string> words) {
  if (words.empty()) return {};
  if (words.size() == 1 && !words[0].starts_with('-') && !contains(words[0], "/")) {
    Offers offers{words[0]};
    for (const Command& command : ocelot.commands) offers.add(command.name, command.summary);
    return offers.answer;
  }
  // With no command, the words are those of `ocelot run`.
  const Command* const named = findCommand(ocelot, words[0]);
  const Command& run = *findCommand(ocelot, "run");
  const Command& command = named ? *named : run;
  std::vector<Parameter> flags = (named ? command : ocelot).options;
  if (runsProgram(command)) flags.insert(flags.end(), run.options.begin(), run.options.end());
  flags.push_back({{"--help"}, "", "Show the help"});
  return completeArguments(command, flags, words, named ? 1 : 0);
}

}  // namespace ocelot::tools
