#include "tools/replay/replay.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <thread>

#include "executive/memory/mapping.h"
#include "ptx/module.h"
#include "ptx/program_file.h"
#include "support/files.h"
#include "support/kernel_names.h"
#include "support/path_pattern.h"
#include "support/report.h"
#include "support/signals.h"
#include "support/status_line.h"
#include "support/text.h"
#include "tools/exit_status.h"
#include "tools/replay/checkpoint_paths.h"
#include "tools/replay/junit.h"
#include "tools/replay/replay_workers.h"
#include "tools/run/run.h"
#include "trace/checkpoint/checkpoint_file.h"
#include "trace/checkpoint/elements.h"

namespace ocelot::tools {
namespace {

using checkpoint::CheckpointFile;
using checkpoint::Verdict;
using Files = std::vector<std::string>;
using Status = Verdict::Status;

constexpr std::uint64_t kMostMegabytes = 1 << 30;
constexpr std::size_t kLongestLine = 1000;

std::string nameOf(std::string_view kernel) { return printable(KernelName(kernel).instantiated); }

std::string textOf(const Dim3& shape) {
  return fmt::format("({},{},{})", shape.x, shape.y, shape.z);
}

std::string textOfTime(std::uint64_t nanoseconds) {
  const auto time = static_cast<double>(nanoseconds);
  return time < 1e6   ? fmt::format("{:.1f} us", time / 1e3)
         : time < 1e9 ? fmt::format("{:.2f} ms", time / 1e6)
                      : fmt::format("{:.2f} s", time / 1e9);
}

void complain(const std::string& path, std::string_view reason) {
  printError(fmt::format("cannot read {}: {}", printable(path, kLongestLine),
                         printable(reason, kLongestLine)));
}

// Files that cannot be read stay, so that they are reported.
void keepKernels(Files& files, const std::vector<std::string>& patterns) {
  const KernelFilter filter(patterns);
  if (filter.empty() || files.empty()) return;
  std::erase_if(files, [&](const std::string& path) {
    try {
      return !filter.matches(KernelName(CheckpointFile(path).checkpoint().setup.kernel));
    } catch (const Error&) {
      return false;
    }
  });
  if (files.empty())
    throw Error(fmt::format("no checkpoint has a kernel like '{}'", printable(joined(patterns))));
}

std::string summaryOf(const checkpoint::Checkpoint& checkpoint) {
  const LaunchSetup& setup = checkpoint.setup;
  const LaunchOutcome& outcome = checkpoint.outcome;
  std::uint64_t bytes = 0;
  for (const checkpoint::Buffer& buffer : checkpoint.buffers) {
    for (const checkpoint::Piece& piece : buffer.pieces) bytes += piece.size();
  }
  std::string line = fmt::format(
      "launch {} of {}, grid {}, block {}, {} in {}, {} on {}", checkpoint.origin.launch,
      nameOf(setup.kernel), textOf(setup.grid), textOf(setup.block), counted(bytes, "byte"),
      counted(checkpoint.buffers.size(), "buffer"), textOfTime(outcome.nanoseconds),
      printable(checkpoint.origin.device));
  if (!outcome.failure.empty()) line += "; failed with " + printable(outcome.failure);
  if (!outcome.obstacle.empty())
    return line + "; cannot be replayed: " + printable(outcome.obstacle);
  return outcome.doubt.empty() ? line : line + "; may differ: " + printable(outcome.doubt);
}

// Gives the exit status.
template <class Visit>
int forEachFile(const Files& files, Visit visit) {
  int status = 0;
  for (const std::string& path : files) {
    try {
      visit(path, CheckpointFile(path));
    } catch (const checkpoint::Unreadable& error) {
      complain(path, error.what());
      status = kBadUsage;
    }
  }
  return status;
}

int list(const Files& files) {
  return forEachFile(files, [](const std::string& path, const CheckpointFile& file) {
    fmt::print("{}: {}\n", printable(path, kLongestLine), summaryOf(file.checkpoint()));
  });
}

int printPtx(const Files& files) {
  return forEachFile(files, [](const std::string&, const CheckpointFile& file) {
    fmt::print("{}", file.kernelText());
  });
}

int pack(const Files& files, const std::string& output) {
  return forEachFile(files, [&](const std::string&, const CheckpointFile& file) {
    const checkpoint::Bytes bytes = file.packed();
    writeFile(output, {reinterpret_cast<const char*>(bytes.data()), bytes.size()});
  });
}

const Files& onlyOne(const Files& files, std::string_view flag) {
  if (files.size() == 1) return files;
  throw Error(fmt::format("{} takes one launch, but {} were named; --list shows their files", flag,
                          files.size()));
}

std::vector<ProgramText> readSubstitutes(const std::string& path) {
  std::vector<ProgramText> texts;
  for (auto& program : ptx::readPrograms(path)) {
    for (ptx::PtxText& text : program) {
      const ptx::Module parsed(text.text, text.name);  // A syntax error is told once, here.
      texts.push_back({std::move(text.name), std::move(text.text)});
    }
  }
  return texts;
}

void completeOptions(ReplayArguments& arguments) {
  checkpoint::ReplayOptions& options = arguments.options;
  options.elementType = lowerCase(options.elementType);
  if (!options.elementType.empty() &&
      checkpoint::elementTypeNamed(options.elementType) == nullptr) {
    throw Error(fmt::format("--type: expected one of {} but found '{}'",
                            joined(checkpoint::elementTypeNames()),
                            printable(options.elementType)));
  }
  if (!(options.tolerance.relative >= 0 && options.tolerance.absolute >= 0)) {
    throw Error("a tolerance must be a number that is not negative");
  }
  if (arguments.jobs == 0) arguments.jobs = std::max(std::thread::hardware_concurrency(), 1U);
  options.memoryLimit = arguments.memoryMegabytes != 0
                            ? std::min(arguments.memoryMegabytes, kMostMegabytes) << 20
                            : executive::hostMemoryBytes() / 2;
  if (!arguments.ptxFile.empty()) options.substitutes = readSubstitutes(arguments.ptxFile);
}

void show(const std::string& path, const Verdict& verdict, const ReplayArguments& arguments) {
  if (verdict.status == Status::Unreadable) return complain(path, verdict.reasons.front());
  const bool timed = verdict.nanoseconds.size() > 1;
  if (verdict.status == Status::Passed && !timed && !arguments.verbose) return;
  std::string line = fmt::format("{} {}",
                                 verdict.status == Status::Passed   ? "passed"
                                 : verdict.status == Status::Failed ? "FAILED"
                                                                    : "skipped",
                                 printable(path, kLongestLine));
  if (!verdict.kernel.empty())
    line += fmt::format(": launch {} of {}", verdict.launch, nameOf(verdict.kernel));
  if (verdict.substituted) line += " from " + arguments.ptxFile;
  if (timed) {
    std::vector times(verdict.nanoseconds.begin() + 1, verdict.nanoseconds.end());
    std::ranges::sort(times);
    line += fmt::format(": min {}, median {}, max {} in {}", textOfTime(times.front()),
                        textOfTime(times[times.size() / 2]), textOfTime(times.back()),
                        counted(times.size(), "run"));
  }
  clearStatus();
  fmt::print("{}\n", line);
  for (const std::string& reason : verdict.reasons)
    fmt::print("  {}\n", printable(reason, kLongestLine));
  if (arguments.verbose && !verdict.output.empty()) {
    for (const std::string& printed : splitLines(trimmed(verdict.output))) {
      fmt::print("  | {}\n", printable(printed, kLongestLine));
    }
  }
  std::fflush(stdout);
}

// Each rank needs a file of its own: results.xml becomes results.2.xml.
std::string fileOfRank(const std::string& pattern, const std::optional<Shard>& rank) {
  std::string path = expandPath(pattern);
  if (!rank || rank->count == 1 || path != pattern || isStream(path)) return path;
  const std::size_t dot = baseName(path).rfind('.');
  const std::size_t extension = dot == std::string::npos ? 0 : baseName(path).size() - dot;
  return path.insert(path.size() - extension, fmt::format(".{}", rank->index));
}

// Gives the exit status, and any signal that has cut the run short.
std::pair<int, int> runAll(const Files& files, const ReplayArguments& arguments,
                           const std::string& junitFile) {
  const Configuration configuration = exportConfiguration(arguments.flags);
  checkGenerators(configuration, arguments.flags);
  exportSetting("checkpoint.enabled", "false");
  ReportCollector collector(configuration);
  if (!junitFile.empty() && !isStream(junitFile)) writeFile(junitFile, "");

  std::vector<Verdict> verdicts;
  bool differs = false, hasFindings = false;
  const int signal =
      replayInWorkers(files, arguments, configuration, [&](std::size_t index, Verdict verdict) {
        differs = differs || verdict.status == Status::Failed;
        // A fault that was recorded is the expected result, unless the user has asked for checks.
        const bool expected = verdict.failedAsRecorded && !arguments.flags.contains("--check");
        if (verdict.findings != 0 && !expected && verdict.status != Status::Unreadable) {
          hasFindings = true;
          verdict.status = Status::Failed;
          verdict.reasons.emplace_back("the checks found a mistake");
        }
        show(files[index], verdict, arguments);
        if (junitFile.empty()) verdict.output = {};
        verdicts.push_back(std::move(verdict));
        showStatus(fmt::format("replayed {} of {}", verdicts.size(), files.size()));
      });
  clearStatus();
  verdicts.resize(files.size(),
                  {.status = Status::Skipped, .reasons = {"the replay was interrupted"}});

  const auto count = [&](Status status) {
    return std::ranges::count(verdicts, status, &Verdict::status);
  };
  const bool reportFailed = collector.finish(0) != 0 && collector.countFindings() == 0;
  if (!junitFile.empty()) writeFile(junitFile, junitXml(files, verdicts));
  const bool unused = !arguments.ptxFile.empty() && !files.empty() &&
                      std::ranges::none_of(verdicts, &Verdict::substituted);
  if (unused) printWarning(fmt::format("no kernel of {} has run", arguments.ptxFile));
  if (count(Status::Skipped) != 0) fmt::print("{} skipped\n", count(Status::Skipped));
  fmt::print("{} passed, {} failed\n", count(Status::Passed),
             count(Status::Failed) + count(Status::Unreadable));
  if (count(Status::Unreadable) != 0) return {kBadUsage, signal};
  if (differs || reportFailed || (unused && arguments.shard.empty())) return {kFailure, signal};
  return {hasFindings ? configuration.errorExitCode : 0, signal};
}

}  // namespace

int replay(ReplayArguments arguments) {
  bool pathsAreOwn = false;
  for (std::string& path : arguments.paths) {
    if (access(path.c_str(), F_OK) == 0) continue;
    pathsAreOwn = pathsAreOwn || path != expandPath(path);
    path = expandPath(path);
  }
  Files files = findCheckpoints(arguments.paths);
  keepKernels(files, arguments.kernels);
  if (!arguments.packFile.empty()) return pack(onlyOne(files, "--pack"), arguments.packFile);
  if (arguments.printPtx) return printPtx(onlyOne(files, "--print-ptx"));

  std::optional<Shard> rank = Shard::ofThisRank();
  if (!arguments.shard.empty()) rank.reset();
  if (rank && rank->count > 1 && !pathsAreOwn) {
    arguments.shard = fmt::format("{}/{}", rank->index, rank->count);
  }
  if (!arguments.shard.empty()) {
    const std::size_t all = files.size();
    files = Shard::parse(arguments.shard).select(files);
    if (!arguments.list) {
      fmt::print("shard {}: {} of {}\n", arguments.shard, files.size(), counted(all, "checkpoint"));
    }
  }
  if (arguments.list) return list(files);
  completeOptions(arguments);
  const auto [status, signal] = runAll(
      files, arguments, arguments.junitFile.empty() ? "" : fileOfRank(arguments.junitFile, rank));
  std::fflush(stdout);
  if (signal != 0) dieBy(signal);
  return status;
}

}  // namespace ocelot::tools
