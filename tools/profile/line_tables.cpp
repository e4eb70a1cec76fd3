#include "tools/profile/line_tables.h"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>

#include "ocelot/trace/basics.h"
#include "support/diagnostics.h"
#include "support/files.h"
#include "support/kernel_names.h"
#include "support/text.h"

namespace ocelot::profiler {
namespace {

constexpr std::size_t kLargestSource = std::size_t{8} << 20;
constexpr std::uint32_t kMostInstructions = 1U << 20;

// Why a line takes more than it must. Each counts things that cost a GPU about one turn of some
// unit: a sector, a pass over shared memory, an instruction.
enum Cause : std::uint8_t { kScattered, kConflicting, kColliding, kSpilled, kSplitting, kIdling };
using Waste = std::array<std::uint64_t, kIdling + 1>;

Waste wasteOf(const LineCounts& counts) {
  const auto beyond = [](std::uint64_t all, std::uint64_t needed) {
    return all - std::min(all, needed);
  };
  return {
      beyond(counts[kSectors], counts[kIdealSectors]),
      counts[kBankConflicts],
      counts[kAtomicCollisions],
      counts[kLocalRequests],
      counts[kDivergentBranches],
      beyond(counts[kWarpInstructions], (counts[kThreadInstructions] + kWarpSize - 1) / kWarpSize)};
}

std::uint64_t totalWasteOf(const LineCounts& counts) {
  std::uint64_t total = 0;
  for (const std::uint64_t waste : wasteOf(counts)) total += waste;
  return total;
}

// All the turns, wasted or not. A conflict, a collision or a split repeats something.
std::uint64_t costOf(const LineCounts& counts) {
  std::uint64_t total = 0;
  for (const Count count : {kWarpInstructions, kSectors, kBankConflicts, kAtomicCollisions,
                            kLocalRequests, kDivergentBranches}) {
    total += counts[count];
  }
  return total;
}

std::string adviceFor(const LineCounts& counts) {
  constexpr unsigned kWorthMending = 20;  // A twentieth.
  const auto per = [&](Count part, Count whole) {
    return static_cast<double>(counts[part]) /
           static_cast<double>(std::max<std::uint64_t>(counts[whole], 1));
  };
  const Waste waste = wasteOf(counts);
  const auto* const worst = std::ranges::max_element(waste);
  if (*worst * kWorthMending <= costOf(counts))
    return "Little is wasted here: only running this line less often would help.";
  switch (static_cast<Cause>(worst - waste.begin())) {
    case kScattered: {
      const double sectors = per(kSectors, kGlobalRequests);
      if (counts[kAtomics] != 0 && counts[kSharedRequests] == 0) {
        return fmt::format(
            "With these atomics a request touches {:.1f} sectors: add up in shared memory, and "
            "write each block's result once.",
            sectors);
      }
      const double ideal = per(kIdealSectors, kGlobalRequests);
      return fmt::format("A request touches {:.1f} sectors where {:.1f} would do: {}.", sectors,
                         ideal,
                         ideal >= 4 && sectors <= ideal + 1
                             ? "start each warp's addresses at a multiple of 32 bytes"
                             : "let neighbouring threads use neighbouring addresses");
    }
    case kConflicting:
      return fmt::format(
          "Bank conflicts add {:.1f} passes to a request for shared memory: pad the array's rows, "
          "or let neighbouring threads use neighbouring words.",
          per(kBankConflicts, kSharedRequests));
    case kColliding:
      return fmt::format(
          "{:.0f}% of the atomics share their address with another lane's: combine the values "
          "within the warp or the block first.",
          100 * per(kAtomicCollisions, kAtomics));
    case kSpilled:
      return "This uses local memory, which is as slow as global: index private arrays with "
             "constants, so that they stay in registers.";
    case kSplitting:
      return fmt::format(
          "Warps split at {:.0f}% of these branches: arrange the data so that the threads of a "
          "warp go the same way.",
          100 * per(kDivergentBranches, kBranches));
    case kIdling: break;
  }
  return fmt::format(
      "Only {:.1f} of a warp's 32 lanes are active here: give this work to neighbouring threads, "
      "in blocks of whole warps.",
      per(kThreadInstructions, kWarpInstructions));
}

// In the order of Count, and then what countCells adds.
constexpr Column kCountColumns[] = {{"warpInstructions", "Instructions", Format::Count},
                                    {"threadInstructions"},
                                    {"branches"},
                                    {"divergentBranches", "Divergent", Format::Count},
                                    {"globalRequests"},
                                    {"sectors"},
                                    {"idealSectors"},
                                    {"sharedRequests"},
                                    {"bankConflicts", "Conflicts", Format::Count},
                                    {"localRequests"},
                                    {"atomics", "Atomics", Format::Count},
                                    {"atomicCollisions"},
                                    {"globalBytes", "Global", Format::Bytes},
                                    {"sharedBytes"},
                                    {"localBytes"},
                                    {"flops", "Flops", Format::Count},
                                    {"doubleFlops"},
                                    {"activeLanes", "Lanes", Format::Ratio},
                                    {"sectorsPerRequest", "Sectors/req", Format::Ratio},
                                    {"cost"},
                                    {"waste", "Waste", Format::Count}};

Row countCells(const LineCounts& counts) {
  Row row(counts.begin(), counts.end());
  row.insert(row.end(), {ratio(counts[kThreadInstructions], counts[kWarpInstructions]),
                         ratio(counts[kSectors], counts[kGlobalRequests]), costOf(counts),
                         totalWasteOf(counts)});
  return row;
}

Table countTable(std::string_view key, std::string_view title, std::initializer_list<Column> more) {
  Table table{key, title, {std::begin(kCountColumns), std::end(kCountColumns)}};
  table.columns.insert(table.columns.end(), more);
  return table;
}

// Adds up the lines of all processes that have one key.
template <class KeyOf>
std::vector<CountedLine> worstFirst(const Recording& recording, KeyOf keyOf) {
  std::map<decltype(keyOf(CountedLine{})), std::size_t> places;
  std::vector<CountedLine> merged;
  for (const CountedLine& line : recording.lines) {
    const auto [place, isNew] = places.try_emplace(keyOf(line), merged.size());
    if (isNew) merged.push_back({line.kernel, line.file, line.number, line.instruction});
    for (unsigned i = 0; i < kCountCount; ++i) merged[place->second].counts[i] += line.counts[i];
  }
  std::ranges::stable_sort(merged, std::greater(), [](const CountedLine& line) {
    return std::pair(totalWasteOf(line.counts), costOf(line.counts));
  });
  return merged;
}

std::vector<std::string> linesOfFile(const std::string& path) {
  try {
    if (isRegularFile(path)) return splitLines(plainText(readFile(path, kLargestSource)));
  } catch (const Error& error) {
    printWarning(error.what());
  }
  return {};
}

}  // namespace

Sources readSources(const Recording& recording) {
  Sources sources;
  for (const CountedLine& line : recording.lines) {
    const auto [source, isNew] = sources.try_emplace(line.file);
    std::vector<std::string>& text = source->second;
    if (line.instruction.empty()) {
      if (isNew) text = linesOfFile(line.file);
    } else if (line.number - 1 < kMostInstructions) {
      text.resize(std::max<std::size_t>(text.size(), line.number));
      text[line.number - 1] = line.instruction;
    }
  }
  return sources;
}

Table kernelCountTable(const Recording& recording) {
  Table table =
      countTable("kernelCounts", "Counts that carry over to a GPU", {{"kernel", "Kernel"}});
  for (const CountedLine& sum :
       worstFirst(recording, [](const CountedLine& line) { return line.kernel; })) {
    table.rows.emplace_back(countCells(sum.counts)).emplace_back(demangle(sum.kernel));
  }
  return table;
}

Table lineTable(const Recording& recording, const Sources& sources) {
  Table table = countTable("lines", "Source lines, the worst first",
                           {{"kernel"},
                            {"file"},
                            {"line"},
                            {"place", "Line"},
                            {"source", "Source", Format::Remark},
                            {"advice", "Advice", Format::Remark}});
  for (const CountedLine& line : worstFirst(recording, [](const CountedLine& line) {
         return std::tuple(line.kernel, line.file, line.number);
       })) {
    const std::vector<std::string>& text = sources.at(line.file);
    const KernelName kernel(line.kernel);
    Row& row = table.rows.emplace_back(countCells(line.counts));
    row.insert(
        row.end(),
        {kernel.signature, line.file, std::uint64_t{line.number},
         line.instruction.empty()
             ? fmt::format("{}:{} in {}", baseName(line.file), line.number, kernel.instantiated)
             : fmt::format("instruction {} of {}", line.number, line.file),
         std::string(line.number - 1 < text.size() ? trimmed(text[line.number - 1]) : ""),
         adviceFor(line.counts)});
  }
  return table;
}

}  // namespace ocelot::profiler
