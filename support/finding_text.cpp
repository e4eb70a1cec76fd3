#include "support/finding_text.h"

#include <fmt/core.h>

#include <algorithm>
#include <fstream>
#include <set>

#include "support/files.h"
#include "support/text.h"

namespace ocelot {
namespace {

constexpr std::size_t kLongestLine = 500;
constexpr std::size_t kLongestFunction = 100;
constexpr std::size_t kCallersShown = 3;
constexpr std::size_t kSummaryLines = 20;

std::string sourceText(const SourceLocation& location) {
  if (location.line <= 0 || !isRegularFile(location.file)) return {};
  std::ifstream file(location.file);
  std::string text;
  for (int line = 0; line < location.line; ++line) {
    if (!std::getline(file, text)) return {};
  }
  return printable(trimmed(text), 120);
}

std::string fileAndLine(const SourceLocation& location) {
  return fmt::format("{}:{}", printable(displayPath(location.file), kLongestLine), location.line);
}

std::string renderLocation(const SourceLocation& location) {
  std::string text = printable(location.role);
  if (location.line > 0) {
    text += (continuesChain(location) ? " " : " at ") + fileAndLine(location);
  }
  if (!location.function.empty()) {
    text += continuesChain(location) && location.line <= 0 ? " " : " in ";
    text += printable(location.function, kLongestFunction);
  }
  return "\n  " + std::string(trimmed(text));
}

// A long chain keeps its first steps and its last.
std::string renderLocations(std::span<const SourceLocation> locations) {
  std::string text;
  std::set<std::pair<std::string, int>> quoted;
  std::size_t depth = 0;
  for (std::size_t i = 0; i < locations.size(); ++i) {
    const SourceLocation& location = locations[i];
    if (location.role == "library") continue;
    depth = continuesChain(location) ? depth + 1 : 0;
    const bool isLast = i + 1 == locations.size() || !continuesChain(locations[i + 1]);
    if (depth >= kCallersShown && !isLast) {
      if (depth == kCallersShown) text += "\n  ...";
      continue;
    }
    text += renderLocation(location);
    if (!quoted.emplace(location.file, location.line).second) continue;
    if (const std::string source = sourceText(location); !source.empty()) {
      text += "\n      " + source;
    }
  }
  return text;
}

std::string summaryLine(const Finding& finding) {
  std::string text = printable(finding.kind);
  if (finding.locations.empty()) {
    text += ": " + printable(finding.message);
  } else if (const SourceLocation& first = finding.locations.front(); first.line > 0) {
    text += " at " + fileAndLine(first);
  } else {
    text += " in " + printable(first.function, kLongestFunction);
  }
  return finding.count > 1 ? fmt::format("{} ({})", text, counted(finding.count, "time")) : text;
}

}  // namespace

std::string renderFinding(const Finding& finding) {
  std::string text = printable(finding.kind + ": " + finding.message, kLongestLine);
  text += renderLocations(finding.locations);
  for (const std::string& note : finding.notes) text += "\n  " + printable(note, kLongestLine);
  if (finding.count > 1) text += "\n  this happened " + counted(finding.count, "time");
  return text;
}

bool continuesChain(const SourceLocation& location) {
  return location.role.ends_with(" at") || location.role.ends_with(" from");
}

std::string renderSummary(const FindingList& list, std::size_t limit) {
  const std::span<const Finding> findings = list.findings();
  const std::size_t suppressed = list.suppressed().size();
  const std::string last = suppressed == 0 ? "" : counted(suppressed, "finding") + " suppressed";
  if (findings.empty()) return last;
  const std::size_t lines = std::min(limit == 0 ? kSummaryLines : limit, kSummaryLines);
  std::string text = counted(findings.size(), "finding") + ':';
  for (const Finding& finding : findings.first(std::min(findings.size(), lines))) {
    text += (findings.size() == 1 ? " " : "\n  ") + summaryLine(finding);
  }
  if (findings.size() > lines) {
    text += fmt::format("\n  and {} more", findings.size() - lines);
  }
  if (list.omitted() != 0) {
    text += fmt::format("\n  the list was full, and left out {}",
                        counted(list.omitted(), "further occurrence"));
  }
  return last.empty() ? text : text + '\n' + last;
}

}  // namespace ocelot
