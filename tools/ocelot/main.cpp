// The `ocelot` command line.
#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <iostream>

#include "support/diagnostics.h"
#include "support/message_log.h"
#include "support/text.h"
#include "tools/debug/debug.h"
#include "tools/exit_status.h"
#include "tools/gdb/gdb.h"
#include "tools/manual.h"
#include "tools/ocelot/completion.h"
#include "tools/parse/parse.h"
#include "tools/profile/profile.h"
#include "tools/replay/replay.h"
#include "tools/report/metrics_report.h"
#include "tools/run/process.h"
#include "tools/run/run.h"

namespace ocelot::tools {
namespace {

using Words = std::vector<std::string>;

// For the help alone: parseRunArguments reads the words of a command that runs a program.
CLI::App* addProgramCommand(CLI::App& app, const char* name, const char* summary,
                            std::span<const Flag> flags) {
  CLI::App* command = app.add_subcommand(name, summary);
  for (const Flag& flag : flags) {
    (flag.valueName.empty() ? command->add_flag(std::string(flag.name))
                            : command->add_option(std::string(flag.name)))
        ->description(std::string(flag.help))
        ->type_name(std::string(flag.valueName) + (flag.repeats ? " ..." : ""));
  }
  command->add_option(kProgramOperand)
      ->description("The program, and then its arguments")
      ->type_name("");
  return command;
}

void addProgramCommands(CLI::App& app) {
  addProgramCommand(app, "run", "Run a program, and all that it starts, on the CPU",
                    launcherFlags())
      ->footer(
          "Flags of compute-sanitizer work too where their meaning holds, such as\n"
          "  --tool memcheck|racecheck|initcheck|synccheck and --leak-check full.\n\n"
          "The program and its arguments come last:\n"
          "  ocelot run ./a.out\n"
          "  ocelot run --check all --report findings.json -- ctest -j4");
  addProgramCommand(app, "profile", "Run a program, and say where its time goes",
                    profiler::profileFlags())
      ->footer(
          "The flags of `ocelot run` work too, such as --device and --kernel-name.\n\n"
          "The program and its arguments come last:\n"
          "  ocelot profile ./a.out\n"
          "  ocelot profile --html profile.html -- ./a.out input");
  addProgramCommand(app, "debug", "Step through kernels, forwards and backwards",
                    debugger::debugFlags())
      ->footer(
          "The flags of `ocelot run` work too, such as --check and --kernel-name.\n\n"
          "The program, built with `nvcc -g -G`, and its arguments come last, or else a "
          "checkpoint:\n"
          "  ocelot debug ./a.out\n"
          "  ocelot debug --batch -ex 'break kernel.cu:10' -ex run -ex 'info locals' -- ./a.out "
          "input");
  addProgramCommand(app, "gdb", "Debug a program's host code and its kernels in gdb", {})
      ->footer(
          "The flags of `ocelot run` work too, and any others go to gdb.\n\n"
          "Build with `nvcc -g -G`. The program and its arguments come last:\n"
          "  ocelot gdb ./a.out\n"
          "  ocelot gdb -ex 'break kernel.cu:10 if threadIdx.x == 5' -ex run -- ./a.out input");
}

struct ParseOptions {
  std::string file;
  bool print = false;
};

void addParse(CLI::App& app, ParseOptions& options) {
  CLI::App* command = app.add_subcommand("parse", "Say whether every kernel in a file can run");
  command->add_option("FILE", options.file, "PTX, a fatbin, an object file, a library or a program")
      ->required()
      ->type_name("");
  command->add_flag("--print", options.print, "Print the PTX as Ocelot has read it, instead");
  command->footer(
      "Examples:\n"
      "  ocelot parse a.out\n"
      "  ocelot parse --print kernel.ptx");
}

void addFlagsOfRun(CLI::App& command, FlagValues& values) {
  for (const Flag& flag : launcherFlags()) {
    if (flag.valueName.empty()) continue;
    if (flag.name.starts_with("--checkpoint") || flag.name == "--seeds") continue;
    if (flag.name == "--timeout") continue;  // Here it ends only one launch.
    const auto store = [&values, flag](const std::string& value) {
      storeFlag(flag, value, values);
    };
    command.add_option_function<std::string>(std::string(flag.name), store, std::string(flag.help))
        ->type_name(std::string(flag.valueName))
        ->trigger_on_parse()
        ->group("As for `ocelot run`");
  }
}

void addReplay(CLI::App& app, ReplayArguments& arguments) {
  CLI::App* command = app.add_subcommand("replay", "Run checkpoints, and compare their results");
  const auto add = [command](const char* name, const char* type, auto& value, const char* help) {
    return command->add_option(name, value, help)->type_name(type);
  };
  checkpoint::ReplayOptions& options = arguments.options;
  add("PATH", "", arguments.paths, "Checkpoints, or folders of them")->required();
  add("--kernel", "FILTER", arguments.kernels, "Only these kernels, as for --kernel-name")
      ->allow_extra_args(false);
  add("--tolerance", "X", options.tolerance.relative, "Relative difference allowed in floats");
  add("--abs-tolerance", "X", options.tolerance.absolute, "Absolute difference allowed in floats");
  add("--type", "TYPE", options.elementType, "Compare all memory as f32, f64, s32, ...");
  add("--ptx", "FILE", arguments.ptxFile, "Run the kernels that this file defines from there");
  add("--repeat", "N", options.repeat, "Time N more runs of each launch");
  add("--junit", "FILE", arguments.junitFile, "Write the results as JUnit XML");
  add("-j,--jobs", "N", arguments.jobs,
      "Launches to run at a time (default 1; 0: one for each core)");
  add("--shard", "I/N", arguments.shard,
      "Take every Nth checkpoint (default: by MPI or Slurm rank)");
  add("--timeout", "SECONDS", arguments.timeoutSeconds, "Limit for one run (default 300; 0: none)");
  add("--memory-limit", "MB", arguments.memoryMegabytes,
      "Refuse a launch whose buffers need more (default: half of the machine's)");
  command->add_flag("--all", arguments.all, "Also try launches that were declared unreplayable");
  command->add_flag("--verbose", arguments.verbose, "Show passed launches and their output too");
  auto* list = command->add_flag("-l,--list", arguments.list, "Describe the checkpoints instead");
  auto* print =
      command->add_flag("--print-ptx", arguments.printPtx, "Print one launch's PTX instead");
  add("--pack", "FILE", arguments.packFile, "Copy one launch into a file that needs no other")
      ->excludes(list, print, "--ptx");
  list->excludes(print);
  addFlagsOfRun(*command, arguments.flags);
  command->footer(
      "Examples:\n"
      "  ocelot run --checkpoint saved ./a.out\n"
      "  ocelot replay saved\n"
      "  ocelot replay --check race --junit results.xml saved");
}

void addReport(CLI::App& app, ReportArguments& arguments) {
  CLI::App* command = app.add_subcommand("report", "Print what `ocelot run --trace` has measured");
  command->add_option("PATH", arguments.path, "The trace folder, its database, or one run's folder")
      ->type_name("");
  command->add_option("--table", arguments.tables, "Only these tables")
      ->type_name("LIST")
      ->delimiter(',')
      ->allow_extra_args(false);
  command->add_option("--kernel", arguments.kernels, "Only these kernels, as for --kernel-name")
      ->type_name("FILTER")
      ->allow_extra_args(false);
  command->add_flag("--launches", arguments.eachLaunch, "A row for each launch or call, not sums");
  command->add_flag("--last", arguments.last, "Only the latest run");
  command->add_flag("-l,--list", arguments.list, "List the runs instead");
  command->footer(
      "Examples:\n"
      "  ocelot run --trace memory,branch ./a.out\n"
      "  ocelot report --last --launches");
}

void addCompletion(CLI::App& app, std::string& shell) {
  CLI::App* command = app.add_subcommand("completion", "Print a shell's script for completion");
  command->add_option("SHELL", shell, "bash, fish or zsh")->required()->type_name("");
  command->footer("For example, in ~/.bashrc:\n  source <(ocelot completion bash)");
}

void addManual(CLI::App& app) {
  app.add_subcommand("manual", "Print the source of the man page")
      ->footer("Example:\n  ocelot manual | man -l -");
}

// The man page and completion are made from this, so a new command or flag needs no word there.
Command describe(const CLI::App& app) {
  Command command{app.get_name(), app.get_description(), app.get_footer()};
  for (const CLI::Option* option : app.get_options()) {
    if (option == app.get_help_ptr() || option->get_group().empty()) continue;
    Parameter parameter{splitList(option->get_name(option->get_positional(), true)),
                        option->get_expected_max() == 0 ? "" : option->get_type_name(),
                        option->get_description()};
    (option->get_positional() ? command.operands : command.options).push_back(parameter);
  }
  for (const CLI::App* inner : app.get_subcommands({})) {
    if (!inner->get_group().empty()) command.commands.push_back(describe(*inner));
  }
  return command;
}

int print(const std::string& text) {
  std::cout << text;
  return 0;
}

int badUsage(const std::string& problem, const std::string& command = "") {
  printError(problem + "; see `ocelot " + command + (command.empty() ? "" : " ") + "--help`");
  return kBadUsage;
}

// All the commands, as CLI11 knows them. Making this would take a quarter of a short run, so
// those that run a program do without it.
class Commands {
 public:
  Commands() {
    app_.footer(
        "Build with `nvcc -lineinfo -g`, so that findings name their source lines. Examples:\n"
        "  ocelot run ./a.out\n"
        "  ocelot run --check all --sarif findings.sarif -- ctest\n"
        "  ocelot profile ./a.out\n"
        "  ocelot run --help\n\n"
        "With no command, `ocelot [FLAGS] PROGRAM [ARGS]` stands in for compute-sanitizer.\n"
        "Settings are also read from ./configure.ocelot. NO_COLOR=1 turns colour off.\n\n"
        "The exit status of a run is the program's, or 1 if that is 0 and there are findings.\n"
        "It is 2 for a wrong flag or setting, 126 if the program cannot run, and 127 if it is "
        "missing.");
    app_.set_version_flag("-v,--version", "ocelot " OCELOT_VERSION);
    app_.require_subcommand(0, 1);
    addProgramCommands(app_);
    addReplay(app_, replay_);
    addReport(app_, report_);
    addParse(app_, parse_);
    addCompletion(app_, shell_);
    addManual(app_);
  }

  bool hasCommand(const std::string& word) const {
    const auto isIt = [&](const CLI::App* command) { return command->get_name() == word; };
    return !app_.get_subcommands(isIt).empty();
  }
  bool hasFlag(const std::string& word) const { return app_.get_option_no_throw(word) != nullptr; }
  std::string helpOf(const std::string& name) const {
    return app_.get_subcommand(name)->help("ocelot");
  }
  Command description() const { return describe(app_); }

  // For a command that runs no program.
  int carryOut(const Words& words) {
    try {
      app_.parse(Words(words.rbegin(), words.rend()));
    } catch (const CLI::Success& request) {
      return app_.exit(request);
    } catch (const CLI::ParseError& error) {
      const std::vector<CLI::App*> used = app_.get_subcommands();
      return badUsage(error.what(), used.empty() ? "" : used.front()->get_name());
    }
    if (app_.got_subcommand("replay")) return replay(std::move(replay_));
    if (app_.got_subcommand("report")) return reportMetrics(report_);
    if (app_.got_subcommand("parse")) return parse(parse_.file, parse_.print);
    if (app_.got_subcommand("completion")) return print(completionScript(shell_));
    if (app_.got_subcommand("manual")) return print(manualPage(description(), "OcelotConfig"));
    return badUsage("name a command, such as `ocelot run ./a.out`");
  }

 private:
  ReplayArguments replay_;
  ReportArguments report_;
  ParseOptions parse_;
  std::string shell_;
  CLI::App app_{"Runs CUDA programs with no GPU, and finds their bugs.", "ocelot"};
};

// For a command that takes the words of `ocelot run`, and perhaps flags of its own.
int parseAndRun(const std::string& name, std::span<const std::string> words,
                std::span<const Flag> ownFlags, const std::function<int(RunArguments)>& start) {
  const bool standsIn = words.front() != name;
  RunArguments arguments;
  try {
    arguments = parseRunArguments(words.subspan(standsIn ? 0 : 1), standsIn, ownFlags);
  } catch (const Error& error) {
    return badUsage(error.what(), name);
  }
  if (arguments.wantsHelp) return print(Commands().helpOf(name));
  // With --dap, the editor names it.
  if (arguments.command.empty() && !arguments.flags.contains("--dap"))
    return badUsage("name the program to " + name, name);
  return start(std::move(arguments));
}

// The words are those of compute-sanitizer, or else a mistake.
int standIn(const Commands& commands, const Words& words) {
  return parseAndRun("run", words, {}, [&](const RunArguments& given) {
    const std::string& program = given.command.front();
    if (commands.hasCommand(program)) return badUsage("flags come after `" + program + '`');
    if (!mayBeProgram(program))
      return badUsage('`' + program + "` is neither a command nor a program");
    return run(given);
  });
}

int dispatch(Words words) {
  const std::string first = words.empty() ? "" : words.front();
  if (first == "run")
    return parseAndRun(first, words, {}, [](const RunArguments& given) { return run(given); });
  if (first == "profile")
    return parseAndRun(first, words, profiler::profileFlags(), profiler::profile);
  if (first == "debug")
    return parseAndRun(first, debugger::withPlainFlags(words), debugger::debugFlags(),
                       debugger::debug);
  if (first == "gdb") {
    const Words options = takeGdbOptions(words);
    return parseAndRun(first, words, {},
                       [&](RunArguments given) { return runGdb(std::move(given), options); });
  }
  Commands commands;
  if (first == "--complete")
    return print(complete(commands.description(), std::span(words).subspan(1)));
  const bool isOwn = words.empty() || commands.hasCommand(first) || commands.hasFlag(first);
  return isOwn ? commands.carryOut(words) : standIn(commands, words);
}

int fail(const std::string& problem, int status) {
  logMessagesTo("");
  printError(problem);
  return status;
}

// Output that is lost, as on a full disk, must not pass for success.
int finishOutput(int status) {
  errno = 0;
  if (std::fflush(stdout) == 0 && std::ferror(stdout) == 0) return status;
  const std::string cause = errno != 0 ? std::string(": ") + std::strerror(errno) : "";
  return fail("cannot write the output" + cause, status != 0 ? status : kFailure);
}

}  // namespace
}  // namespace ocelot::tools

int main(int argc, char** argv) {
  using namespace ocelot::tools;
  try {
    return finishOutput(dispatch({argv + 1, argv + argc}));
  } catch (const StartError& error) {
    return fail(error.what(), error.status);
  } catch (const std::exception& error) {
    return fail(error.what(), kBadUsage);
  }
}
