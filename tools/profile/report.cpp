#include "tools/profile/report.h"

#include <fmt/core.h>

#include <algorithm>

#include "support/quoting.h"
#include "support/text.h"
#include "tools/profile/dependencies.h"
#include "tools/profile/time_tables.h"
#include "tools/profile/timeline.h"

namespace ocelot::profiler {
namespace {

constexpr std::string_view kPage =
#include "page.inc"
    ;

// So that a browser stays quick.
constexpr std::size_t kMostSlicesOnPage = 50'000, kMostRowsOnPage = 200;

}  // namespace

Report::Report(Recording recording, std::vector<std::string> command, bool withLines,
               bool withGpuTrace)
    : recording_(std::move(recording)), command_(std::move(command)) {
  findDependencies(recording_);
  account_ = makeAccount(recording_);
  tables_.push_back(partsTable(recording_, account_));
  std::ranges::move(summaryTables(recording_, account_), std::back_inserter(tables_));
  if (withGpuTrace) tables_.push_back(gpuTraceTable(recording_));
  if (withLines) {
    sources_ = readSources(recording_);
    tables_.push_back(kernelCountTable(recording_));
    tables_.push_back(lineTable(recording_, sources_));
  }
  addNotes(withLines);
}

void Report::addNotes(bool withLines) {
  bool onGpu = false, emulates = false, usesLibraries = false;
  for (const DeviceWork& work : recording_.work) {
    if (work.record->type == Work::Type::Kernel) (work.record->onGpu ? onGpu : emulates) = true;
    usesLibraries |= work.record->type == Work::Type::Library;
  }
  const auto note = [&](bool applies, std::string_view text) {
    if (applies) notes_.emplace_back(text);
  };
  const auto hasCalls = [](const HostThread& thread) { return !thread.calls.empty(); };
  const auto lacksLine = [](const CountedLine& line) { return !line.instruction.empty(); };
  const bool usesCuda = std::ranges::any_of(recording_.threads, hasCalls);
  note(!usesCuda, "The program made no CUDA call.");
  note(usesCuda && !onGpu,
       "Times of kernels, copies and API calls are the emulator's on this CPU, not a GPU's.");
  note(onGpu, emulates || usesLibraries
                  ? "Times of kernels on the nvidia device are the GPU's. All others are the "
                    "emulator's on this CPU."
                  : "Times of kernels are the GPU's. Those of copies and API calls are Ocelot's.");
  note(onGpu && withLines, "Kernels on the nvidia device give no counts.");
  note(usesLibraries && withLines, "Libraries compute on the host, so their work has no counts.");
  note(!recording_.lines.empty(),
       "Counting has slowed the kernels. For true times, profile with --lines=false.");
  note(
      emulates && !withLines,
      "--lines counts what carries over to a GPU, for each source line. --html FILE draws it all.");
  note(std::ranges::any_of(recording_.lines, lacksLine),
       "Some kernels have no source lines, so their instructions are listed: compile with "
       "nvcc's -lineinfo or GCC's -g.");
  note(recording_.isTruncated,
       "The profile ran out of room. What came later is missing, and counts as asleep.");
}

const Table* Report::find(std::string_view key) const {
  const auto found = std::ranges::find(tables_, key, &Table::key);
  return found == tables_.end() ? nullptr : &*found;
}

std::string Report::terminalText(std::size_t rows) const {
  std::vector<std::string> parts;
  for (const Row& row : tables_.front().rows)
    parts.push_back(readable(row.back(), Format::Text) + ' ' +
                    readable(row.front(), Format::Percent));
  std::string text =
      fmt::format("Profile of {}\nWall time {}: {}", printable(joined(command_, " ")),
                  readable(recording_.wall, Format::Time), joined(parts));
  for (const Table& table : std::span(tables_).subspan(1)) {
    if (!table.rows.empty())
      text += "\n\n" + profiler::terminalText(table, table.key == "gpuTrace" ? 0 : rows);
  }
  return text + "\n\n" + joined(notes_, "\n");
}

std::string Report::json() const {
  std::string text = fmt::format("{{\"command\": {},\n\"wallNanoseconds\": {},\n\"notes\": {}",
                                 jsonArray(command_), recording_.wall, jsonArray(notes_));
  for (const Table& table : tables_)
    text += fmt::format(",\n\"{}\": {}", table.key, jsonText(table));
  return text + "}\n";
}

std::string Report::timeline() const { return timelineJson(recording_, account_); }

std::string Report::page() const {
  std::vector<std::string> shown, sources;
  for (const Table& table : tables_) shown.push_back(shownJson(table, kMostRowsOnPage));
  for (const auto& [file, lines] : sources_)
    sources.push_back(fmt::format("[{}, {}]", jsonString(file), jsonArray(lines)));
  const Table* const lines = find("lines");
  const Time least = leastToKeep(recording_, kMostSlicesOnPage);
  const std::string data = fmt::format(
      R"({{"command": {}, "wall": {}, "notes": {}, "parts": {}, "tables": [{}], "lines": {}, )"
      R"("sources": [{}], "least": {}, "timeline": {}}})",
      jsonArray(command_), recording_.wall, jsonArray(notes_), jsonText(tables_.front()),
      joined(shown), lines ? jsonText(*lines) : "[]", joined(sources), least,
      timelineJson(recording_, account_, least));
  // With no "<" in it, no name can end the element that holds the data.
  return replaced(kPage, "%DATA%", replaced(data, "<", "\\u003c"));
}

}  // namespace ocelot::profiler
