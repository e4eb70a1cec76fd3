#include "support/configuration.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "support/configuration_file.h"
#include "support/diagnostics.h"
#include "support/files.h"
#include "support/grant.h"
#include "support/message_log.h"
#include "support/path_pattern.h"
#include "support/relaxed_json.h"

namespace ocelot {
namespace {

constexpr const char* kDefaultFile = "configure.ocelot";
constexpr const char* kFileVariable = "OCELOT_CONFIG";
constexpr Flag kFileFlag{"--config", "FILE",
                         "Settings file (default: $OCELOT_CONFIG, else ./configure.ocelot)"};

// From the launcher to its descendants: an object of whole keys and their values. If the launcher
// read a file, they are all there, beside kFileWasRead; otherwise only those that flags set.
constexpr const char* kSettingsVariable = "OCELOT_SETTINGS";
constexpr std::string_view kFileWasRead = "fileWasRead";

// Empty if there is none.
std::string findFile() {
  const char* named = std::getenv(kFileVariable);
  if (named && *named != '\0') return named;
  return access(kDefaultFile, F_OK) == 0 ? kDefaultFile : "";
}

std::vector<std::string> applyFile(const std::string& path, Request& request) {
  if (path.empty()) return {};
  return applyConfigurationText(readFile(path, relaxed_json::kMaxBytes), path, request);
}

void applyFlag(const Option& option, const std::string& value, Request& request) {
  try {
    if (value.empty()) throw Error("expected a value");
    (option.setFromFlag ? option.setFromFlag : option.set)(request, value);
  } catch (const Error& error) {
    throw Error(fmt::format("{}: {}", option.flag.name, error.what()));
  }
}

// The settings in the environment. Throws Error.
std::vector<relaxed_json::Value> exportedSettings() {
  const char* text = std::getenv(kSettingsVariable);
  return relaxed_json::parse(text ? text : "", kSettingsVariable).root.children;
}

// Empties the log, unless it is that of a launcher above this process. Throws Error.
void startLog(const std::string& path) {
  if (path.empty()) return;
  const auto isThisLog = [&](const relaxed_json::Value& setting) {
    return setting.key == kLogKey && setting.text == literalPattern(path);
  };
  if (std::ranges::none_of(exportedSettings(), isThisLog)) writeFile(path, "");
  logMessagesTo(path);
}

Configuration grantAndWarn(const Request& request, std::vector<std::string> warnings) {
  Configuration granted = grant(request, warnings);
  for (const std::string& warning : warnings) printWarning(warning);
  return granted;
}

void exportSettings(Configuration configuration, const FlagValues& flags, bool fileWasRead) {
  // The launcher writes them.
  configuration.reportFile.clear();
  configuration.sarifFile.clear();
  unsetenv(kSettingsVariable);
  if (fileWasRead) exportSetting(kFileWasRead, "true");
  for (const Option& option : options()) {
    const bool isGiven = flags.contains(option.flag.name) || flags.contains(option.alsoSetBy) ||
                         flags.contains(option.key);
    if (option.get && (fileWasRead || isGiven))
      exportSetting(option.key, option.get(configuration));
  }
}

Configuration loadConfiguration() {
  Request request;
  std::vector<std::string> warnings;
  const auto attempt = [&warnings](auto step) {
    try {
      step();
    } catch (const Error& error) {
      warnings.push_back(fmt::format("{}; these settings are ignored", error.what()));
    }
  };

  std::vector<relaxed_json::Value> settings;
  attempt([&] { settings = exportedSettings(); });
  if (std::ranges::count(settings, kFileWasRead, &relaxed_json::Value::key) == 0) {
    attempt([&] { warnings = applyFile(findFile(), request); });
  }
  for (const relaxed_json::Value& setting : settings) {
    const auto option = std::ranges::find(options(), setting.key, &Option::key);
    if (option != options().end()) attempt([&] { option->set(request, setting.text); });
  }
  if (request.configuration.seeds > 1) {
    warnings.emplace_back("executive.seeds is ignored: only `ocelot run` can repeat a program");
  }
  attempt([&] { startLog(request.configuration.logFile); });
  return grantAndWarn(request, std::move(warnings));
}

}  // namespace

const Configuration& configuration() {
  // Never destroyed: programs call CUDA from their static destructors.
  static const Configuration* const loaded = new Configuration(loadConfiguration());
  return *loaded;
}

std::span<const Flag> launcherFlags() {
  static const std::vector<Flag> flags = [] {
    std::vector<Flag> result;
    for (const Option& option : options()) {
      if (!option.flag.name.empty()) result.push_back(option.flag);
    }
    result.push_back(kFileFlag);
    return result;
  }();
  return flags;
}

Configuration exportConfiguration(const FlagValues& flags) {
  const auto named = flags.find(kFileFlag.name);
  const std::string file = named == flags.end() ? findFile() : named->second;
  Request request;
  std::vector<std::string> warnings = applyFile(file, request);
  for (const Option& option : options()) {
    const auto given = flags.find(option.flag.name);
    if (given != flags.end()) applyFlag(option, given->second, request);
  }
  for (const Option& option : options()) {
    const auto given = flags.find(option.key);
    if (given != flags.end()) option.set(request, given->second);
  }
  startLog(request.configuration.logFile);
  const Configuration granted = grantAndWarn(request, std::move(warnings));
  exportSettings(granted, flags, !file.empty());
  // For a launcher among the descendants, which may have another working directory.
  if (isRegularFile(file)) setenv(kFileVariable, absolutePath(file).c_str(), 1);
  return granted;
}

void exportSetting(std::string_view key, std::string_view value) {
  if (value.find('\0') != std::string_view::npos) {
    throw Error(fmt::format("{} holds a NUL character", key));
  }
  std::string text = fmt::format("{}:{},", key, relaxed_json::quoted(value));
  for (const relaxed_json::Value& other : exportedSettings()) {
    if (other.key != key)
      text += fmt::format("{}:{},", other.key, relaxed_json::quoted(other.text));
  }
  setenv(kSettingsVariable, ('{' + text + '}').c_str(), 1);
}

}  // namespace ocelot
