#include "tools/run/run_arguments.h"

#include <fmt/core.h>

#include <algorithm>
#include <optional>

#include "support/diagnostics.h"
#include "support/option_values.h"
#include "support/text.h"
#include "tools/run/sanitizer_flags.h"

namespace ocelot::tools {
namespace {

const Flag* findFlag(std::span<const Flag> flags, std::string_view name) {
  const auto found = std::ranges::find(flags, name, &Flag::name);
  return found == flags.end() ? nullptr : &*found;
}

[[noreturn]] void unknownFlag(std::span<const Flag> flags, std::string_view name) {
  const std::string shown = printable(name, 60);
  const auto distance = [&](const Flag& flag) { return editDistance(shown, flag.name); };
  const Flag nearest = std::ranges::min(flags, {}, distance);
  throw Error(fmt::format("unknown flag {}{}", shown,
                          distance(nearest) > 2 ? "" : fmt::format(" (is it {}?)", nearest.name)));
}

}  // namespace

std::string RunArguments::take(const std::string& flag) {
  const auto given = flags.extract(flag);
  return given ? given.mapped() : "";
}

bool RunArguments::takeSwitch(const std::string& flag, bool otherwise) {
  const std::string value = take(flag);
  try {
    return value.empty() ? otherwise : parseBoolean(value);
  } catch (const Error& error) {
    throw Error(fmt::format("{}: {}", flag, error.what()));
  }
}

bool isFlagOfRun(std::string_view name) {
  return findFlag(launcherFlags(), name) != nullptr || isSanitizerFlag(name);
}

bool flagTakesValue(std::string_view name, std::span<const Flag> ownFlags) {
  for (const std::span<const Flag> flags : {ownFlags, launcherFlags()}) {
    if (const Flag* const flag = findFlag(flags, name)) return !flag->valueName.empty();
  }
  return sanitizerFlagTakesValue(name);
}

void storeFlag(const Flag& flag, const std::string& value, FlagValues& flags) {
  if (value.empty()) throw Error(fmt::format("{}: expected a value", flag.name));
  std::string& stored = flags[std::string(flag.name)];
  stored = flag.repeats && !stored.empty() ? stored + '\n' + value : value;
}

RunArguments parseRunArguments(std::span<const std::string> words, bool standsIn,
                               std::span<const Flag> ownFlags) {
  std::vector<Flag> flags(ownFlags.begin(), ownFlags.end());
  flags.insert(flags.end(), launcherFlags().begin(), launcherFlags().end());
  RunArguments result{.standsIn = standsIn};
  auto word = words.begin();
  const auto moreFlags = [&] { return word != words.end() && *word != "--"; };
  while (moreFlags() && word->starts_with('-')) {
    const std::size_t equals = word->find('=');
    const std::string name = word->substr(0, equals);
    std::optional<std::string> value;
    if (equals != std::string::npos) value = word->substr(equals + 1);
    ++word;
    const Flag* own = findFlag(flags, name);
    if (!value && own && own->valueName.empty()) value = "true";
    if (!value && flagTakesValue(name, ownFlags) && moreFlags()) value = *word++;

    if (name == "--help" || name == "-h") {
      result.wantsHelp = true;
    } else if (own) {
      storeFlag(*own, value.value_or(""), result.flags);
    } else if (!applySanitizerFlag(name, value, result.flags)) {
      unknownFlag(flags, name);
    }
  }
  if (word != words.end() && *word == "--") ++word;
  result.command.assign(word, words.end());
  resolveTool(result.flags, standsIn);
  return result;
}

}  // namespace ocelot::tools
