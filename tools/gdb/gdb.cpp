#include "tools/gdb/gdb.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <optional>

#include "executive/llvm/stepping/requests.h"
#include "executive/llvm/stepping/shadows.h"
#include "executive/memory/gdb_view.h"
#include "ptx/program_file.h"
#include "support/colour.h"
#include "support/files.h"
#include "support/temporary_folder.h"
#include "tools/exit_status.h"
#include "tools/run/process.h"
#include "tools/run/run.h"

namespace ocelot::tools {
namespace {

constexpr std::string_view kScript =
#include "cuda_threads.inc"
    ;

// gdb takes its options behind one dash or two.
bool takesValueInGdb(std::string_view word) {
  // clang-format off
  constexpr std::string_view kOptions[] = {
      "ex", "eval-command", "iex", "init-eval-command", "eiex", "early-init-eval-command",
      "x", "command", "ix", "init-command", "eix", "early-init-command",
      "i", "interpreter", "d", "directory", "D", "data-directory", "cd", "t", "tty", "annotate"};
  // clang-format on
  word.remove_prefix(word.starts_with("--") ? 2 : 1);
  return std::ranges::count(kOptions, word) != 0;
}

// gdb reads a breakpoint's line and condition as soon as it is set, which is mostly before the
// program has loaded its shadows. Until then the script has these copies stand in for them.
void writePreviews(const std::string& program, const std::string& folder) {
  std::vector<std::vector<ptx::PtxText>> programs;
  try {
    programs = ptx::readPrograms(program);
  } catch (const Error&) {
    return;  // It may load its kernels from elsewhere.
  }
  unsigned count = 0;
  for (const std::vector<ptx::PtxText>& texts : programs) {
    for (const ptx::PtxText& text : texts) {
      const std::string object = jit::stepping::compileShadow(text);
      if (!object.empty()) writeFile(fmt::format("{}/kernels-{}.o", folder, ++count), object);
    }
  }
  if (count == 0 && !programs.empty()) {
    printWarning(fmt::format("to stop in the kernels of {}, build it with nvcc -g -G", program));
  }
}

}  // namespace

std::vector<std::string> takeGdbOptions(std::vector<std::string>& words) {
  std::vector<std::string> own{words.front()}, options;
  auto word = words.begin() + 1;
  while (word != words.end() && word->starts_with('-') && *word != "--" && *word != "--args") {
    const std::string name = word->substr(0, word->find('='));
    // Of the names that compute-sanitizer and gdb share, gdb keeps its own.
    const bool isFlag = name.starts_with("--") && name != "--quiet" && isFlagOfRun(name);
    const bool valueFollows =
        name == *word && (isFlag ? flagTakesValue(name) : takesValueInGdb(name));
    std::vector<std::string>& list = isFlag || name == "--help" || name == "-h" ? own : options;
    list.push_back(*word++);
    if (valueFollows && word != words.end()) list.push_back(*word++);
  }
  if (word != words.end() && word->starts_with('-')) ++word;
  own.emplace_back("--");
  own.insert(own.end(), word, words.end());
  words = std::move(own);
  return options;
}

int runGdb(RunArguments arguments, const std::vector<std::string>& options) {
  std::vector<std::string>& command = arguments.command;
  command.front() = findProgram(command.front());
  if (!mayBeProgram("gdb"))
    throw StartError("gdb is not on PATH. Install it, or use `ocelot debug`", kNotFound);
  std::optional<TemporaryFolder> folder(std::in_place);
  const std::string script = folder->path() + "/cuda_threads.py";
  writeFile(script, kScript);
  const jit::stepping::Requests none;
  writeFile(folder->path() + jit::stepping::kRequestsFile,
            {reinterpret_cast<const char*>(&none), sizeof none});
  try {
    writePreviews(command.front(), folder->path());
  } catch (const Error& error) {
    printWarning(fmt::format("gdb cannot stop in kernels: {}", error.what()));
  }

  std::vector<std::string> gdb{
      "gdb", "-iex", "set breakpoint pending on", "-iex", "set unwindonsignal on", "-x", script};
  // gdb 13 does not know of NO_COLOR.
  if (!wantsColour(STDOUT_FILENO)) gdb.insert(gdb.end(), {"-eiex", "set style enabled off"});
  gdb.insert(gdb.end(), options.begin(), options.end());
  gdb.emplace_back("--args");
  command.insert(command.begin(), gdb.begin(), gdb.end());
  setenv(executive::kGdbVariable, folder->path().c_str(), 1);
  return run(arguments, {.afterEnd = [&](Ending&) { folder.reset(); }});
}

}  // namespace ocelot::tools
