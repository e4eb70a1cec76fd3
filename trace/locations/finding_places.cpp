#include "trace/locations/finding_places.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "support/text.h"

namespace ocelot::trace {
namespace {

std::string lineOrFunction(const SourceLocation& location) {
  return location.line > 0 ? fmt::format("{}:{}", location.file, location.line) : location.function;
}

}  // namespace

HostStack stackOf(const WorkEvent& work, const GeneratorServices& services) {
  if (work.addedAt.empty()) return services.hostStack();
  return {work.addedAt.begin(), work.addedAt.end()};
}

std::vector<SourceLocation> inRole(std::vector<SourceLocation> frames, std::string_view role) {
  for (SourceLocation& frame : frames) frame.role = &frame == frames.data() ? role : "called from";
  return frames;
}

void addLocations(Finding& finding, std::span<const SourceLocation> locations) {
  finding.locations.insert(finding.locations.end(), locations.begin(), locations.end());
}

std::string keyOfFrames(std::string_view subject, std::span<const SourceLocation> frames) {
  std::string key(subject);
  for (const SourceLocation& frame : frames) key += ' ' + lineOrFunction(frame);
  return key;
}

std::string keyOfLines(std::span<const SourceLocation> locations) {
  std::set<std::string> lines;
  for (const SourceLocation& location : locations) {
    if (location.role != "library") lines.insert(lineOrFunction(location));
  }
  return joined(std::vector(lines.begin(), lines.end()), " ");
}

Finding findingInHost(std::string_view subject, std::vector<SourceLocation> frames,
                      std::string_view role) {
  Finding finding{.locations = inRole(std::move(frames), role)};
  finding.key = keyOfFrames(subject, finding.locations);
  return finding;
}

void addHostLineHint(Finding& finding) {
  const auto lacksHostLine = [](const SourceLocation& location) {
    return location.line == 0 &&
           (location.role == "call" || location.role == "allocated" || location.role == "freed");
  };
  if (std::ranges::any_of(finding.locations, lacksHostLine)) {
    finding.notes.emplace_back("compile with -g to see the lines of host code");
  }
}

}  // namespace ocelot::trace
