#include "trace/sync_checker/sites.h"

#include <fmt/core.h>

#include <bit>

#include "support/diagnostics.h"
#include "support/files.h"
#include "support/text.h"
#include "trace/locations/finding_places.h"
#include "trace/locations/kernel_frames.h"

namespace ocelot::trace {

std::string identityOf(const ThreadSite& site) {
  std::string identity;
  for (const InstructionInfo* instruction : site.stack) {
    const std::vector<SourceLocation> chain = instruction->sourceChain();
    if (chain.empty())
      identity += fmt::format("{}+{} ", instruction->function(), instruction->index());
    for (const SourceLocation& location : chain)
      identity += fmt::format("{}:{}:{} ", location.file, location.line, location.column);
  }
  return identity;
}

std::string placeOf(const ThreadSite& site) {
  const SourceLocation first = kernelFrames(site.stack, "").front();
  if (first.line > 0) return fmt::format("{}:{}", baseName(first.file), first.line);
  if (site.stack.empty()) return "an unknown place";
  const InstructionInfo& instruction = *site.stack.front();
  return fmt::format("instruction {} `{}`", instruction.index(), trimmed(instruction.text()));
}

std::string firstThreadOf(const ThreadSite& site, const LaunchInfo& launch) {
  const Dim3 thread =
      launch.block.coordinatesOf(site.warp * kWarpSize + std::countr_zero(site.lanes));
  return fmt::format("thread {} of block {}", coordinates(thread), coordinates(site.block));
}

std::string kernelNameOf(const LaunchInfo& launch) {
  return printable(demangle(launch.kernel), 160);
}

void addSite(Finding& finding, const ThreadSite& site, std::string_view role) {
  addLocations(finding, kernelFrames(site.stack, role));
}

void complete(Finding& finding, const LaunchInfo& launch) {
  finding.kernel = launch.kernel;
  finding.key = finding.kind + ' ' + keyOfLines(finding.locations);
  if (finding.locations.front().line == 0)
    finding.notes.emplace_back("compile with -lineinfo to see the source lines");
}

}  // namespace ocelot::trace
