#include "tools/profile/profile.h"

#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <new>

#include "support/files.h"
#include "support/number_text.h"
#include "support/path_pattern.h"
#include "support/text.h"
#include "tools/exit_status.h"
#include "tools/installation.h"
#include "tools/profile/report.h"
#include "tools/run/run.h"

namespace ocelot::profiler {
namespace {

constexpr const char* kPreload = "libocelot_preload_profiler.so";
constexpr std::size_t kLogBytes = std::size_t{1} << 30;  // Only what is written takes memory.

constexpr Flag kFlags[] = {
    {"--lines", "", "Also count for each source line; kernels then take longer"},
    {"--print-gpu-trace", "", "Also list each launch and copy"},
    {"--html", "FILE", "Write a page with the timeline and the source; implies --lines"},
    {"--timeline", "FILE", "Write a timeline that Perfetto opens"},
    {"--json", "FILE", "Write the tables as JSON"},
    {"--csv", "DIR", "Write each table as a CSV file"},
    {"--rows", "N", "Rows to print of each table (default 10; 0: all)"},
    {"--no-sampling", "", "Do not sample host functions"},
};

struct Options {
  bool lines, gpuTrace, samples;
  std::size_t rows = 10;
  std::string html, timeline, json, csv;
};

// Leaves the flags of `ocelot run`.
Options takeOptions(tools::RunArguments& arguments) {
  Options options{.html = expandPath(arguments.take("--html")),
                  .timeline = expandPath(arguments.take("--timeline")),
                  .json = expandPath(arguments.take("--json")),
                  .csv = expandPath(arguments.take("--csv"))};
  options.lines = arguments.takeSwitch("--lines", !options.html.empty());
  options.gpuTrace = arguments.takeSwitch("--print-gpu-trace");
  options.samples = !arguments.takeSwitch("--no-sampling");
  if (const std::string rows = arguments.take("--rows"); !rows.empty()) {
    const auto number = numberIn<std::size_t>(rows);
    if (!number)
      throw Error(fmt::format("--rows: expected a number but found '{}'", printable(rows)));
    options.rows = *number;
  }
  return options;
}

// A path that cannot be written is better known before the run. And in nvprof these flags have no
// value, so one may have taken the program for it.
void prepareOutputs(const Options& options) {
  for (const std::string& path : {options.html, options.timeline, options.json}) {
    if (path.empty() || isStream(path)) continue;
    if (isRegularFile(path) && access(path.c_str(), X_OK) == 0 &&
        !baseName(path).ends_with("json") && !baseName(path).ends_with("html")) {
      throw Error(fmt::format("{} is a program: name another file for the profile", path));
    }
    writeFile(path, "");
  }
  if (!options.csv.empty()) createFolders(options.csv);
}

// It lasts as long as this process, and descendants open it through /proc.
std::span<std::byte> createLog(const Options& options) {
  rlimit fileSize{};
  getrlimit(RLIMIT_FSIZE, &fileSize);
  const std::size_t size = std::min<std::size_t>(kLogBytes, fileSize.rlim_cur);
  const int file = memfd_create(kLogName, MFD_CLOEXEC);
  void* const bytes = ftruncate(file, static_cast<off_t>(size)) == 0
                          ? mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0)
                          : MAP_FAILED;
  if (bytes == MAP_FAILED)
    throw Error(fmt::format("cannot make room for the profile: {}", std::strerror(errno)));
  new (bytes) LogHeader{size, options.samples, options.lines};
  setenv(kLogVariable, fmt::format("/proc/{}/fd/{}", getpid(), file).c_str(), 1);
  return {static_cast<std::byte*>(bytes), size};
}

void writeOutputs(const Report& report, const Options& options) {
  printMessage(report.terminalText(options.rows));
  if (!options.json.empty()) writeFile(options.json, report.json());
  if (!options.timeline.empty()) writeFile(options.timeline, report.timeline());
  if (!options.html.empty()) writeFile(options.html, report.page());
  if (options.csv.empty()) return;
  for (const Table& table : report.tables())
    writeFile(fmt::format("{}/{}.csv", options.csv, table.key), csvText(table));
}

}  // namespace

std::span<const Flag> profileFlags() { return kFlags; }

int profile(tools::RunArguments arguments) {
  const Options options = takeOptions(arguments);
  // Checks would add to the times.
  arguments.flags.try_emplace("--check", "none");
  const std::span<const std::byte> log = createLog(options);
  const std::string preload = tools::Installation::find().replacements() + '/' + kPreload;
  setenv("NVTX_INJECTION64_PATH", preload.c_str(), 1);

  Time begin = 0;
  const auto beforeStart = [&] {
    prepareOutputs(options);
    begin = now();
  };
  const auto afterEnd = [&](tools::Ending& ending) {
    const Report report(readLog(log, {begin, now()}), arguments.command, options.lines,
                        options.gpuTrace);
    try {
      writeOutputs(report, options);
    } catch (const Error& error) {
      printError(error.what());
      if (ending.status == 0) ending.status = tools::kFailure;
    }
  };
  return tools::run(arguments, {{kPreload}, beforeStart, afterEnd});
}

}  // namespace ocelot::profiler
