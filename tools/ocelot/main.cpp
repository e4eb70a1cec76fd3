// The `ocelot` command line.
#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>

#include "support/diagnostics.h"
#include "tools/exit_status.h"
#include "tools/ocelot/parse.h"
#include "tools/ocelot/run.h"

namespace ocelot::tools {
namespace {

using Words = std::vector<std::string>;

// Removes `[--] PROGRAM [ARGS]` from the words of `ocelot run`, and returns it. CLI11 never sees
// those, because it gives meanings of its own to words such as "++" and "[a,b]".
Words takeCommand(Words& words) {
  if (words.empty() || words.front() != "run") return {};
  auto word = words.begin() + 1;
  while (word != words.end() && word->starts_with('-') && *word != "--") {
    const bool takesValue = std::ranges::count(launcherFlags(), *word, &Flag::name) > 0;
    ++word;
    if (takesValue && word != words.end() && *word != "--") ++word;
  }
  Words command(word != words.end() && *word == "--" ? word + 1 : word, words.end());
  words.erase(word, words.end());
  return command;
}

CLI::App* addRun(CLI::App& app, FlagValues& flags) {
  CLI::App* command =
      app.add_subcommand("run", "Run a program, and all that it starts, on the CPU");
  for (const Flag& flag : launcherFlags()) {
    const std::string name(flag.name);
    const auto store = [&flags, name](const std::string& value) { flags[name] = value; };
    command->add_option_function<std::string>(name, store, std::string(flag.help))
        ->type_name(std::string(flag.valueName))
        ->take_last();
  }
  command->footer(
      "The program and its arguments come last:\n"
      "  ocelot run ./a.out\n"
      "  ocelot run --report findings.json -- ctest -j4");
  return command;
}

struct ParseOptions {
  std::string file;
  bool print = false;
};

CLI::App* addParse(CLI::App& app, ParseOptions& options) {
  CLI::App* command = app.add_subcommand("parse", "Say whether every kernel in a file can run");
  command->add_option("FILE", options.file, "PTX, a fatbin, an object file, a library or a program")
      ->required()
      ->type_name("");
  command->add_flag("--print", options.print, "Print the PTX as Ocelot has read it, instead");
  return command;
}

int badUsage(const std::string& problem, const CLI::App& app) {
  const std::vector<CLI::App*> used = app.get_subcommands();
  const std::string command = used.empty() ? "ocelot" : "ocelot " + used.front()->get_name();
  printError(problem + "; see `" + command + " --help`");
  return kBadUsage;
}

int dispatch(Words words) {
  CLI::App app("Runs CUDA programs with no GPU, and finds their bugs.", "ocelot");
  app.set_version_flag("--version", "ocelot " OCELOT_VERSION);
  app.require_subcommand(0, 1);
  FlagValues flags;
  const CLI::App* runCommand = addRun(app, flags);
  ParseOptions parseOptions;
  const CLI::App* parseCommand = addParse(app, parseOptions);

  const Words command = takeCommand(words);
  try {
    app.parse(Words(words.rbegin(), words.rend()));
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ParseError& error) {
    return badUsage(error.what(), app);
  }

  if (*parseCommand) return parse(parseOptions.file, parseOptions.print);
  if (!*runCommand) return badUsage("name a command, such as `ocelot run ./a.out`", app);
  if (command.empty()) return badUsage("name the program to run", app);
  return run(flags, command);
}

}  // namespace
}  // namespace ocelot::tools

int main(int argc, char** argv) {
  try {
    return ocelot::tools::dispatch({argv + 1, argv + argc});
  } catch (const std::exception& error) {
    ocelot::printError(error.what());
    return ocelot::tools::kBadUsage;
  }
}
